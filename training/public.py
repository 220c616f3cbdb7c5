"""Public text, whose authors' labels say less than ours: often only whether a line lasts."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from memkit.text.judgement import FLEETING
from memkit.text.sentences import split
from training.written import ASIDE, Label, Pair, Sentence

_OF_ONESELF = re.compile(r"\b(?:i|my|me|we|our)\b", re.IGNORECASE)
_CHAT = Label(FLEETING, changes="no", alone="no", kept="fading")
_COURTESIES = ("greeting", "goodbye", "thank_you")
# Some lines of these intents are standing wishes, or mere courtesy.
_MIXED = re.compile(r"change_|whisper_mode|yes$|no$|maybe|cancel$|reminder_update")


def sentences(data: Path, rng: random.Random) -> Iterator[Sentence]:
    """A sample of each source."""
    for label, texts, count in (*_requests(data), *_personas(data), *_memora(data)):
        distinct = sorted(set(texts))
        for text in rng.sample(distinct, min(count, len(distinct))):
            yield Sentence.of(text, label)


def pairs(data: Path, rng: random.Random) -> Iterator[Pair]:
    """Memora's likes, each beside a later change to it and beside a change to another."""
    stated, changed = defaultdict(list), []
    for text, operation, details in _preferences(data):
        if operation == "add":
            stated[details["subcategory"], details["item"], details["preference"]].append(text)
        elif "used to" in text:
            changed.append((text, details))
    for text, details in changed:
        item = details.get("old_item", details["item"])
        key = details["subcategory"], item, details.get("old_preference", details["preference"])
        if key in stated and item.lower() in text.lower():
            yield Pair(("change", "withdrawal"), rng.choice(stated[key]), text)
            others = [one for one in stated if one[0] == key[0] and one[1] not in text]
            yield Pair(("more", "other"), rng.choice(stated[rng.choice(others)]), text)


def requests(data: Path) -> list[str]:
    """One-off requests to an assistant."""
    _, texts, _ = next(_requests(data))
    return texts


def _requests(data: Path) -> Iterator[tuple[Label, list[str], int]]:
    rows = [row for row in _rows(data / "clinc.jsonl") if not _MIXED.match(row["intent"])]
    yield ASIDE, [row["text"] for row in rows if row["intent"] not in _COURTESIES], 3000
    courtesies = [row["text"] for row in rows if row["intent"] in _COURTESIES]
    yield Label(("pleasantry",), changes="no", kept="fading"), courtesies, 300
    yield _CHAT, [one for row in _rows(data / "taskmaster.jsonl") for one in _cut(row["text"])], 300


def _personas(data: Path) -> Iterator[tuple[Label, list[str], int]]:
    rows = _rows(data / "persona-chat.jsonl")
    personas = [line for row in rows for persona in row["personas"] for line in persona]
    yield Label(("fact", "preference", "plan", "state")), personas, 2500
    said = [one for row in rows for line in row["chat"] for one in _cut(line.partition(": ")[2])]
    yield _CHAT, [one for one in said if not _OF_ONESELF.search(one)], 2000


def _memora(data: Path) -> Iterator[tuple[Label, list[str], int]]:
    # The benchmark's small talk is drawn from the no_memory sessions.
    rows = [row for row in _rows(data / "memora.jsonl") if row["session_type"] != "no_memory"]
    talk = [one for row in rows if not row["shares_memory"] for one in _cut(row["text"])]
    yield _CHAT, [one for one in talk if _OF_ONESELF.search(one)], 3000
    yield _CHAT, [one for one in talk if not _OF_ONESELF.search(one)], 1500
    yield Label(("preference", "withdrawal")), [text for text, _, _ in _preferences(data)], 900


def _preferences(data: Path) -> Iterator[tuple[str, str, dict[str, str]]]:
    """The sentences in which someone names the thing that they like or dislike."""
    for row in _rows(data / "memora.jsonl"):
        if row["session_type"] == "preference" and row["shares_memory"]:
            for one in _cut(row["text"]):
                names_it = row["details"]["item"].lower() in one.lower()
                if names_it and _OF_ONESELF.search(one) and not one.endswith("?"):
                    yield one, row["operation"], row["details"]


def _cut(text: str) -> list[str]:
    return [one for one in split(text) if "[" not in one]


def _rows(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
