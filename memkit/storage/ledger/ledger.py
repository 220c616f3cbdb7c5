"""Transactions on the ledger, and the boundary where database errors become memkit's."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from datetime import datetime
from typing import Any, Protocol, TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from memkit.background import forking
from memkit.errors import MemkitError, StorageError
from memkit.policy import Policy
from memkit.storage.ledger import migrations, spaces
from memkit.storage.ledger.spaces import Tx
from memkit.storage.ledger.sqlite import SQLite
from memkit.storage.ledger.staging import Staging

T = TypeVar("T")

_MANY_PASSAGES = 20_000


class Database(Protocol):
    """What differs between SQLite and PostgreSQL. Connections autocommit outside `writing`."""

    location: str
    """Where it is, safe to show."""
    begin_snapshot: str

    def connect(self) -> AbstractContextManager[Connection]:
        """A connection for the length of a block."""

    def disconnect(self) -> None:
        """Close the idle connections."""

    def writing(self) -> AbstractContextManager[Connection]:
        """A connection in a transaction that may write, and commits when the block ends."""

    def migrating(self) -> AbstractContextManager[Connection]:
        """The same, while no other process migrates."""

    def scrub(self) -> None:
        """Overwrite what is left of deleted rows."""

    def damage(self, connection: Connection) -> str | None:
        """The first fault found in the database's own structure, if any."""

    def explain(self, error: BaseException) -> str:
        """The cause of a driver's error and its likely fix, with no secret in it."""


class Ledger:
    """Opens transactions. A thread must hold only one at a time."""

    def __init__(self, database: Database, policy: Policy, now: Callable[[], datetime]) -> None:
        self._database, self._policy, self._now = database, policy, now
        self._closed = False
        self.location = database.location

    def is_set_up(self) -> bool:
        """Whether the database holds a store. One of a newer format is refused."""
        with self.connect() as connection:
            return migrations.format_of(connection) is not None

    def damage(self) -> str | None:
        """The first fault found by reading the whole database, if any."""
        with self.connect() as connection:
            return self._database.damage(connection)

    def migrate(self) -> None:
        """Create the tables, or bring them up to this release's format, all or nothing."""
        with self.connect() as connection:
            if migrations.is_current(connection):
                return
        with self.exclusively() as connection:
            migrations.upgrade(connection)

    @contextmanager
    def exclusively(self) -> Iterator[Connection]:
        """A transaction for setting the store up, which processes take one at a time."""
        with self._guarded(), self._database.migrating() as connection:
            yield connection

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A connection for reading across spaces. Each statement sees the latest commit."""
        with self._guarded(), self._database.connect() as connection:
            yield connection

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """A transaction for writing across spaces."""
        with self._guarded(), self._database.writing() as connection:
            yield connection

    @contextmanager
    def reading(self, space: str | int, *, snapshot: bool = False) -> Iterator[Tx]:
        """Read one space. With `snapshot`, every statement sees the same moment."""
        with self._guarded(), self._database.connect() as connection:
            if snapshot:
                connection.exec_driver_sql(self._database.begin_snapshot)
            yield self._confined(connection, spaces.find(connection, space))

    @contextmanager
    def writing(self, space: str | int, entries: int = 0, passages: int = 0) -> Iterator[Tx]:
        """Write to one space, alone, all or nothing, and durably once the block ends.

        A writer that foretells how many `entries` and `passages` it adds saves a statement.
        """
        with self._guarded(), self._database.writing() as connection:
            tx = self._confined(connection, spaces.lock(connection, space, entries, passages))
            stored = tx.counters
            tx.last_entry, tx.head = tx.last_entry - entries, tx.head - passages
            yield tx
            if tx.counters != stored:
                spaces.save_counters(tx)

    def write_much(self, space: str, write: Callable[[Tx], T], new_ids: int) -> T:
        """`writing` for a large addition of up to `new_ids` ids, which holds other spaces up for
        no longer than its rows take to copy. `write` is called again if another took its keys.
        """
        while isinstance(database := self._database, SQLite):
            with self.writing(space) as tx:
                before = replace(tx)
                tx.last_entry += new_ids
            with self.connect() as connection:
                connection.detach()  # so that its temporary tables go when it closes
                staging = Staging(connection, self._policy, before.now, before.space_id)
                staging.last_entry, staging.last_work = before.last_entry, before.last_work
                result = write(staging)
                with self.announcing(staging.head), database.publishing(connection):
                    tx = self._confined(connection, spaces.lock(connection, space))
                    if not staging.collides(before.head):
                        staging.publish(tx)
                        spaces.save_counters(tx)
                        return result
        with self.writing(space) as tx:
            return write(tx)

    def announcing(self, passages: int) -> AbstractContextManager[None]:
        """Around a write of so many passages, so that `is_held_up` can tell of a long one."""
        if isinstance(self._database, SQLite) and passages > _MANY_PASSAGES:
            return self._database.announcing()
        return nullcontext()

    def is_held_up(self) -> bool:
        """Whether a write would now wait seconds for another space's, which a chat must not."""
        return isinstance(self._database, SQLite) and self._database.is_held_up()

    def scrub(self) -> None:
        """Leave no copy of what has been deleted in the database's files."""
        self._database.scrub()

    def disconnect(self) -> None:
        """Close the idle connections. New ones are opened as needed."""
        self._database.disconnect()

    def close(self) -> None:
        """Disconnect, and refuse further use."""
        self._closed = True
        self.disconnect()

    def _confined(self, connection: Connection, space: Sequence[Any]) -> Tx:
        return Tx(connection, self._policy, self._now(), *space)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        if self._closed:
            raise MemkitError("The store was closed meanwhile.")
        try:
            with forking.postponed():
                yield
        except (DBAPIError, PoolTimeout, sqlite3.Error) as error:
            cause = self._database.explain(getattr(error, "orig", error))
            # Not chained: the driver's error can hold a password or a user's text.
            raise StorageError(f"The store at {self.location} failed: {cause}.") from None
