import pytest


@pytest.fixture
def diary(ana):
    """A hundred turns of one session, all about the garden."""
    turns = [{"text": f"Garden log, row {n}: sowed beans.", "session": "log"} for n in range(100)]
    return ana.record_many(turns)
