import pytest

import memkit


@pytest.fixture
def default_memory():
    """Sets the process-wide memory for one test."""
    yield memkit.set_default
    memkit.set_default(None)
