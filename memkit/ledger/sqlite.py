"""The ledger in a SQLite file."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, QueuePool, Table, create_engine

from memkit.errors import StorageError
from memkit.policy import Policy

FILE_NAME = "ledger.sqlite3"


class SQLite:
    """One file in WAL mode, shared by any number of processes on one machine."""

    begin_snapshot = "BEGIN"

    def __init__(self, folder: Path, policy: Policy) -> None:
        self._file = folder / FILE_NAME
        self._patience = policy.lock_timeout_seconds
        # SQLite's waiters poll, and can starve. Threads queue here, so only processes compete.
        self._writer = threading.Lock()
        self.location = str(folder)
        self.engine = create_engine(
            "sqlite://",
            creator=self._connect,
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
            poolclass=QueuePool,
            pool_size=8,
            max_overflow=0,
            pool_timeout=self._patience,
            pool_use_lifo=True,
        )

    def _connect(self) -> sqlite3.Connection:
        address = self._file.as_uri()
        # WAL needs to create files even to read, unless told that nothing can change.
        if not os.access(self._file.parent, os.W_OK) and not Path(f"{self._file}-wal").exists():
            address += "?immutable=1"
        connection = sqlite3.connect(
            address, uri=True, timeout=self._patience, check_same_thread=False
        )
        try:
            for setting in ("synchronous=FULL", "secure_delete=ON", "temp_store=MEMORY"):
                connection.execute(f"PRAGMA {setting}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._writer, self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        # Switching to WAL fails at once, rather than wait, when another process is doing it too.
        with FileLock(self._file.with_name("setup.lock"), timeout=self._patience):
            with self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            with self.writing() as connection:
                yield connection

    def scrub(self, connection: Connection, tables: Sequence[Table]) -> None:
        # secure_delete zeroes a deleted row, but not the stale copies that rebalancing left in
        # the unused parts of other pages. Emptying a table frees, and so zeroes, all its pages.
        for table in tables:
            for statement in (
                f"CREATE TABLE memkit_scrub AS SELECT * FROM {table.name}",
                f"DELETE FROM {table.name}",
                f"INSERT INTO {table.name} SELECT * FROM memkit_scrub",
                "DROP TABLE memkit_scrub",
            ):
                connection.exec_driver_sql(statement)

    def drop_log(self) -> None:
        deadline = time.monotonic() + self._patience
        with self._writer, self.engine.connect() as connection:
            # It answers "busy", without waiting, while another process checkpoints.
            while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
                if time.monotonic() > deadline:
                    raise StorageError(
                        "It is forgotten, but a long read elsewhere keeps its text in the "
                        "write-ahead log. The next forget, or closing the store, clears that."
                    )
                time.sleep(0.01)

    def damage(self, connection: Connection) -> str | None:
        verdict = str(connection.exec_driver_sql("PRAGMA quick_check(1)").scalar())
        return None if verdict == "ok" else verdict.splitlines()[-1]

    def explain(self, error: BaseException) -> str:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            return f"{error}. Check that its disk has free space and works"
        if name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")):
            return f"{error}. Check that the folder is writable and its disk not read-only"
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return f"{error}. {FILE_NAME} is damaged: restore it from a backup or an export"
        if name.startswith("SQLITE_BUSY"):
            return f"another process held it for over {self._patience:g} s. Try again"
        return str(error)
