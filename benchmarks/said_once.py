"""What becomes of one message: python -m benchmarks.said_once

The messages are model-written, apart from the training text, and none was read while the learner
was tuned, though two recur in that text by chance. Many are roundabout or hurried, and many of
those that should teach `nothing` or a plain `fact` resemble the other kinds.
"""

from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.days_apart import told
from benchmarks.tables import table
from memkit import Concept, Memory

_CASES = Path(__file__).with_suffix(".tsv")
_OUTCOMES = ("a pin", "a quote", "a concept", "nothing")


def outcome(memory: Memory, message: str) -> str:
    """The first of `_OUTCOMES` that is learned from a message."""
    learned = told(memory, message).entries(types=["concept", "quote"])
    found = (
        "a pin" if one.pinned else "a concept" if isinstance(one, Concept) else "a quote"
        for one in learned
    )
    return min(found, key=_OUTCOMES.index, default="nothing")


def measure(memory: Memory) -> str:
    """For each kind of message, how often it has each outcome."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for line in _CASES.read_text(encoding="utf-8").splitlines():
        kind, message = line.split("\t")
        counts[kind][outcome(memory, message.replace("⏎", "\n"))] += 1
    rows = ([kind, *(found[one] for one in _OUTCOMES)] for kind, found in counts.items())
    return table(["the message", *_OUTCOMES], rows)


if __name__ == "__main__":
    with TemporaryDirectory() as folder, Memory(folder) as opened:
        print(measure(opened))
