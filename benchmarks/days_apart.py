"""One thing said, and another days later: python -m benchmarks.days_apart

The later message either `ends` the first, or only looks as if it did, and the first `stays`. The
cases are model-written, apart from the training text, and none was read while the learner was
tuned. Plain sentences recur by chance: 74 first messages and two whole pairs are in that text too.
"""

from collections import defaultdict
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from uuid import uuid4

from benchmarks.tables import table
from memkit import Memory

_CASES = Path(__file__).with_suffix(".tsv")


def told(memory: Memory, *messages: str, learn: bool = True) -> Memory:
    """A new space, in which each message was a session."""
    view = memory.within(space=uuid4().hex)
    view.record_many(({"text": text, "session": text} for text in messages), learn=learn)
    view.flush()
    return view


def kept(memory: Memory, message: str) -> int:
    """How many concepts and quotes are learned from a message."""
    return len(told(memory, message).entries(types=["concept", "quote"]))


def retires(memory: Memory, old: str, new: str) -> bool:
    """Whether something learned from `old` is replaced."""
    view = told(memory, old, new)
    return any(view.history(entry.id) for entry in view.entries(types=["concept", "quote"]))


def measure(memory: Memory) -> str:
    """The shares that are learned, and then retired."""
    cases = defaultdict(list)
    for line in _CASES.read_text(encoding="utf-8").splitlines():
        outcome, old, new = line.split("\t")
        cases[outcome].append((old, new))
    rows = []
    for outcome, pairs in cases.items():
        learned = [(old, new) for old, new in pairs if kept(memory, old)]
        retired = fmean(retires(memory, *pair) for pair in learned)
        rows.append([outcome, len(pairs), len(learned) / len(pairs), retired])
    return table(["the first", "cases", "learned", "of those, retired"], rows)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, Memory(folder) as opened:
        print(measure(opened))
