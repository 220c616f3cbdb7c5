"""Late interaction: matching a question to a passage word by word."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from memkit.arrays import Floats, Ints
from memkit.text import terms


def pack(text: str, tokens: Floats, spans: Ints) -> bytes:
    """What is stored of a passage's token vectors: for each word, one bit for each dimension.

    Signs of whole words, without the stopwords, recall as well as every token in full, in an
    eightieth of the room.
    """
    vectors = word_vectors(list(terms.words(text)), tokens, spans)
    return _signs(vectors[vectors.any(axis=1)]).tobytes()


def word_vectors(
    words: Sequence[tuple[int, int] | terms.Word], tokens: Floats, spans: Ints
) -> Floats:
    """For each word, the sum of the vectors of its tokens: zeros if it lies past the window."""
    bounds = np.array([word[:2] for word in words], np.int32).reshape(-1, 2)
    within = (spans[:, 0] < bounds[:, 1:]) & (spans[:, 1] > bounds[:, :1])
    # A word at a time: one product would wake BLAS's threads, which then spin on the model's cores.
    return (within.astype(np.float32)[:, None] @ tokens)[:, 0]


def closest_words(asked: Floats, packed: Sequence[bytes]) -> Floats:
    """For each word asked and each packed passage, from -1 to 1, how like it the closest word is.

    No passage may be empty.
    """
    wanted = _signs(asked).view(np.uint64)
    lanes = wanted.shape[1]
    stored = np.frombuffer(b"".join(packed), np.uint64).reshape(-1, lanes).T.copy()
    starts = np.array([0, *accumulate(map(len, packed[:-1]))]) // (8 * lanes)
    unlike, differing = np.empty_like(stored), np.empty((len(wanted), *stored.shape), np.uint8)
    for word, counts in zip(wanted[:, :, None], differing, strict=True):
        np.bitwise_count(np.bitwise_xor(stored, word, unlike), counts)
    fewest = np.minimum.reduceat(np.add.reduce(differing, 1, np.uint16), starts, 1)
    return np.asarray(1 - fewest * (2 / asked.shape[1]))


def _signs(vectors: Floats) -> Ints:
    """A row of bits for each vector, padded to whole 64-bit lanes."""
    bits = vectors > 0
    if spare := -bits.shape[1] % 64:
        bits = np.pad(bits, ((0, 0), (0, spare)))
    return np.packbits(bits, axis=1)
