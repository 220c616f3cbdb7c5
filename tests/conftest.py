import functools
import shutil
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from memkit import Memory, Policy
from memkit.embedding import MiniLM
from memkit.storage.ledger import Ledger
from memkit.storage.ledger.sqlite import FILE_NAME, SQLite
from memkit.testing import FakeEmbedder
from tests import servers

# These only pass calls on to the engine, so the folder alone serves them.
ABOVE_THE_ENGINE = {"benchmarks", "chat", "cli", "importing", "integrations", "tools"}


class Clock:
    """Stands still until it is advanced."""

    def __init__(self):
        self.now = datetime(2026, 3, 1, 12, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **amount):
        self.now += timedelta(**amount)


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMKIT_HOME", str(tmp_path / "home"))


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(scope="session")
def minilm():
    return MiniLM()


def pytest_generate_tests(metafunc):
    """Run each test of the engine on both set-ups. `@pytest.mark.setups("folder")` picks one."""
    if "setup_name" in metafunc.fixturenames:
        folders = metafunc.definition.path.relative_to(Path(__file__).parent).parts
        if chosen := metafunc.definition.get_closest_marker("setups"):
            metafunc.parametrize("setup_name", chosen.args)
        elif ABOVE_THE_ENGINE.isdisjoint(folders):
            metafunc.parametrize("setup_name", ["folder", "servers"])


@pytest.fixture
def setup_name():
    return "folder"


@pytest.fixture
def locate(setup_name, tmp_path):
    """Gives `Memory`'s arguments for the test's store, or for the one that `path` stands for."""

    @functools.cache
    def place(path):
        return {"path": path} if setup_name == "folder" else servers.new_store()

    return lambda path=tmp_path / "store": dict(place(path))


@pytest.fixture(scope="session")
def empty_ledger(tmp_path_factory):
    """The tables and no row. Making them would be half the time of most tests."""
    folder, policy = tmp_path_factory.mktemp("empty"), Policy()
    with closing(Ledger(SQLite(folder, policy), policy, Clock())) as ledger:
        ledger.migrate()
    return folder / FILE_NAME


@pytest.fixture
def open_memory(locate, setup_name, empty_ledger, tmp_path, clock):
    """Opens the test's store, again on each call. All are closed when the test ends."""
    opened = []

    def open_memory(path=tmp_path / "store", **options):
        defaults = {"embedder": FakeEmbedder(), "extractor": None, "clock": clock}
        usual = tmp_path / "store"
        if (
            setup_name == "folder"
            and path == usual
            and not usual.exists()
            and "create" not in options
        ):
            usual.mkdir()
            shutil.copy(empty_ledger, usual)
        opened.append(Memory(**{**locate(path), **defaults, **options}))
        return opened[-1]

    yield open_memory
    for memory in opened:
        memory.close()


@pytest.fixture
def memory(open_memory):
    return open_memory()


@pytest.fixture
def ana(memory):
    return memory.within(space="ana")
