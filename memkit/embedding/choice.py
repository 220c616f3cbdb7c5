"""Turns whatever a user passes as `embedder=` into an `Embedder`."""

import os
from pathlib import Path
from typing import Any

from memkit.embedding.adapters import adapt
from memkit.embedding.checked import Checked
from memkit.embedding.gguf import GGUF
from memkit.embedding.minilm import WEIGHTS, MiniLM, weights_in
from memkit.embedding.naming import local_path
from memkit.embedding.protocol import Embedder
from memkit.embedding.sbert import SentenceTransformer
from memkit.errors import InvalidInput


def as_embedder(source: Any = None) -> Embedder:
    """The embedder that `source` stands for. Nothing is loaded until it first embeds.

    `source` is None for the default; an `Embedder`; a LangChain `Embeddings`; a LlamaIndex
    `BaseEmbedding`; a Chroma embedding function, or any function from texts to vectors; a
    sentence-transformers model, or its name or folder; or the path of a GGUF file.
    """
    if source is None:
        return MiniLM()
    embedder = _named(source) if isinstance(source, str | os.PathLike) else _given(source)
    return embedder if type(embedder) in (MiniLM, Checked) else Checked(embedder)


def is_portable(source: object) -> bool:
    """Whether `source` only describes a model, so that it can be pickled and holds no key."""
    return isinstance(source, str | os.PathLike) or getattr(source, "portable", False) is True


def _named(source: str | os.PathLike[str]) -> Embedder:
    if source in ("default", MiniLM.name, WEIGHTS.repository):
        return MiniLM()
    if path := local_path(source):
        if path.is_file():
            return GGUF(path)
        return MiniLM(path) if _holds_the_default(path) else SentenceTransformer(path)
    if os.fspath(source).lower().endswith(".gguf"):
        return GGUF(source)
    return SentenceTransformer(source)


def _holds_the_default(folder: Path) -> bool:
    return weights_in(folder) is not None and not (folder / "modules.json").exists()


def _given(source: Any) -> Embedder:
    if isinstance(source, type):
        raise InvalidInput(f"embedder must be an instance: pass {source.__name__}(), not the class")
    if hasattr(source, "embed_passages") and hasattr(source, "embed_query"):
        name = getattr(source, "name", None)
        if not isinstance(name, str) or not name.strip():
            raise InvalidInput(f"{type(source).__name__} needs a `name` to identify its vectors")
        embedder: Embedder = source
        return embedder
    if hasattr(source, "encode_document") and hasattr(source, "prompts"):
        return SentenceTransformer(source)
    return adapt(source)
