import pytest


@pytest.fixture
def memory(open_memory, minilm):
    """These tests are about meaning, so they use the real model."""
    return open_memory(embedder=minilm)
