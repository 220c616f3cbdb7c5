"""Keeping each space's catalog level with its passage log."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from memkit.entries import ENTRY_TYPES, ROLES
from memkit.recall.ranking.catalog import TURN, Catalog, Facts, code
from memkit.storage.cache import Cache
from memkit.storage.ledger import Ledger, SpaceState, passages
from memkit.storage.ledger.spaces import Tx
from memkit.text.features import Feature
from memkit.text.passages import unpack

_STRETCH = 8192
"""How much of the log is read at a time, so that its rows never all sit in memory."""
_OBJECTS = 4000
"""What the arrays of a catalog take when they are empty, in bytes."""


def current(ledger: Ledger, cache: Cache, state: SpaceState) -> Catalog:
    """A catalog at least as new as `state`: built on first use, and then only added to."""
    key = _key(state)
    kept: tuple[int, Catalog] | None = cache.get(key)
    if kept and kept[0] >= state.head:
        return kept[1]
    with cache.filling[key]:
        head, catalog = cache.get(key) or (0, _EMPTY)
        if head < state.head:
            with ledger.reading(state.id) as tx:
                followed = _follow(tx, catalog, head, state.head) if head else None
                catalog = followed or _read(tx, _EMPTY, 0, state.head, [])
            cache.put(key, (state.head, catalog), catalog.nbytes + _OBJECTS)
        return catalog


def followed_to(cache: Cache, state: SpaceState) -> int:
    """How much of a space's log its cached catalog has. 0 if there is none."""
    head: int = (cache.get(_key(state)) or [0])[0]
    return head


def _key(state: SpaceState) -> tuple[int, str, int]:
    return state.id, "catalog", state.text_version


def _follow(tx: Tx, catalog: Catalog, after: int, until: int) -> Catalog | None:
    """The catalog with a stretch of the log applied, or None once it is mostly dead rows."""
    removed = passages.removed(tx, after=after, until=until)
    followed = _read(tx, catalog, after, until, removed)
    return followed if 2 * followed.size >= len(followed.alive) else None


def _read(tx: Tx, catalog: Catalog, after: int, until: int, removed: Sequence[int]) -> Catalog:
    parts, speakers = [_EMPTY.facts], set[str]()
    postings, first, labels = catalog.postings, len(catalog.alive), catalog.metadata
    for start in range(after, until, _STRETCH):
        if logged := passages.log(tx, after=start, until=min(start + _STRETCH, until)):
            facts, terms = _facts(logged)
            rows = np.arange(first, first + len(facts)).repeat(facts.length)
            postings, first = postings.extended(terms, rows), first + len(facts)
            parts.append(facts)
            labels = labels.extended([one.metadata for one in logged])
            speakers.update(filter(None, map(_speaker, logged)))
    changed = catalog.changed(Facts.joined(parts).numbered(), postings, speakers, removed)
    return replace(changed, metadata=labels)


def _facts(logged: Sequence[passages.Logged]) -> tuple[Facts, NDArray[np.uint32]]:
    headers, lengths, terms = unpack([one.postings for one in logged])
    unnumbered = np.zeros(len(logged), np.int32)
    types = np.array([ENTRY_TYPES.index(one.type) for one in logged], np.int8)
    assistant = np.array([one.role in ("assistant", "tool") for one in logged], np.bool_)
    personal, ends_asking, only_asks = (
        (headers["features"] & int(feature)) != 0
        for feature in (Feature.PERSONAL, Feature.ENDS_ASKING, Feature.ONLY_ASKS)
    )
    facts = Facts(
        id=np.array([one.id for one in logged], np.int64),
        entry=np.array([one.entry_id for one in logged], np.int64),
        ordinal=unnumbered,
        siblings=unnumbered,
        start=np.array([one.start for one in logged], np.int32),
        end=np.array([one.end for one in logged], np.int32),
        type=types,
        scope=np.array([code(one.scope) for one in logged], np.int64),
        session=np.array([code(one.session) for one in logged], np.int64),
        speaker=np.array([code(_speaker(one)) for one in logged], np.int64),
        assistant=assistant,
        tool=np.array([one.role == "tool" for one in logged], np.bool_),
        at=np.array([one.microseconds for one in logged], np.int64),
        length=lengths,
        digest=headers["digest"],
        features=headers["features"],
        first_day=headers["first_day"],
        last_day=headers["last_day"],
        telling=(personal | (types != TURN) | assistant).astype(np.int8) - ends_asking - only_asks,
    )
    return facts, terms


def _speaker(logged: passages.Logged) -> str | None:
    """The speaker's name, unless it only repeats the role."""
    return None if (logged.speaker or "").lower() in ROLES else logged.speaker


_EMPTY = Catalog.empty(_facts([])[0])
