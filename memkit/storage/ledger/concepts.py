"""Queries for what was learned: concepts, quotes, and the turns they came from."""

from collections.abc import Collection, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from sqlalchemy import BigInteger, Select, bindparam, case, func, literal, select, type_coerce

from memkit import weights
from memkit.entries import Concept, Quote, Turn
from memkit.storage.ledger.entries import (
    ALL,
    CURRENT,
    PINNED_ORDER,
    READABLE,
    fetch_entries,
)
from memkit.storage.ledger.prepared import among_ids
from memkit.storage.ledger.schema import Instant, entries, sources
from memkit.storage.ledger.spaces import SPACE, Tx

DIRECT = 0
"""The source of what was told to memory rather than learned from a turn."""

_e, _s = entries.c, sources.c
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
_PINS = ALL.where(_PINNED, _UNEXPIRED, READABLE).order_by(_e.weight_order.desc(), _e.id.desc())
_IN_SLOT = ALL.where(_e.slot == bindparam("which"), CURRENT)
_SUCCEEDED = ALL.where(among_ids(_e.replaced_by))
_AT = bindparam("at", type_=Instant)
_REPLACED_SINCE = ALL.where(
    _e.type.in_([literal("concept"), literal("quote")]),
    (_e.replaced_at > _AT) | (_e.replaced_at == _AT) & (_e.replaced_by > bindparam("turn")),
)
_IDS = select(_e.id).where(_e.space_id == SPACE, among_ids(_e.id))
_DEMOTED = _IDS.where(_e.last_judged.is_not(None), _e.weight < bindparam("least"))
_UNLEARNED = _IDS.where(_e.unlearned.is_(True))
_LINKS = select(_s.entry_id, _s.turn_id).where(_s.space_id == SPACE)
_LINKS_OF, _LINKS_TO = _LINKS.where(among_ids(_s.entry_id)), _LINKS.where(among_ids(_s.turn_id))


@lru_cache(maxsize=64)
def _by_weight(half_life_days: float) -> Select[Any]:
    order: Any = _e.weight_order
    if drift := weights.order_drift(half_life_days):
        seconds = type_coerce(_e.last_touched, BigInteger) / 1e6
        order = case((_PINNED, _e.weight_order), else_=_e.weight_order + seconds * drift)
    query = ALL.where(_e.weight_order.is_not(None), _UNEXPIRED, READABLE)
    query = query.where(_e.weight > bindparam("above"))
    return query.order_by(order.desc(), _e.id.desc()).limit(bindparam("most"))


def heaviest(tx: Tx, scope: str | None, k: int, *, doubtful: bool = True) -> list[Concept]:
    """The pinned concepts, then the others, each by weight and then newest first."""
    query, above = _by_weight(tx.policy.half_life_days), 0.0 if doubtful else weights.DOUBTFUL
    found = fetch_entries(tx, query, scope=scope, most=k, above=above, now=tx.now)
    return [entry for entry in found if isinstance(entry, Concept)]


def pins(tx: Tx, scope: str | None) -> list[Concept]:
    """Every pinned concept, in the order of `heaviest`."""
    found = fetch_entries(tx, _PINS, scope=scope, now=tx.now)
    return [entry for entry in found if isinstance(entry, Concept)]


def demoted(tx: Tx, ids: Sequence[int]) -> set[int]:
    """Those of some concepts that were judged, and weigh less than a new one."""
    return {id for (id,) in tx.rows(_DEMOTED, ids=ids, least=tx.policy.initial_weight)}


def newest_quotes(tx: Tx, k: int) -> list[Quote]:
    """The pinned quotes, then the others, each with the last said first."""
    found = fetch_entries(tx, _QUOTES, most=k, now=tx.now)
    return [entry for entry in found if isinstance(entry, Quote)]


def in_slot(tx: Tx, slot: str) -> list[Concept]:
    """The current values of a single-valued fact."""
    return [one for one in _in_order(tx, _IN_SLOT, which=slot) if isinstance(one, Concept)]


def slot_of(tx: Tx, id: int) -> str | None:
    """The single-valued fact that a concept is a value of."""
    slot: str | None = tx.run(select(_e.slot).where(_e.space_id == SPACE, _e.id == id)).scalar()
    return slot


def replaced_by(tx: Tx, ids: Sequence[int]) -> list[Concept | Quote]:
    """The entries that any of `ids` directly replaced."""
    return _in_order(tx, _SUCCEEDED, ids=ids)


def replaced_since(tx: Tx, turn: Turn) -> list[Concept | Quote]:
    """What was retired after a turn was said."""
    return _in_order(tx, _REPLACED_SINCE, at=turn.at, turn=turn.id)


def _in_order(tx: Tx, query: Select[Any], **parameters: Any) -> list[Concept | Quote]:
    # Sorted here: asked for that order, SQLite would read the whole space by its key.
    found = sorted(fetch_entries(tx, query, **parameters), key=lambda one: one.id)
    return [one for one in found if isinstance(one, Concept | Quote)]


def last_judged(tx: Tx, id: int) -> datetime | None:
    """When a concept was last reinforced or demoted."""
    query = select(_e.last_judged).where(_e.space_id == SPACE, _e.id == id)
    judged: datetime | None = tx.run(query).scalar()
    return judged


def links(tx: Tx, *, of: Sequence[int] = (), to: Sequence[int] = ()) -> set[tuple[int, int]]:
    """The (entry, turn) pairs that say what was learned from what: `of` entries, or `to` turns."""
    found = (tx.rows(query, ids=ids) for query, ids in ((_LINKS_OF, of), (_LINKS_TO, to)) if ids)
    return {(entry_id, turn_id) for rows in found for entry_id, turn_id in rows}


def link(tx: Tx, entry_id: int, turn_id: int | None) -> None:
    """Note where an entry came from."""
    tx.insert(sources, [{"entry_id": entry_id, "turn_id": turn_id or DIRECT}], new=False)


def unlearned_among(tx: Tx, turn_ids: Sequence[int]) -> set[int]:
    """Those of some turns that told what has been forgotten or corrected."""
    return {id for (id,) in tx.rows(_UNLEARNED, ids=turn_ids)}


def unlearn(tx: Tx, turn_ids: Sequence[int]) -> None:
    """Bar some turns from teaching again, and from recaps."""
    tx.run(
        entries.update().where(_e.space_id == SPACE, among_ids(_e.id)), ids=turn_ids, unlearned=True
    )


def turns_holding(tx: Tx, stems: Collection[str]) -> set[int]:
    """The turns that have all of `stems`, if there are any."""
    held = (_e.text.icontains(stem, autoescape=True) for stem in stems)
    query = select(_e.id).where(_e.space_id == SPACE, _e.type == "turn", *held)
    return set(tx.run(query).scalars()) if stems else set()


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
