"""Text to vectors: the default model, other libraries' embedders, and one scale for them all."""

from memkit.embedding.calibration import Scale, calibrate
from memkit.embedding.choice import as_embedder, is_portable
from memkit.embedding.gguf import GGUF
from memkit.embedding.minilm import MiniLM
from memkit.embedding.protocol import Embedder, Embedding
from memkit.embedding.sbert import SentenceTransformer

__all__ = [
    "GGUF",
    "Embedder",
    "Embedding",
    "MiniLM",
    "Scale",
    "SentenceTransformer",
    "as_embedder",
    "calibrate",
    "is_portable",
]
