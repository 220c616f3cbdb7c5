import io
import json
import sys
from dataclasses import dataclass

import pytest

from memkit.cli import main


@dataclass(frozen=True)
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Keyboard(io.TextIOWrapper):
    def isatty(self):
        return True


@pytest.fixture
def memkit(tmp_path, monkeypatch, capsys):
    """Runs the command on the space "ana" of the store that `open_memory` opens."""
    for name in ("SCOPE", "DATABASE", "CHROMA", "EMBEDDER"):
        monkeypatch.delenv(f"MEMKIT_{name}", raising=False)
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("MEMKIT_HOME", str(tmp_path / "store"))
    monkeypatch.setenv("MEMKIT_SPACE", "ana")

    def run(*arguments, piped="", typed=None):
        stream = io.TextIOWrapper if typed is None else Keyboard
        monkeypatch.setattr(sys, "stdin", stream(io.BytesIO((typed or piped).encode())))
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        return Run(code, *capsys.readouterr())

    return run


@pytest.fixture
def filled(ana):
    """Ana's space, holding #1 a turn, #2 a concept learned from it, #3 a quote, #4 a document."""
    turn = ana.record("We moved to Porto in May.", session="chat-1", speaker="Ana")
    ana.learn("Lives in Porto.", topic="home", source=turn.id)
    ana.quote("Metric units only.", context="planning the recipe app")
    ana.write("pricing", "Prices are set each spring.")
    ana.flush()
    return ana
