"""The plain keyword ranking. Standard library only."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from memkit.errors import InvalidInput

STOPWORDS = frozenset(
    """a an and are did do does for i in is it me my of on the to was what when where which who
    with you your""".split()
)


def recall(memories: Iterable[Mapping[str, Any]], query: str, k: int = 3) -> list[str]:
    """The ids of the `k` memories that share most terms with `query`.

    A memory is `{"id": str, "turn": int, "text": str}`. Ties go to the later turn, then to the
    smaller id. A memory that shares nothing is left out.
    """
    if not isinstance(query, str):
        raise InvalidInput(f"query must be a string, not {type(query).__name__}")
    if not isinstance(k, int) or k < 0:
        raise InvalidInput(f"k must be a whole number, 0 or more: {k!r}")
    wanted = _terms(query)
    try:
        ranked = sorted((-len(wanted & _terms(m["text"])), -m["turn"], m["id"]) for m in memories)
    except (KeyError, TypeError, AttributeError) as error:
        raise InvalidInput(
            f'memories must each be {{"id": str, "turn": int, "text": str}} ({error!r})'
        ) from None
    return [id for score, _, id in ranked[:k] if score]


def _terms(text: str) -> set[str]:
    return set(re.findall("[a-z0-9]{2,}", text.lower())) - STOPWORDS
