"""How much the built-in extractor captures, and how much of what it keeps deserves keeping.

    python -m benchmarks.learning DATA [--show]

DATA holds the `beam` and `locomo` folders. Labels are kept by hash, so that no text of either
is in this repository; `--show` prints the sample with its hashes, for labelling.
"""

import argparse
import hashlib
import json
import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from memkit.entries import Concept, Quote
from memkit.learning.builtin import BuiltinExtractor
from memkit.learning.lessons import Exchange, Lesson, QuoteLesson

FOLDERS = ("beam", "locomo")
SEED = 7
SAMPLE = 60
LABELS = Path(__file__).with_name("learning_labels.json")


@dataclass(frozen=True)
class Message:
    """Something a person said, and what the extractor made of it."""

    folder: str
    is_instruction: bool
    lessons: Sequence[Lesson]


class _NothingKnown:
    def nearest(self) -> Sequence[Concept | Quote]:
        return ()

    def topics(self) -> Sequence[str]:
        return ()


def _messages(data: Path) -> Iterator[Message]:
    extractor = BuiltinExtractor()
    for folder in FOLDERS:
        for file in sorted((data / folder).glob("*.json")):
            conversation = json.loads(file.read_text(encoding="utf-8"))
            instructions = {
                turn
                for question in conversation["questions"]
                if question["category"] == "instruction_following"
                for turn in question["evidence"]
            }
            for turn in conversation["turns"]:
                if turn["speaker"] != "assistant":
                    lessons = extractor.extract(Exchange(prompt=turn["text"]), _NothingKnown())
                    yield Message(folder, turn["id"] in instructions, lessons)


def _described(lesson: Lesson) -> str:
    if isinstance(lesson, QuoteLesson):
        return f"quote: {lesson.said}"
    return f"{lesson.topic}: {lesson.text}"


def _hash(described: str) -> str:
    return hashlib.sha256(described.encode()).hexdigest()[:10]


def _report_precision(folder: str, messages: Sequence[Message], *, show: bool) -> None:
    labels = json.loads(LABELS.read_text(encoding="utf-8"))
    own = [message for message in messages if message.folder == folder]
    kept = [_described(lesson) for message in own for lesson in message.lessons]
    sample = random.Random(SEED).sample(kept, min(SAMPLE, len(kept)))
    good = sum(_hash(text) in labels["deserves keeping"] for text in sample)
    bad = sum(_hash(text) in labels["does not"] for text in sample)
    print(
        f"{folder}: {len(kept)} kept from {len(own)} messages; of a sample of {len(sample)}, "
        f"{good} deserve keeping, {bad} do not, {len(sample) - good - bad} have no label"
    )
    if show:
        print(*(f"  {_hash(text)} {text}" for text in sample), sep="\n")


def main() -> None:
    """Print capture, precision and speed."""
    parser = argparse.ArgumentParser(description="Measure the built-in extractor.")
    parser.add_argument("data", type=Path, help="the folder that holds beam/ and locomo/")
    parser.add_argument("--show", action="store_true", help="print the sample")
    arguments = parser.parse_args()

    started = time.process_time()
    messages = list(_messages(arguments.data))
    if not messages:
        parser.error(f"no conversations in {arguments.data}/beam or {arguments.data}/locomo")
    print(f"{(time.process_time() - started) / len(messages) * 1000:.2f} ms of CPU a message")

    instructions = [message.lessons for message in messages if message.is_instruction]
    captured = sum(any(isinstance(x, QuoteLesson) for x in lessons) for lessons in instructions)
    print(f"instructions captured as quotes: {captured} of {len(instructions)}")
    for folder in FOLDERS:
        _report_precision(folder, messages, show=arguments.show)


if __name__ == "__main__":
    main()
