"""The model-written text in `text/`, as labelled sentences and pairs."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from memkit.text.judgement import FLEETING, KEPT, LASTING, MATTERS
from memkit.text.terms import terms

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
UNRELATED = ("more", "other")
_WORTHS = (0.0, 0.15, 0.85, 1.0)
_MOST_SHARERS = 10
_BY_VALUES = {
    ("is", "is", False),
    ("is", "now", True),
    ("now", "now", False),
    ("is", "ends", False),
}
"""Two roles, and whether they have one value: how these are related shows only in the values."""
_SINGLE = re.compile(
    r"(?i)\b(?:liv(?:e|ing)|moved|based|relocated|work|job|joined|quit|i'?m an?)\b"
)
"""Two statements that both have such a word may well contradict each other."""
_MARKED = re.compile(r"\[\[(.*?)]](\W*(?:(?:and|but|so|because|since|as) )?)")


def sentences(files: str = "sentences/*") -> Iterator[Sentence]:
    """Each line of the sentence files. Where [[ ]] mark what lasts, the rest is an aside."""
    for kind, weight, topic, text in _rows(files):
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
    return (Pair((relation,), old, new) for relation, old, new in _rows("pairs/*"))


def graded() -> dict[str, float]:
    """Each line of the graded files, with its worth."""
    return {text: _WORTHS[int(grade[0])] for grade, text in _rows("graded/*")}


def flagged() -> Iterator[Sentence]:
    """The same lines, each with the one of `KEPT` that begins with its letter, or the first."""
    for grade, text in _rows("graded/*"):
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
    for paragraph in _paragraphs("matters"):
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


def pairs_on(matter: Matter, others: list[Matter], rng: random.Random) -> Iterator[Pair]:
    """One pair of each sort that a matter's wordings make."""
    first, second = rng.sample(matter.values, 2)
    another = ("change",) if matter.is_single else ("more",)
    for old, new, value, relations in (
        ("is", "is", first, ("same",)),
        *[("is", "is", second, another)] * 2,
        *[("is", "now", second, ("change",))] * 3,
        ("is", "now", first, ("same", "more")),
        ("now", "now", second, ("change",)),
        ("is", "against", first, ("change", "withdrawal")),
        ("is", "against", second, UNRELATED),
        ("against", "is", first, ("change",)),
        ("against", "against", second, UNRELATED),
        ("against", "against", first, ("same",)),
        *[("is", "ends", first, ("withdrawal",))] * 2,
        ("is", "ends", second, UNRELATED),
        ("ends", "is", first, ("change",)),
        ("is", "swaps", second, ("change",)),
        ("is", "refuses", first, ("change", "withdrawal")),
        ("asks", "now", second, ("change",)),
        ("asks", "ends", first, ("withdrawal",)),
        ("is", "asks", first, (*UNRELATED, "same")),
        ("is", "drops", first, ("withdrawal",)),
        *[("is", "also", second, UNRELATED)] * 2,
        ("is", "also", first, (*UNRELATED, "same")),
        ("also", "now", second, UNRELATED),
    ):
        if old in matter.wordings and new in matter.wordings:
            pair = Pair(relations, matter.say(old, first, rng), matter.say(new, value, rng))
            names_both = first.lower() in pair.old.lower() and value.lower() in pair.new.lower()
            if names_both or (old, new, value == first) not in _BY_VALUES:
                yield pair
    near = [other for other in others if other.label.topic == matter.label.topic]
    place = others.index(matter)
    beside = others[max(place - 3, 0) : place + 4]  # the files keep kindred matters together
    for other in (*rng.choices(beside, k=5), *rng.choices(near, k=4), rng.choice(others)):
        if other is not matter:
            # What leaves one matter true may well change the next.
            role = rng.choice([role for role in other.wordings if role != "also"])
            new = other.say(role, rng.choice(other.values), rng)
            said = "asks" if "asks" in matter.wordings and rng.random() < 0.2 else "is"
            yield Pair(UNRELATED, matter.say(said, first, rng), new)


def strangers(lasting: list[Sentence], count: int, rng: random.Random) -> Iterator[Pair]:
    """Statements on one topic, drawn at random: nearly all that a memory holds is unrelated."""
    by_topic = defaultdict(list)
    for sentence in lasting:
        by_topic[sentence.label.topic].append(sentence.text)
    # Two names or diets drawn at random do contradict each other.
    drawn = [one for one in lasting if one.label.topic not in (None, "name", "diet")]
    for old in rng.choices(drawn, k=count):
        new = rng.choice(by_topic[old.label.topic])
        if new != old.text and not (_SINGLE.search(old.text) and _SINGLE.search(new)):
            yield Pair(UNRELATED, old.text, new)


def chatter(own: list[Sentence], count: int, rng: random.Random) -> Iterator[Pair]:
    """Pairs that share a word and change nothing: a remark in passing, or two tastes."""
    by_word = defaultdict(list)
    for one in own:
        if one.label.kinds[0] in ("feeling", "moment", "question", "preference", "plan"):
            for word in sorted(set(re.findall(r"[a-z]{5,}", one.text))):
                by_word[word].append(one)
    for texts in rng.choices([found for found in by_word.values() if len(found) > 3], k=count):
        old, new = rng.sample(texts, 2)
        yield Pair(UNRELATED, old.text, new.text)


def stories(rng: random.Random) -> Iterator[Pair]:
    """Each line of a story, after a few earlier ones that it leaves true: the likest first."""
    for story in _paragraphs("stories"):
        for place, new in enumerate(story):
            earlier, words = rng.sample(story[:place], place), set(terms(new))
            earlier.sort(key=lambda old: -len(words.intersection(terms(old))))
            yield from (Pair((*UNRELATED, "same"), old, new) for old in earlier[:3])


def errands(own: list[Sentence], asides: list[str], rng: random.Random) -> Iterator[Pair]:
    """Each wish, before something asked in passing: with a word in common, and with none."""
    by_word = defaultdict(list)
    for text in asides:
        for word in dict.fromkeys(terms(text)):
            by_word[word].append(text)
    for wish in (one.text for one in own if one.label.kinds == ("preference",)):
        shared = [by_word[word] for word in terms(wish) if word in by_word]
        for texts in (*rng.sample(shared, min(len(shared), 1)), asides):
            yield Pair(UNRELATED, wish, rng.choice(texts))


def lines(name: str) -> list[str]:
    """The lines of a plain list."""
    return (TEXT / name).read_text(encoding="utf-8").splitlines()


def _rows(files: str) -> Iterator[list[str]]:
    for file in sorted(TEXT.glob(f"{files}.tsv")):
        yield from (line.split("\t") for line in file.read_text(encoding="utf-8").splitlines())


def _paragraphs(folder: str) -> Iterator[list[str]]:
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
