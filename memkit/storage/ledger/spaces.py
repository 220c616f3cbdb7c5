"""Spaces, and the transaction that is confined to one of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal, TypeVar

from sqlalchemy import (
    ColumnElement,
    Connection,
    CursorResult,
    Executable,
    Insert,
    Table,
    bindparam,
    exists,
    func,
    select,
    true,
    update,
)
from sqlalchemy.dialects import postgresql, sqlite

from memkit import text
from memkit.entries import GLOBAL, Passage
from memkit.policy import Policy
from memkit.storage.ledger import prepared
from memkit.storage.ledger.schema import entries, progress, spaces
from memkit.text.digests import digest

T = TypeVar("T")

SPACE = bindparam("space", type_=spaces.c.id.type)
"""Stands for the space in a statement that is built once. `Tx.run` fills it in."""


@dataclass(slots=True)
class Tx:
    """A connection confined to one space, at one moment, with the space's counters.

    `space_id` is 0, which no row has, when nothing was ever written to the space. A writer moves
    the counters, and they are saved when it commits.
    """

    connection: Connection
    policy: Policy
    now: datetime
    space_id: int = 0
    last_entry: int = 0
    last_work: int = 0
    head: int = 0
    text_version: int = text.VERSION
    shared_by: str | None = None
    """The space's name, when it is being read for another."""
    cuts: dict[str, list[Passage]] | None = None
    """The passages of long texts, where those must be made outside the transaction."""

    def run(self, statement: Executable, **parameters: Any) -> "CursorResult[*tuple[Any, ...]]":
        """Execute `statement` with `SPACE` bound to this space."""
        return self.connection.execute(statement, {"space": self.space_id, **parameters})

    def rows(self, statement: Executable, **parameters: Any) -> prepared.Rows:
        """`run`, but quicker, for a statement that is built once."""
        return prepared.rows(self.connection, statement, {"space": self.space_id, **parameters})

    def insert(self, table: Table, rows: Sequence[dict[str, Any]], *, new: bool = True) -> None:
        """Add `rows` to this space. With `new=False`, rows that are there already are skipped."""
        self._put(_insert(self.connection.dialect.name, table, None if new else "skip"), rows)

    def upsert(self, table: Table, rows: Sequence[dict[str, Any]]) -> None:
        """Add `rows` to this space, in place of those with the same key."""
        self._put(_insert(self.connection.dialect.name, table, "overwrite"), rows)

    def _put(self, statement: Insert, rows: Sequence[dict[str, Any]]) -> None:
        if own := [{**row, "space_id": self.space_id} for row in rows]:
            prepared.rows(self.connection, statement, *own)

    def delete(self, table: Table, *conditions: ColumnElement[bool]) -> int:
        """Delete this space's rows that meet `conditions`, and count them."""
        return self.run(table.delete().where(table.c.space_id == SPACE, *conditions)).rowcount

    def update(self, table: Table, *conditions: ColumnElement[bool], **values: Any) -> int:
        """Set `values` in this space's rows that meet `conditions`, and count them."""
        statement = table.update().where(table.c.space_id == SPACE, *conditions).values(values)
        return self.run(statement).rowcount

    def beside(self, space: str) -> "Tx":
        """A shared space, to be read in the same transaction."""
        found = find(self.connection, space)
        return replace(Tx(self.connection, self.policy, self.now, *found), shared_by=space)

    @property
    def counters(self) -> dict[str, int]:
        """The counters, by column."""
        return {name: getattr(self, name) for name in _NO_COUNTERS}


@dataclass(frozen=True, slots=True)
class SpaceState:
    """Where a space's passage log ends, and how far vectors have been made and indexed."""

    id: int
    head: int
    embedded: int
    indexed: int
    text_version: int


def batches(values: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    """`values` in pieces small enough for an IN list."""
    return (values[start : start + size] for start in range(0, len(values), size))


def readable(table: Table, scope: str | ColumnElement[str] | None) -> ColumnElement[bool]:
    """The rows of `table` that a view with `scope` reads."""
    return true() if scope is None else (table.c.scope == scope) | (table.c.scope == GLOBAL)


def insert_into(dialect: str, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that can be told what to do about a key that is taken."""
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def insert_missing(connection: Connection, table: Table) -> Insert:
    """An INSERT that skips the rows whose key is taken."""
    return _insert(connection.dialect.name, table, "skip")


@lru_cache(maxsize=128)
def _insert(dialect: str, table: Table, if_taken: Literal["skip", "overwrite"] | None) -> Insert:
    insert = insert_into(dialect, table)
    if if_taken != "overwrite":
        return insert.on_conflict_do_nothing() if if_taken else insert
    values = {one.name: insert.excluded[one.name] for one in table.c if not one.primary_key}
    return insert.on_conflict_do_update(index_elements=table.primary_key, set_=values)


space_digest = lru_cache(maxsize=256)(digest)
_NO_COUNTERS = {"last_entry": 0, "last_work": 0, "head": 0, "text_version": text.VERSION}
_COUNTERS = select(spaces.c.id, *(spaces.c[name] for name in _NO_COUNTERS))
_BY_NAME = _COUNTERS.where(spaces.c.digest == bindparam("digest"))
_LOCK_BY_NAME = (
    update(spaces)
    .where(spaces.c.digest == bindparam("which"))
    .values(
        last_entry=spaces.c.last_entry + bindparam("entries"),
        head=spaces.c.head + bindparam("passages"),
    )
    .returning(*_COUNTERS.selected_columns)
)
_LOCK_BY_ID = _COUNTERS.where(spaces.c.id == SPACE).with_for_update()
_SAVE = update(spaces).where(spaces.c.id == SPACE)

_EMBEDDED = func.coalesce(progress.c.embedded, 0)
_INDEXED = func.coalesce(progress.c.indexed, 0)
_STATES = select(spaces.c.id, spaces.c.head, _EMBEDDED, _INDEXED, spaces.c.text_version).outerjoin(
    progress,
    (progress.c.space_id == spaces.c.id) & (progress.c.generation == bindparam("generation")),
)
STATE_BY_NAME = _STATES.where(spaces.c.digest == bindparam("digest"))
_STATE_BY_ID = _STATES.where(spaces.c.id == SPACE)


def find(connection: Connection, space: str | int) -> Sequence[Any]:
    """A space's number and, if it is asked for by name, its counters. Empty if it is not there."""
    if isinstance(space, int):
        return (space,)
    return next(iter(prepared.rows(connection, _BY_NAME, {"digest": space_digest(space)})), ())


def lock(
    connection: Connection, space: str | int, entries: int = 0, passages: int = 0
) -> Sequence[Any]:
    """`find`, after the space's other writers. A space that is named for the first time is made.

    The same statement moves a named space's counters on, and gives back an erased one its name.
    """
    if isinstance(space, int):
        return prepared.rows(connection, _LOCK_BY_ID, {"space": space})[0]
    given = {"which": space_digest(space), "name": space, "entries": entries, "passages": passages}
    if rows := prepared.rows(connection, _LOCK_BY_NAME, given):
        return rows[0]
    new = {"digest": digest(space), "name": space, **_NO_COUNTERS}
    connection.execute(insert_missing(connection, spaces), new)
    return prepared.rows(connection, _LOCK_BY_NAME, given)[0]


def save_counters(tx: Tx) -> None:
    """Store the counters that a writer has moved."""
    tx.rows(_SAVE, **tx.counters)


def forget_name(tx: Tx) -> None:
    """Drop the space's name, which may itself be personal."""
    tx.run(_SAVE, name=None)


def names(connection: Connection) -> list[str]:
    """Every space that holds an entry, sorted."""
    filled = exists().where(entries.c.space_id == spaces.c.id)
    return sorted(connection.scalars(select(spaces.c.name).where(filled)))


def state(connection: Connection, space: str | int, generation: int) -> SpaceState | None:
    """A space's state, by name or number, in one round trip. None if it was never written to."""
    if isinstance(space, int):
        found = prepared.rows(connection, _STATE_BY_ID, {"space": space, "generation": generation})
    else:
        key = {"digest": space_digest(space), "generation": generation}
        found = prepared.rows(connection, STATE_BY_NAME, key)
    return SpaceState(*found[0]) if found else None


def unfinished(connection: Connection, generation: int, index_from: int) -> list[SpaceState]:
    """The spaces with passages to embed or, from a log of `index_from` on, to index."""
    head = spaces.c.head
    behind = (head > _EMBEDDED) | ((head >= index_from) & (head > _INDEXED))
    rows = connection.execute(
        _STATES.where(behind).order_by(spaces.c.id), {"generation": generation}
    )
    return [SpaceState(*row) for row in rows]


def embedded(connection: Connection, generation: int) -> list[SpaceState]:
    """The spaces that have vectors of a generation."""
    rows = connection.execute(_STATES.where(_EMBEDDED > 0), {"generation": generation})
    return [SpaceState(*row) for row in rows]
