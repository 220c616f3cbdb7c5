import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from memkit import Policy
from memkit.storage.ledger.sqlite import SQLite


def test_a_connection_that_is_given_back_serves_one_who_waits_for_the_pool(tmp_path):
    database = SQLite(tmp_path, Policy(lock_timeout_seconds=5))
    with ExitStack() as held, ThreadPoolExecutor(1) as waiter:
        for _ in range(database.engine.pool.size() - 1):
            held.enter_context(database.connect())
        with database.connect() as last:
            waiting, given_back = waiter.submit(database.engine.connect), driver_of(last)
        with waiting.result() as connection:
            assert driver_of(connection) is given_back
    database.disconnect()


def test_a_read_that_ends_while_the_database_closes_keeps_no_connection(tmp_path, monkeypatch):
    database, reading = SQLite(tmp_path, Policy()), ExitStack()
    driver = driver_of(reading.enter_context(database.connect()))
    dispose = database.engine.dispose
    monkeypatch.setattr(database.engine, "dispose", lambda: (reading.close(), dispose()))
    database.disconnect()
    with pytest.raises(sqlite3.ProgrammingError, match="closed"):
        driver.execute("SELECT 1")


def driver_of(connection):
    return connection.connection.dbapi_connection
