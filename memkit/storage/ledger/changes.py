"""Links from an entry to a newer one that perhaps makes it untrue."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    Column,
    ColumnElement,
    Text,
    bindparam,
    cast,
    false,
    func,
    literal_column,
    null,
    select,
    true,
    union_all,
)

from memkit.entries import Entry
from memkit.storage.ledger.concepts import DIRECT, PINNED_SINCE
from memkit.storage.ledger.entries import ALL, entry_in
from memkit.storage.ledger.prepared import among_ids
from memkit.storage.ledger.schema import changes, entries, sources
from memkit.storage.ledger.spaces import SPACE, Tx


def _listed(column: Column[Any], *conditions: ColumnElement[bool]) -> ColumnElement[str]:
    space: Any = literal_column("' '")  # Given a string, SQLAlchemy rewrites the SQL on every call.
    ids = select(func.aggregate_strings(cast(column, Text), space))
    return ids.where(column.table.c.space_id == SPACE, *conditions).scalar_subquery()


_c, _e, _s, _lesson = changes.c, entries.c, sources.c, entries.alias("lesson").c
_IS_OVERTAKEN = select(_lesson.id).where(
    _lesson.space_id == SPACE,
    _lesson.id == _s.entry_id,
    _lesson.replaced_at.is_not(None)
    | (_lesson.expires_at <= bindparam("now"))
    | select(_c.entry_id).where(_c.space_id == SPACE, _c.entry_id == _lesson.id).exists(),
)
_SOURCES = _listed(_s.turn_id, _s.entry_id == _e.id, _s.turn_id != DIRECT)
_NEWER = _listed(_c.newer_id, _c.entry_id == _e.id)
_OVERTAKEN = _listed(_s.entry_id, _s.turn_id == _e.id, _IS_OVERTAKEN.exists())
_LINKED = ALL.where(among_ids(_e.id)).add_columns(_SOURCES, _NEWER, _OVERTAKEN)
_WITH_NEWS = _LINKED.where(_NEWER.is_not(None) | _OVERTAKEN.is_not(None))
_WATCHED = ALL.where(among_ids(_e.id, "watched")), *PINNED_SINCE
_LINKED_AND_WATCHED = union_all(
    _LINKED.add_columns(false()),
    *(one.add_columns(null(), null(), null(), true()) for one in _WATCHED),
)
_LINKS = slice(len(_e), len(_e) + 3)


@dataclass(slots=True)
class Watch:
    """The entries that a chat's blocks show, and those that were pinned or touched `since`.

    Every turn asks for these, so they are `found` by the statement that reads its hits.
    """

    ids: Sequence[int]
    since: datetime
    found: list[Entry] | None = None


class Linked(NamedTuple):
    """An entry, and the ids of those that it leads to, the highest first."""

    entry: Entry
    sources: Sequence[int] = ()
    """The turns that it was learned from."""
    newer: Sequence[int] = ()
    """What it is linked to."""
    overtaken: Sequence[int] = ()
    """What was learned from a turn, and is now replaced, expired or linked."""


def linked(
    tx: Tx, ids: Collection[int], *, with_news: bool = False, watch: Watch | None = None
) -> dict[int, Linked]:
    """Those of `ids` that exist or, `with_news`, those that have anything newer or overtaken."""
    if watch:
        given = {"watched": watch.ids, "since": watch.since}
        rows = tx.rows(_LINKED_AND_WATCHED, ids=ids, now=tx.now, **given)
        watch.found = [entry_in(tx, row) for row in rows if row[-1]]
        rows = [row for row in rows if not row[-1]]
    else:
        rows = tx.rows(_WITH_NEWS if with_news else _LINKED, ids=ids, now=tx.now) if ids else ()
    found = {}
    for row in rows:
        entry, links = entry_in(tx, row), row[_LINKS]
        found[entry.id] = Linked(entry, *map(_ids, links)) if any(links) else Linked(entry)
    return found


def add(tx: Tx, older_id: int, newer_id: int) -> None:
    """Link two entries."""
    tx.insert(changes, [{"entry_id": older_id, "newer_id": newer_id}], new=False)


def _ids(listed: str | None) -> list[int]:
    return sorted(map(int, listed.split()), reverse=True) if listed else []
