"""Entries as a tool's reply shows them: in the blocks' own format, and of bounded size."""

import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from memkit import blocks
from memkit.entries import Concept, Entry, Quote
from memkit.errors import InvalidInput
from memkit.results import Hit

if TYPE_CHECKING:
    from memkit.memory import Memory


def found(memory: "Memory", items: Sequence[Hit] | Sequence[Entry]) -> str:
    """Search results: bodies for the first few, titles after that."""
    policy = memory.policy
    return blocks.listing(
        items,
        scope=memory.scope,
        policy=policy,
        bodies=policy.tool_bodies,
        tokens=policy.tool_tokens,
    )


def in_full(memory: "Memory", entry: Entry, page: int) -> str:
    """One page of an entry. A quote is never shown in part, so it has one page."""
    size = memory.policy.tool_page_characters
    pages = 1 if isinstance(entry, Quote) else max(1, math.ceil(len(entry.text) / size))
    page = max(page, 1)
    if page > pages:
        raise InvalidInput(f"#{entry.id} ends at page {pages}.")
    part = entry if pages == 1 else replace(entry, text=entry.text[(page - 1) * size : page * size])
    lines = [
        blocks.listing(
            [part], scope=memory.scope, policy=memory.policy, bodies=1, tokens=sys.maxsize
        )
    ]
    if page < pages:
        lines.append(f"(Page {page} of {pages}. Next: load_memory id={entry.id} page={page + 1}.)")
    if isinstance(entry, Concept | Quote) and entry.replaced_by is not None:
        lines.append(f"(Outdated: replaced by #{entry.replaced_by}.)")
    return "\n".join(lines)
