"""Text to vectors: the default model, other libraries' embedders, and one scale for them all."""

from memkit.embedding.calibration import Scale, calibrate
from memkit.embedding.choice import as_embedder
from memkit.embedding.minilm import MiniLM
from memkit.embedding.protocol import Embedder, Embedding

__all__ = ["Embedder", "Embedding", "MiniLM", "Scale", "as_embedder", "calibrate"]
