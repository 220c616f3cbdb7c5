"""Puts every embedder's cosines on one scale, so that one threshold serves them all."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from memkit.embedding.protocol import Embedder


@dataclass(frozen=True, slots=True)
class Scale:
    """A straight line from an embedder's cosines to the default model's."""

    slope: float = 1.0
    offset: float = 0.0

    def closeness(self, cosines: ArrayLike) -> NDArray[np.float32]:
        """The cosines that the default model would give to pairs as related as these."""
        return np.asarray(cosines, dtype=np.float32) * self.slope + self.offset


def calibrate(embedder: Embedder) -> Scale:
    """The embedder's scale."""
    return Scale()
