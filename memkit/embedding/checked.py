"""The boundary between the engine and an embedder that memkit did not write."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from memkit.embedding.calibration import Scale
from memkit.embedding.protocol import Embedder, Embedding
from memkit.errors import EmbedderUnavailable

# Longer than any passage, and within what hosted models accept.
_LONGEST_TEXT = 4096
_PLAIN_TEXT = "The train leaves at nine."


class Checked:
    """Gives one unit vector of a constant width for each text, or raises `EmbedderUnavailable`."""

    def __init__(self, embedder: Embedder) -> None:
        self.name = embedder.name
        self.scale: Scale | None = getattr(embedder, "scale", None)
        self.portable = getattr(embedder, "portable", False)
        self._embedder = embedder
        self._width: int | None = None

    def expect(self, width: int | None) -> None:
        """Hold the embedder to the width of a store's vectors: a name cannot always tell."""
        self._width = width

    def embed_passages(self, texts: Sequence[str]) -> list[Embedding]:
        """Embed stored text, in order."""
        if not texts:
            return []
        with self._boundary():
            found = list(self._embedder.embed_passages([text[:_LONGEST_TEXT] for text in texts]))
            if len(found) != len(texts):
                raise ValueError(f"it gave {len(found)} vectors for {len(texts)} texts")
            return self._checked(texts, found)

    def embed_query(self, text: str) -> Embedding:
        """Embed a question."""
        with self._boundary():
            return self._checked([text], [self._embedder.embed_query(text[:_LONGEST_TEXT])])[0]

    @contextmanager
    def _boundary(self) -> Iterator[None]:
        try:
            yield
        except EmbedderUnavailable:
            raise
        except Exception as error:  # another library's errors become ours here
            raise EmbedderUnavailable(
                f"The embedder {self.name} failed: {type(error).__name__}: {error}"
            ) from error

    def _checked(self, texts: Sequence[str], found: list[Embedding]) -> list[Embedding]:
        vectors = [self._unit(embedding) for embedding in found]
        # A model that works may still have no vector for some odd text. Refusing that text would
        # hold up every later one for ever, so it gets a vector that is close to nothing.
        if any(vector is None for vector in vectors) and not self._works():
            raise ValueError("its vectors are all zeros or hold NaN")
        return [
            _stand_in(text, len(embedding.vector))
            if vector is None
            else _with_tokens(replace(embedding, vector=vector))
            for text, embedding, vector in zip(texts, found, vectors, strict=True)
        ]

    def _works(self) -> bool:
        return self._unit(self._embedder.embed_passages([_PLAIN_TEXT])[0]) is not None

    def _unit(self, embedding: Embedding) -> NDArray[np.float32] | None:
        if not isinstance(embedding, Embedding):
            raise TypeError(f"it gave a {type(embedding).__name__}, not an Embedding")
        vector = np.asarray(embedding.vector, dtype=np.float64)
        if vector.ndim != 1 or not vector.size:
            raise ValueError(f"it gave an array of shape {vector.shape}, not a vector")
        self._width = self._width or vector.size
        if vector.size != self._width:
            raise ValueError(f"its vectors went from {self._width} to {vector.size} dimensions")
        length = float(np.linalg.norm(vector))
        return (vector / length).astype(np.float32) if 0 < length < np.inf else None


def _with_tokens(embedding: Embedding) -> Embedding:
    if embedding.tokens is None:
        return Embedding(embedding.vector)
    tokens = np.asarray(embedding.tokens, dtype=np.float32)
    if embedding.spans is None or tokens.ndim != 2 or np.shape(embedding.spans) != (len(tokens), 2):
        raise ValueError("its token vectors need one row, and one (start, end) span, each")
    return Embedding(embedding.vector, tokens, np.asarray(embedding.spans, dtype=np.int32))


def _stand_in(text: str, width: int) -> Embedding:
    seed = zlib.crc32(text.encode(errors="replace"))
    noise = np.random.default_rng(seed).standard_normal(width, dtype=np.float32)
    return Embedding(noise / np.linalg.norm(noise))
