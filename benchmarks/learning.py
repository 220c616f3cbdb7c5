"""What is learned of a person, and kept true: python -m benchmarks.learning DATA [--show]

Conversations are recorded with learning on. Every second one was studied while the training text
was written, so the figures are from the others. Whether a line of a session block is worth knowing
is model-labelled, by the majority of three. It is if it tells something definite about the person,
or is a standing wish. It is not if it is vague, a mood, a reaction, a step of the task at hand, a
trivial episode or a fragment, or when in doubt. Labels are kept by hash, so that no text of the
data is in this repository; `--show` prints the lines that have none.
"""

import hashlib
import json
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from benchmarks import days_apart, said_once, shown, workbench
from benchmarks.conversations import Conversation, as_message
from benchmarks.tables import table
from benchmarks.workbench import Workbench
from memkit import Concept, Memory, Quote
from memkit.embedding import MiniLM

LABELS = Path(__file__).with_name("learning_labels.json")
CHATS = ("locomo", "beam", "longmemeval")
_TIMED = 200


@dataclass(frozen=True, slots=True)
class Taught:
    """A conversation, what was learned from each turn, and what its questions were shown."""

    conversation: Conversation
    lessons: dict[str | None, list[Concept | Quote]]
    asked: list[shown.Shown]

    @classmethod
    def by(cls, bench: Workbench, memory: Memory, conversation: Conversation) -> "Taught":
        """Record the conversation, and ask its questions."""
        view, lessons = bench.learned(memory, conversation), {}
        current = view.entries(types=["concept", "quote"], limit=None)
        for entry in (*current, *(old for one in current for old in view.history(one.id))):
            for turn in view.sources(entry.id):
                lessons.setdefault(turn.key, []).append(entry)
        return cls(conversation, lessons, list(shown.ask(bench, view, conversation)))

    def is_retired(self, turn: str, by: frozenset[str] | None = None) -> bool:
        """Whether something learned from a turn was replaced, by anything or `by` these turns."""
        newer = {entry.id for id in by or self.lessons for entry in self.lessons.get(id, ())}
        return any(entry.replaced_by in newer for entry in self.lessons[turn])

    def shows(self, turns: frozenset[str], asked: shown.Shown) -> bool:
        """Whether one of the turns, or something learned from it, is shown."""
        texts = [turn.text for turn in self.conversation.turns if turn.id in turns]
        texts += [entry.text for turn in turns for entry in self.lessons.get(turn, ())]
        return any(shown.is_shown(text, asked.context) for text in texts)


def preferences(taught: Sequence[Taught]) -> dict[str, float]:
    """Preferences that are stated plainly, among small talk."""
    stated, others = [], []
    for one in taught:
        evidence = {id for question in one.conversation.questions for id in question.evidence}
        for turn in one.conversation.turns:
            if turn.role == "user":
                (stated if turn.id in evidence else others).append((one, turn.id))
    return {
        "learned": fmean(id in one.lessons for one, id in stated),
        "shown": shown.evidence_shown(asked for one in taught for asked in one.asked),
        "small talk kept": fmean(id in one.lessons for one, id in others),
        "wrongly retired": fmean(one.is_retired(id) for one, id in stated if id in one.lessons),
    }


def changes(taught: Sequence[Taught]) -> dict[str, float]:
    """Preferences that are stated inside a request, and later changed or withdrawn."""
    asked = [(one, question) for one in taught for question in one.asked]
    first = [(one, id) for one, question in asked for id in question.question.outdated]
    seen = [
        (one.shows(q.question.evidence, q), one.shows(q.question.outdated, q)) for one, q in asked
    ]
    return {
        "learned": fmean(id in one.lessons for one, id in first),
        "retired": fmean(one.is_retired(id) for one, id in first if id in one.lessons),
        "retired by that change": fmean(
            one.is_retired(id, by=q.question.evidence)
            for one, q in asked
            for id in q.question.outdated & one.lessons.keys()
        ),
        "change shown": fmean(new for new, _ in seen),
        "stale alone": fmean(old and not new for new, old in seen),
    }


def session_lines(bench: Workbench, memory: Memory, conversation: Conversation) -> list[str]:
    """The texts of the concepts and quotes with which the next session would open."""
    view = bench.learned(memory, conversation)
    block = view.context("", session="next").session_block
    entries = [view.get(int(id)) for id in re.findall(r"^#(\d+) \[", block, re.MULTILINE)]
    return [entry.text for entry in entries if isinstance(entry, Concept | Quote)]


def worth_knowing(bench: Workbench, *, show: bool = False) -> str:
    """How full the session block is, and how much of it a friend or colleague would want."""
    labels, rows = json.loads(LABELS.read_text(encoding="utf-8")), []
    with bench.learning() as memory:
        for source, when in product(filter(bench.of, CHATS), ("at the end", "halfway")):
            told = [_halved(one) if when == "halfway" else one for one in _unread(bench, source)]
            blocks = [session_lines(bench, memory, one) for one in told]
            lines = {_hash(text): text for block in blocks for text in block}
            good, bad = (len(lines.keys() & labels[name]) for name in ("worth knowing", "not"))
            size, share = round(fmean(map(len, blocks))), f"{good} of {good + bad}"
            rows.append([f"{source}, {when}", size, share, len(lines) - good - bad])
            for key in lines.keys() - labels["worth knowing"] - set(labels["not"]) if show else ():
                print(key, lines[key])
    return table(["", "lines in a session block", "worth knowing", "lines with no label"], rows)


def cost(conversations: Sequence[Conversation]) -> tuple[float, float]:
    """The CPU time of learning from the first messages, and that of embedding them.

    It includes the queue, and storing and embedding whatever is learned.
    """
    embedder, learning, texts = MiniLM(threads=1), 0.0, []
    with TemporaryDirectory() as folder, Memory(folder, embedder=embedder) as memory:
        for conversation in conversations:
            view = memory.within(space=conversation.id)
            said = [one for one in conversation.turns if one.role == "user"][: _TIMED - len(texts)]
            texts += [turn.text for turn in said]
            view.record_many(map(as_message, said), learn=False)
            view.flush()
            started = time.process_time()
            view.relearn()
            view.flush()
            learning += time.process_time() - started
            if len(texts) == _TIMED:
                break
    started = time.process_time()
    embedder.embed_passages(texts)
    return learning, time.process_time() - started


def measure(bench: Workbench, *, show: bool = False) -> str:
    """The tables, for whichever of the sources the data has."""
    with bench.learning() as memory:
        written = [said_once.measure(memory), days_apart.measure(memory)]
    figures = table(["", "", ""], _figures(bench))
    return "\n\n".join([figures, worth_knowing(bench, show=show), *written])


def _figures(bench: Workbench) -> Iterator[tuple[str, str, object]]:
    with bench.learning() as memory:
        for source, figures in (("prefeval", preferences), ("carmem", changes)):
            if taught := [Taught.by(bench, memory, one) for one in _unread(bench, source)]:
                yield from ((source, *figure) for figure in figures(taught).items())
    costs = {source: cost(bench.of(source)) for source in bench.sources}
    costs["all"] = tuple(map(sum, zip(*costs.values(), strict=True)))
    for source, (learning, embedding) in costs.items():
        yield source, "learning ÷ embedding", f"{learning / embedding:.1f}"


def _halved(whole: Conversation) -> Conversation:
    return replace(whole, id=f"half of {whole.id}", turns=whole.turns[: len(whole.turns) // 2])


def _unread(bench: Workbench, source: str) -> list[Conversation]:
    return bench.of(source)[1::2] or bench.of(source)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]


if __name__ == "__main__":
    parser = workbench.parser(__doc__)
    parser.add_argument("--show", action="store_true", help="print the lines that have no label")
    options = parser.parse_args()
    with workbench.opened(options) as opened:
        print(measure(opened, show=options.show))
