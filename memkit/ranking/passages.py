"""Passages: an entry cut into slices that fit the embedder's window."""

import re
from collections.abc import Iterator

from memkit.entries import ROLES, Concept, Document, Entry, Passage, Quote, Turn, searchable_text
from memkit.ranking import terms

# These two shape what is stored, so they belong to the store's format and not to a Policy.
_PIECES = 160
"""The most pieces in a passage. With its heading, that stays inside a window of 256 tokens."""
_HEADING_LENGTH = 160

_PIECE = re.compile(r"[A-Za-z][a-z]{0,7}|[0-9]{1,2}|\S")
"""About what a word-piece tokenizer makes one token of, so that cutting needs no model."""
_WINDOW = re.compile(rf"(?:\s*+(?>{_PIECE.pattern})){{1,{_PIECES}}}")
_BREAKS = [re.compile(gap) for gap in (r"\n\s*\n", r"[.!?]\s|[。！？؟\n]", r"\s")]
_INK = re.compile(r"\S")


def split(entry: Entry) -> list[Passage]:
    """The passages of `entry`, in order. There is always at least one."""
    text, heading = searchable_text(entry), _heading(entry)
    return [
        Passage(start, end, terms.hashed(terms.terms(heading + text[start:end])).tobytes())
        for start, end in list(spans(text)) or [(0, 0)]
    ]


def embedded_text(entry: Entry, start: int, end: int) -> str:
    """What is embedded for a passage: its text, after whatever says whose or what it is."""
    return (_heading(entry) + searchable_text(entry)[start:end]) or "[image]"


def spans(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each slice of `text`, cut at paragraphs, else sentences, else words."""
    end = 0
    while (ink := _INK.search(text, end)) and (window := _WINDOW.match(text, ink.start())):
        start, end = window.span()
        if _INK.search(text, end):
            end = _last_break(text, start, end)
        yield start, start + len(text[start:end].rstrip())


def _last_break(text: str, start: int, end: int) -> int:
    for gap in _BREAKS:
        if found := list(gap.finditer(text, (start + end) // 2, end + 1)):
            return found[-1].end()
    return end


def _heading(entry: Entry) -> str:
    match entry:
        case Turn(speaker=speaker):
            label = speaker if speaker and speaker.lower() not in ROLES else ""
        case Quote(context=context):
            label = context or ""
        case Concept(title=title):
            label = "" if entry.text.lstrip().startswith(title.rstrip("…")) else title
        case Document(name=name, title=title):
            label = name if title == name else f"{name}, {title}"
    return f"{label[:_HEADING_LENGTH]}: " if label else ""
