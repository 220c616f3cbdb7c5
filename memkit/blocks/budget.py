"""Fitting entries into a hard budget of tokens."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from memkit.blocks.tokens import fits

Texts: TypeAlias = list[str | None]
"""The text of each item, or None for one that is left out."""

_ENTRY = re.compile(r"^#\d+ \[.*\n(?:[ \t].*\n)*", re.MULTILINE)
_EMPTY_SECTION = re.compile(r"^## .*\n(?=## |</)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Item:
    """An entry's `line` alone, with its `whole` body, and with the `part` of it that matched.

    A quote has only a line, which holds all of it. Items to `keep` are the last to go.
    """

    id: int | None
    line: str
    whole: str | None = None
    part: str | None = None
    keep: bool = False


def fit(items: Sequence[Item], compose: Callable[[Texts], str], budget: int) -> Texts:
    """The fullest texts for `items` whose composition is within `budget`."""
    for texts in _ever_smaller(items, budget):
        if fits(compose(texts), budget):
            return texts
    return [None] * len(items)


def _ever_smaller(items: Sequence[Item], budget: int) -> Iterator[Texts]:
    # What could not fit even alone goes first, so that it does not push the others out.
    texts: Texts = [
        next((text for text in (i.whole, i.part, i.line) if text and fits(text, budget)), None)
        for i in items
    ]
    yield texts
    for n in sorted(range(len(items)), key=lambda n: -len(texts[n] or "")):
        part = items[n].part
        if part and len(part) < len(texts[n] or ""):
            texts[n] = part
            yield texts
    for n in reversed(range(len(items))):
        if texts[n] not in (None, items[n].line):
            texts[n] = items[n].line
            yield texts
    for n in sorted(range(len(items)), key=lambda n: (items[n].keep, -n)):
        texts[n] = None
        yield texts


def truncate(blocks: str, tokens: int) -> str:
    """Rendered blocks cut down to `tokens` by whole entries, the last first. "" if none fits."""
    while not fits(blocks, tokens):
        entries = list(_ENTRY.finditer(blocks))
        if len(entries) < 2:
            return ""
        blocks = blocks[: entries[-1].start()] + blocks[entries[-1].end() :]
        blocks = _EMPTY_SECTION.sub("", blocks)
    return blocks
