import random
import sqlite3
from contextlib import closing

import pytest

from memkit import Policy, StorageError
from memkit.storage.ledger import scrub
from memkit.storage.ledger.sqlite import FILE_NAME, SQLite
from tests.reliability.test_forgetting import files_holding, files_holding_from_outside


@pytest.mark.parametrize("mode", ["journal_mode=WAL", "journal_mode=DELETE", "auto_vacuum=FULL"])
def test_the_copies_that_secure_delete_misses_go_and_nothing_else_changes(tmp_path, mode):
    chance = random.Random(0)
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as ledger, ledger:
        ledger.executescript(
            f"PRAGMA {mode}; PRAGMA secure_delete=ON;"
            "CREATE TABLE said (id INTEGER PRIMARY KEY, text TEXT); CREATE INDEX by ON said (text)"
        )
        for n in range(4000):
            text = chance.choice(["secret ", "harmless "]) * chance.randrange(1, 100)
            ledger.execute("REPLACE INTO said VALUES (?, ?)", (chance.randrange(n + 1), text))
        ledger.execute("UPDATE said SET text = '' WHERE text LIKE 'secret%'")
        kept = ledger.execute("SELECT * FROM said").fetchall()
    assert files_holding(tmp_path, "secret") == [FILE_NAME]

    with closing(sqlite3.connect(tmp_path / FILE_NAME, isolation_level=None)) as ledger:
        assert ledger.execute("SELECT * FROM said").fetchall() == kept
        SQLite(tmp_path, Policy()).scrub()
        assert ledger.execute("SELECT * FROM said").fetchall() == kept
        assert ledger.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        # Pages that this connection had cached must not bring the copies back.
        ledger.execute("UPDATE said SET text = upper(text)")
        assert files_holding_from_outside(tmp_path, "secret") == []


def churn(connection, chance, word):
    """Rows that grow and shrink among their neighbours make SQLite move them about."""
    for _ in range(600):
        text = chance.choice([f"{word} ", "harmless "]) * chance.randrange(1, 100)
        connection.execute("REPLACE INTO said VALUES (?, ?)", (chance.randrange(2000), text))
    connection.execute("UPDATE said SET text = '' WHERE instr(text, ?)", [word])


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.soak) for n in range(1, 9))]
)
def test_no_copy_stays_however_its_page_reached_the_file(tmp_path, seed, monkeypatch):
    monkeypatch.setattr("memkit.storage.ledger.sqlite._LOG_BYTES", 1 << 20)
    chance, database = random.Random(seed), SQLite(tmp_path, Policy())
    with database.migrating() as connection:
        connection.connection.executescript(
            "CREATE TABLE said (id INTEGER PRIMARY KEY, text TEXT); CREATE INDEX by ON said (text)"
        )

    def plainly(word):
        with database.writing() as connection:
            churn(connection.connection, chance, word)
            connection.commit()

    def and_close(word):
        plainly(word)
        database.disconnect()

    def under_overlapping_readers(word):
        readers = [sqlite3.connect(tmp_path / FILE_NAME) for _ in range(2)]
        for n in range(5):
            readers[n % 2].executescript("BEGIN; SELECT count(*) FROM said")
            readers[1 - n % 2].rollback()
            plainly(word)
        for reader in readers:
            reader.close()

    def by_another_program(word):
        database.disconnect()
        with closing(sqlite3.connect(tmp_path / FILE_NAME)) as other, other:
            other.execute("PRAGMA secure_delete=ON")
            churn(other, chance, word)

    def and_tear_the_note(word):
        and_close(word)
        note = tmp_path / f"{FILE_NAME}-soiled"
        note.write_text(note.read_text()[: chance.randrange(40)])

    ways = [
        plainly,
        and_close,
        under_overlapping_readers,
        by_another_program,
        and_tear_the_note,
    ] * 2
    chance.shuffle(ways)
    for n, way in enumerate(ways):
        word = f"secret{n}x"
        way(word)
        database.scrub()
        assert files_holding_from_outside(tmp_path, word) == [], way.__name__
    with database.engine.connect() as connection:
        assert database.damage(connection) is None
    database.disconnect()


def test_a_log_that_has_started_over_is_looked_at_from_its_start(tmp_path):
    file, chance = str(tmp_path / FILE_NAME), random.Random(0)
    with closing(sqlite3.connect(file)) as ledger:
        ledger.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON; PRAGMA wal_autocheckpoint=0;"
            "CREATE TABLE said (id INTEGER PRIMARY KEY, text TEXT); CREATE INDEX by ON said (text);"
            "CREATE TABLE filler AS SELECT zeroblob(4000000)"
        )
        scrub.checkpoint(file)
        churn(ledger, chance, "secret")
        ledger.commit()
        scrub.checkpoint(file)
        ledger.executescript("PRAGMA journal_size_limit=0; INSERT INTO filler VALUES (1)")
        assert FILE_NAME in files_holding_from_outside(tmp_path, "secret")
        SQLite(tmp_path, Policy()).scrub()
        assert files_holding_from_outside(tmp_path, "secret") == []


@pytest.mark.setups("folder")
def test_a_forget_looks_only_at_pages_written_since_the_last(open_memory, tmp_path):
    with open_memory() as memory:
        memory.record_many(({"text": f"Crate {n}.", "key": n} for n in range(2000)), learn=False)
        memory.forget(1)
    with open_memory() as memory:
        memory.record("One more.")
    file = tmp_path / "store" / FILE_NAME
    assert scrub._noted(str(file), 4096)[0].bit_count() < 20 < file.stat().st_size / 4096 / 20


@pytest.mark.setups("folder")
def test_a_forget_that_outwaits_a_reader_says_so_and_the_next_one_clears_it(open_memory, tmp_path):
    memory, folder = open_memory(policy=Policy(lock_timeout_seconds=0.5)), tmp_path / "store"
    first, second = memory.record("A secret."), memory.record("Something else.")
    with closing(sqlite3.connect(folder / FILE_NAME)) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM memkit_entries")
        with pytest.raises(StorageError, match=r"It is forgotten, .* long read"):
            memory.forget(first.id)
    open_memory().forget(second.id)
    assert files_holding_from_outside(folder, "secret") == []


def test_a_pointer_map_is_not_taken_for_a_page_with_a_gap(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME, isolation_level=None)) as ledger:
        ledger.executescript(
            "PRAGMA auto_vacuum=INCREMENTAL; PRAGMA journal_mode=WAL; CREATE TABLE said (text)"
        )
        ledger.execute(
            "WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 2000) "
            "INSERT INTO said SELECT zeroblob(3000) FROM n"
        )
        ledger.execute("DELETE FROM said WHERE rowid > 500")
        SQLite(tmp_path, Policy()).scrub()
        assert ledger.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]


@pytest.mark.setups("folder")
def test_a_forget_that_cannot_start_python_says_so(ana, monkeypatch, tmp_path):
    secret = ana.record("A secret.")
    monkeypatch.setattr("sys.executable", str(tmp_path / "gone"))
    with pytest.raises(StorageError, match=r"It is forgotten, .* could not be started"):
        ana.forget(secret.id)
    assert ana.entries() == []
