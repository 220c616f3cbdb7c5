"""The ledger in a SQLite file."""

import math
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, QueuePool, create_engine, event
from sqlalchemy.pool import ConnectionPoolEntry

from memkit.errors import StorageError
from memkit.policy import Policy
from memkit.storage.ledger import prepared, scrub

FILE_NAME = "ledger.sqlite3"

_LOG_BYTES = 4 << 20
_NOTICE_SECONDS = 0.3
_SETTINGS = (
    "synchronous=FULL",
    "secure_delete=ON",
    "temp_store=MEMORY",
    "wal_autocheckpoint=0",
    f"journal_size_limit={_LOG_BYTES}",
)
_FUNCTIONS: dict[str, Any] = {"least": min, "greatest": max, "power": math.pow, "ln": math.log}
"""As PostgreSQL has them. SQLite has other names for two, and may be built without the rest."""
_FULL = ("SQLITE_FULL", "SQLITE_IOERR")
_READ_ONLY = ("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")
_UNWRITABLE = (*_FULL, *_READ_ONLY)
_MAKE_WRITABLE = "Check that the folder is writable, on a disk with free space and not read-only"


class _Frozen(sqlite3.Connection):
    """Reads the file as it is, without the log or any lock, and so notices no later change."""


class SQLite:
    """One file in WAL mode, shared by any number of processes on one machine."""

    begin_snapshot = "BEGIN"

    def __init__(self, folder: Path, policy: Policy) -> None:
        self._file = (folder / FILE_NAME).resolve()
        self._log, self._scrub_lock = Path(f"{self._file}-wal"), folder / "scrub.lock"
        self._notice = folder / "busy.lock"
        self._patience = policy.lock_timeout_seconds
        # SQLite's waiters poll, and can starve. Threads queue here, so only processes compete.
        self._writer = threading.Lock()
        self._spare: list[Connection] = []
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
        event.listen(self.engine, "checkin", _use_frozen_once)
        # The last connection to close would copy the log with no note of it.
        event.listen(self.engine, "close", lambda *_: self._checkpoint())

    def _connect(self) -> sqlite3.Connection:
        try:
            return self._open("", sqlite3.Connection)
        except sqlite3.OperationalError as error:
            # WAL needs to create files even to read, unless told that nothing can change.
            if error.sqlite_errorname.startswith(_UNWRITABLE) and self._is_whole_without_log():
                return self._open("?immutable=1", _Frozen)
            raise

    def _open(self, options: str, kind: type[sqlite3.Connection]) -> sqlite3.Connection:
        address = self._file.as_uri() + options
        connection = kind(address, uri=True, timeout=self._patience, check_same_thread=False)
        try:
            for setting in _SETTINGS:
                connection.execute(f"PRAGMA {setting}")
            for name, function in _FUNCTIONS.items():
                connection.create_function(name, -1, function, deterministic=True)
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _is_whole_without_log(self) -> bool:
        return _size(self._file) > 0 and not _size(self._log)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """One connection is kept out of the pool, which takes longer to lend it than a read."""
        pool: Any = self.engine.pool
        try:
            connection = self._spare.pop()
        except IndexError:
            connection = self.engine.connect()
        is_kept = False
        try:
            yield connection
            lent: Any = connection.connection
            if type(lent.dbapi_connection) is sqlite3.Connection and not lent.is_detached:
                connection.rollback()
                # One who waits for an empty pool would not see the spare.
                is_wanted = pool.checkedout() >= pool.size()
                is_kept = not (self._spare or is_wanted) and pool is self.engine.pool
        finally:
            if is_kept:
                self._spare.append(connection)
            else:
                connection.close()

    def disconnect(self) -> None:
        pool = self.engine.pool
        self.engine.dispose()  # From here on, none of that pool's connections becomes the spare.
        with suppress(IndexError):
            while True:
                self._spare.pop().close()
        pool.dispose()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._writer, self.connect() as connection:
            prepared.on_sqlite(connection, "BEGIN IMMEDIATE", [()])
            yield connection
            connection.connection.commit()
            self._keep_log_short()

    @contextmanager
    def publishing(self, connection: Connection) -> Iterator[None]:
        """`writing` on a connection that holds staged rows, with room to sort them in."""
        connection.exec_driver_sql("PRAGMA cache_size=-200000")
        with self._writer:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield
            connection.commit()
        self._keep_log_short()

    @contextmanager
    def announcing(self) -> Iterator[None]:
        """Tell every process of a write that takes seconds, in time for calls under way to end."""
        with suppress(OSError):
            self._notice.touch()
        time.sleep(_NOTICE_SECONDS)
        try:
            yield
            # Else the next writer copies the log, if a read kept it from being copied at once.
            time.sleep(_NOTICE_SECONDS)
            self._keep_log_short(wait=10 * _NOTICE_SECONDS)
        finally:
            with suppress(OSError):
                self._notice.unlink()

    def is_held_up(self) -> bool:
        with suppress(OSError):  # The notice of a writer that died lapses.
            return abs(time.time() - self._notice.stat().st_mtime) < self._patience
        return False

    def _keep_log_short(self, wait: float = 0) -> None:
        if _size(self._log) > _LOG_BYTES:
            # Two at once would void the note of soiled pages.
            with suppress(OSError), _lock(self._scrub_lock, wait):
                self._checkpoint()

    def _checkpoint(self) -> None:
        if _size(self._log):
            with suppress(OSError, sqlite3.Error):  # The rows are safe in the log.
                scrub.checkpoint(str(self._file))

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        # Switching to WAL fails at once, rather than wait, when another process is doing it too.
        with self._setup_lock():
            with self.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            with self.writing() as connection:
                if not connection.in_transaction():
                    connection.begin()  # or Alembic would commit after each migration
                yield connection

    def _setup_lock(self) -> AbstractContextManager[object]:
        try:
            return _lock(self._file.with_name("setup.lock"), self._patience)
        except TimeoutError:
            cause = self._held_too_long()
        except OSError as error:
            cause = f"{error.strerror}. {_MAKE_WRITABLE}"
        raise StorageError(f"The store at {self.location} cannot be set up: {cause}.")

    def _held_too_long(self) -> str:
        return f"another process held it for over {self._patience:g} s. Try again"

    def scrub(self) -> None:
        command = [sys.executable, "-I", "-S", scrub.__file__, str(self._file), str(self._patience)]
        try:
            with _lock(self._scrub_lock, self._patience):
                ran = subprocess.run(command, input="", capture_output=True, text=True)
        except TimeoutError:
            cause = "another forget is still clearing them"
        except OSError as error:
            cause = f"{sys.executable!r} could not be started ({error.strerror})"
        else:
            if not ran.returncode:
                return
            cause = ran.stderr.strip().rpartition("\n")[2] or "clearing them was interrupted"
            if ran.returncode == scrub.STILL_READ:
                cause = "a long read elsewhere keeps it in the write-ahead log"
        raise StorageError(
            f"It is forgotten, but its text may still be in the store's files: {cause}. "
            "The next forget clears that."
        )

    def damage(self, connection: Connection) -> str | None:
        verdict = str(connection.exec_driver_sql("PRAGMA quick_check(1)").scalar())
        return None if verdict == "ok" else verdict.splitlines()[-1]

    def explain(self, error: BaseException) -> str:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(_FULL):
            return f"{error}. Check that its disk has free space and works"
        if name.startswith(_READ_ONLY):
            return f"{error}. {_MAKE_WRITABLE}"
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return f"{error}. {FILE_NAME} is damaged: restore it from a backup or an export"
        if name.startswith("SQLITE_BUSY"):
            return self._held_too_long()
        return str(error)


def _lock(file: Path, seconds: float) -> AbstractContextManager[object]:
    # Imported late: it brings asyncio, which a short-lived process would wait for.
    from filelock import FileLock

    return FileLock(file).acquire(seconds)


def _use_frozen_once(connection: object, entry: ConnectionPoolEntry) -> None:
    if isinstance(connection, _Frozen):
        entry.invalidate()


def _size(file: Path) -> int:
    with suppress(OSError):
        return file.stat().st_size
    return 0
