"""The model-written text in `text/`, as labelled sentences and pairs."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from memkit.text.judgement import FLEETING, KEPT, LASTING, MATTERS

TEXT = Path(__file__).with_name("text")


@dataclass(frozen=True)
class Label:
    """The kinds that a clause may be, and whatever else is known of it."""

    kinds: tuple[str, ...]
    topic: str | None = None
    matters: str | None = None
    changes: str | None = None
    alone: str | None = None
    kept: str | None = None

    @property
    def lasts(self) -> bool:
        """Whether the clause is worth keeping."""
        return self.kinds[0] in LASTING


@dataclass(frozen=True)
class Sentence:
    """The clauses of a sentence, each with what joins it to the next."""

    clauses: tuple[tuple[str, Label], ...]

    @classmethod
    def of(cls, text: str, label: Label) -> "Sentence":
        """A sentence of one clause."""
        return cls(((text, label),))

    @property
    def text(self) -> str:
        """The whole sentence."""
        return "".join(text for text, _ in self.clauses)

    @property
    def label(self) -> Label:
        """What the sentence is as a whole: what lasts in it, if anything does."""
        labels = [label for _, label in self.clauses]
        labels = [label for label in labels if label.lasts] or labels
        if len(labels) > 1:
            labels = [label for label in labels if label.kinds != ("pleasantry",)] or labels
        kinds = tuple(kind for label in labels for kind in label.kinds)
        return labels[0] if len(labels) == 1 else Label(kinds)


@dataclass(frozen=True)
class Pair:
    """Two statements by one person, days apart, and the relations that they may have."""

    relations: tuple[str, ...]
    old: str
    new: str


@dataclass(frozen=True)
class Matter:
    """Something that people state, change and take back, in many wordings and with any value."""

    label: Label
    is_single: bool
    values: list[str]
    wordings: dict[str, list[str]]
    sharers: int
    """How many matters have these wordings."""

    def say(self, role: str, value: str, rng: random.Random) -> str:
        """One wording of that role, with that value."""
        text = rng.choice(self.wordings[role]).replace("{}", value)
        return text[0].upper() + text[1:]


ASIDE = Label(FLEETING[1:], changes="no", alone="no", kept="fading")
_WORTHS = (0.0, 0.15, 0.85, 1.0)
_MOST_SHARERS = 10
_MARKED = re.compile(r"\[\[(.*?)]](\W*(?:(?:and|but|so|because|since|as) )?)")


def sentences(files: str = "sentences/*") -> Iterator[Sentence]:
    """Each line of the sentence files. Where [[ ]] mark what lasts, the rest is an aside."""
    for kind, weight, topic, text in rows(files):
        label = _label(kind, weight, topic)
        clauses, parts = [], _MARKED.split(text)
        if len(parts) > 1 and kind == "preference":  # it may lean on the request beside it
            label = replace(label, alone=None)
        for aside, marked, joint in zip(parts[::3], parts[1::3], parts[2::3], strict=False):
            clauses += [(aside, ASIDE), (marked + joint, label)]
        clauses.append((parts[-1], ASIDE if clauses else label))
        yield Sentence(tuple(clause for clause in clauses if clause[0].strip()))


def pairs() -> Iterator[Pair]:
    """Each line of the pair files."""
    return (Pair((relation,), old, new) for relation, old, new in rows("pairs/*"))


def frames() -> Iterator[tuple[str, str]]:
    """Each line of the frame files. What comes before a [[ is the person's own by itself."""
    for frame, text in rows("frames/*"):
        own, mark, _ = text.partition("[[")
        if mark:
            yield "own", own.strip()
        yield frame, text.replace("[[", "")


def graded() -> dict[str, float]:
    """Each line of the graded files, with its worth."""
    return {text: _WORTHS[int(grade[0])] for grade, text in rows("graded/*")}


def flagged() -> Iterator[Sentence]:
    """The same lines, each with the one of `KEPT` that begins with its letter, or the first."""
    for grade, text in rows("graded/*"):
        kept = next(way for way in KEPT if way.startswith(grade[1:2]))
        yield Sentence.of(text, Label((*LASTING, *FLEETING), kept=kept))


def sentences_of(written: list[Pair]) -> Iterator[Sentence]:
    """What the pairs show of single sentences."""
    labels = {}
    for pair in written:
        if pair.relations[0] in ("change", "withdrawal"):
            told = "yes" if pair.relations == ("withdrawal",) else None
            labels |= {pair.old: Label(LASTING), pair.new: Label(LASTING, changes=told)}
    # Where the clauses of the others begin is not known.
    return (Sentence.of(*one) for one in labels.items() if "," not in one[0])


def matters() -> Iterator[Matter]:
    """Each heading of the matter files, with the wordings of its paragraph."""
    for paragraph in paragraphs("matters"):
        lines = [line.split(": ", 1) for line in paragraph]
        headings = [(name.split(), values) for name, values in lines if " " in name]
        wordings = {role: texts.split("|") for role, texts in lines[len(headings) :]}
        for (*label, count), values in headings:
            yield Matter(_label(*label), count == "one", values.split("|"), wordings, len(headings))


def sentences_on(matter: Matter, rng: random.Random) -> Iterator[Sentence]:
    """Each wording of a matter, with each of two values. Of those that many share, only some."""
    ending = Label(("withdrawal",), matter.label.topic, changes="yes", kept="fading")
    labels = {
        "is": matter.label,
        "now": replace(matter.label, changes="yes"),
        "against": replace(
            matter.label, kinds=("preference", "instruction"), changes=None, kept=None
        ),
        "ends": ending,
        "drops": ending,
    }
    for role, label in labels.items():
        for wording in matter.wordings.get(role, ()):
            if rng.random() * matter.sharers > _MOST_SHARERS:
                continue
            for value in rng.sample(matter.values, 2)[: 1 + ("{}" in wording)]:
                text = wording.replace("{}", value)
                yield Sentence.of(text[0].upper() + text[1:], label)


def lines(name: str) -> list[str]:
    """The lines of a plain list."""
    return (TEXT / name).read_text(encoding="utf-8").splitlines()


def rows(files: str) -> Iterator[list[str]]:
    """The columns of each line of some tables."""
    for file in sorted(TEXT.glob(f"{files}.tsv")):
        yield from (line.split("\t") for line in file.read_text(encoding="utf-8").splitlines())


def paragraphs(folder: str) -> Iterator[list[str]]:
    """The lines of each paragraph in a folder's plain files."""
    for file in sorted((TEXT / folder).glob("*.txt")):
        yield from map(str.splitlines, file.read_text(encoding="utf-8").strip().split("\n\n"))


def _label(kind: str, weight: str, topic: str) -> Label:
    if kind in FLEETING:
        return Label((kind,), changes="no", alone="no", kept="fading")
    changes = "yes" if kind == "withdrawal" or kind.endswith("+") else "no"
    kind = kind.removesuffix("+")
    if weight == "0":
        return Label((kind,), None, MATTERS[0], changes, "no", "fading")
    kept = _kept(kind, weight, topic)
    return Label((kind,), topic, MATTERS[int(weight) - 1], changes, "yes", kept)


def _kept(kind: str, weight: str, topic: str) -> str:
    if kind == "instruction" or (kind, topic) == ("preference", "answers"):
        return "order"
    if weight == "3" and kind != "withdrawal":
        return "health"
    is_stated = weight == "2" and kind in ("fact", "preference")
    return topic if is_stated and topic in ("diet", "name") else "fading"
