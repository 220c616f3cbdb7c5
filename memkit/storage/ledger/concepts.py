"""Queries for what was learned: concepts, quotes, and the turns they came from."""

from collections.abc import Collection, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import BigInteger, Select, bindparam, case, func, select, type_coerce

from memkit import weights
from memkit.entries import Concept, Quote, Turn
from memkit.storage.ledger.among import among_ids
from memkit.storage.ledger.entries import (
    ALL,
    CURRENT,
    PINNED_ORDER,
    entries_where,
    fetch_entries,
)
from memkit.storage.ledger.schema import Instant, entries, sources
from memkit.storage.ledger.spaces import SPACE, Tx, batches, readable

DIRECT = 0
"""The source of what was told to memory rather than learned from a turn."""

_e = entries.c
_LEARNED = _e.type.in_(("concept", "quote"))
_PINNED = _e.weight_order >= PINNED_ORDER
_UNEXPIRED = _e.expires_at.is_(None) | (_e.expires_at > bindparam("now"))
_QUOTES = (
    ALL.where(_e.type == "quote", CURRENT, _UNEXPIRED)
    .order_by(_e.pinned.desc(), func.coalesce(_e.last_touched, _e.created_at).desc(), _e.id.desc())
    .limit(bindparam("most"))
)
_SINCE = func.coalesce(_e.last_touched, _e.created_at) >= bindparam("since", type_=Instant)
PINNED_SINCE = ALL.where(_PINNED, _SINCE), ALL.where(_e.type == "quote", _e.pinned, _SINCE)
"""Two selects, since each has an index of its own."""


@lru_cache(maxsize=256)
def _by_weight(scope: str | None, half_life_days: float) -> Select[Any]:
    order: Any = _e.weight_order
    if drift := weights.order_drift(half_life_days):
        seconds = type_coerce(_e.last_touched, BigInteger) / 1e6
        order = case((_PINNED, _e.weight_order), else_=_e.weight_order + seconds * drift)
    query = ALL.where(_e.weight_order.is_not(None), _UNEXPIRED, readable(entries, scope))
    return query.order_by(order.desc(), _e.id.desc()).limit(bindparam("most"))


def heaviest(tx: Tx, scope: str | None, k: int) -> list[Concept]:
    """The pinned concepts, then the others, each by weight and then newest first."""
    found = fetch_entries(tx, _by_weight(scope, tx.policy.half_life_days), most=k, now=tx.now)
    return [entry for entry in found if isinstance(entry, Concept)]


def pins(tx: Tx, scope: str | None) -> list[Concept]:
    """Every pinned concept, in the order of `heaviest`."""
    query = ALL.where(_PINNED, _UNEXPIRED, readable(entries, scope))
    found = fetch_entries(tx, query.order_by(_e.weight_order.desc(), _e.id.desc()), now=tx.now)
    return [entry for entry in found if isinstance(entry, Concept)]


def demoted(tx: Tx, ids: Sequence[int]) -> set[int]:
    """Those of some concepts that were judged, and weigh less than a new one."""
    light = among_ids(_e.id), _e.last_judged.is_not(None), _e.weight < tx.policy.initial_weight
    return set(tx.run(select(_e.id).where(_e.space_id == SPACE, *light), ids=ids).scalars())


def newest_quotes(tx: Tx, k: int) -> list[Quote]:
    """The pinned quotes, then the others, each with the last said first."""
    found = fetch_entries(tx, _QUOTES, most=k, now=tx.now)
    return [entry for entry in found if isinstance(entry, Quote)]


def in_slot(tx: Tx, slot: str) -> list[Concept]:
    """The current values of a single-valued fact."""
    return [
        entry for entry in entries_where(tx, _e.slot == slot, CURRENT) if isinstance(entry, Concept)
    ]


def slot_of(tx: Tx, id: int) -> str | None:
    """The single-valued fact that a concept is a value of."""
    slot: str | None = tx.run(select(_e.slot).where(_e.space_id == SPACE, _e.id == id)).scalar()
    return slot


def replaced_by(tx: Tx, ids: Sequence[int]) -> list[Concept | Quote]:
    """The entries that any of `ids` directly replaced."""
    # Sorted here: asked for that order, SQLite would read the whole space by its key.
    found = (fetch_entries(tx, ALL.where(_e.replaced_by.in_(batch))) for batch in batches(ids))
    learned = (one for batch in found for one in batch if isinstance(one, Concept | Quote))
    return sorted(learned, key=lambda one: one.id)


def replaced_since(tx: Tx, turn: Turn) -> list[Concept | Quote]:
    """What was retired after a turn was said."""
    later = (_e.replaced_at > turn.at) | (_e.replaced_at == turn.at) & (_e.replaced_by > turn.id)
    return [one for one in entries_where(tx, _LEARNED, later) if isinstance(one, Concept | Quote)]


def last_judged(tx: Tx, id: int) -> datetime | None:
    """When a concept was last reinforced or demoted."""
    query = select(_e.last_judged).where(_e.space_id == SPACE, _e.id == id)
    judged: datetime | None = tx.run(query).scalar()
    return judged


def links(tx: Tx, *, of: Sequence[int] = (), to: Sequence[int] = ()) -> set[tuple[int, int]]:
    """The (entry, turn) pairs that say what was learned from what: `of` entries, or `to` turns."""
    s = sources.c
    query = select(s.entry_id, s.turn_id).where(s.space_id == SPACE)
    return {
        (entry_id, turn_id)
        for column, ids in ((s.entry_id, of), (s.turn_id, to))
        for batch in batches(ids)
        for entry_id, turn_id in tx.run(query.where(column.in_(batch)))
    }


def link(tx: Tx, entry_id: int, turn_id: int | None) -> None:
    """Note where an entry came from."""
    tx.insert(sources, [{"entry_id": entry_id, "turn_id": turn_id or DIRECT}], new=False)


def unlearned_among(tx: Tx, turn_ids: Sequence[int]) -> set[int]:
    """Those of some turns that told what has been forgotten or corrected."""
    query = select(_e.id).where(_e.space_id == SPACE, _e.id.in_(turn_ids), _e.unlearned.is_(True))
    return set(tx.run(query).scalars())


def unlearn(tx: Tx, turn_ids: Sequence[int]) -> None:
    """Bar some turns from teaching again, and from recaps."""
    for batch in batches(turn_ids):
        tx.update(entries, _e.id.in_(batch), unlearned=True)


def turns_holding(tx: Tx, stems: Collection[str]) -> set[int]:
    """The turns that have all of `stems`, if there are any."""
    held = (_e.text.icontains(stem, autoescape=True) for stem in stems)
    query = select(_e.id).where(_e.space_id == SPACE, _e.type == "turn", *held)
    return set(tx.run(query).scalars()) if stems else set()


def is_unlearned(tx: Tx, turn_id: int) -> bool:
    """Whether a turn is so barred."""
    query = select(_e.unlearned).where(_e.space_id == SPACE, _e.id == turn_id)
    return bool(tx.run(query).scalar())


def unmarked_turns(tx: Tx) -> list[int]:
    """The person's turns from the first format, which did not note whether they are barred."""
    query = select(_e.id).where(_e.space_id == SPACE, _e.role == "user", _e.unlearned.is_(None))
    return list(tx.run(query.order_by(_e.id)).scalars())


def mark_turns(tx: Tx, ids: Sequence[int]) -> None:
    """Note that those of some turns that are not barred may teach."""
    tx.update(entries, _e.id.in_(ids), _e.unlearned.is_(None), unlearned=False)


def roles(tx: Tx) -> list[tuple[int, str | None]]:
    """The id of every entry, in order, and the role of each that is a turn."""
    query = select(_e.id, _e.role).where(_e.space_id == SPACE).order_by(_e.id)
    return [(id, role) for id, role in tx.run(query)]
