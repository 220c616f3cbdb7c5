"""Turns whatever a user passes as `embedder=` into an `Embedder`."""

from typing import Any

from memkit.embedding.minilm import MiniLM
from memkit.embedding.protocol import Embedder


def as_embedder(source: Any = None) -> Embedder:
    """The embedder that `source` stands for. Nothing is loaded until it first embeds."""
    embedder: Embedder = MiniLM() if source is None else source
    return embedder
