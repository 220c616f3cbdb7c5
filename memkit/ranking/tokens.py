"""Late interaction: matching a question to a passage word by word."""

import numpy as np
from numpy.typing import NDArray


def pack(text: str, tokens: NDArray[np.float32], spans: NDArray[np.int32]) -> bytes:
    """What is stored of a passage's token vectors: the sign of each number, as one bit."""
    return np.packbits(tokens > 0, axis=1).tobytes()
