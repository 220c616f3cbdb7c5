"""An inverted index that grows without being rebuilt."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memkit.arrays import Ints, run_starts

# One posting is one number, so that a plain sort orders them: the term, the row, then the count.
_COUNT_BITS = 4
_MOST = (1 << _COUNT_BITS) - 1
_LOW = (1 << 32) - 1
_EDGES = np.array([0, _LOW], np.uint64)


@dataclass(frozen=True, slots=True)
class Postings:
    """Sorted segments, each over twice the size of the next, so that there are only a few."""

    segments: tuple[NDArray[np.uint64], ...] = ()

    @property
    def nbytes(self) -> int:
        """The memory that they take."""
        return sum(segment.nbytes for segment in self.segments)

    def extended(self, terms: NDArray[np.uint32], rows: Ints) -> "Postings":
        """These postings and one occurrence of each term in the row beside it. Rows must be new."""
        keys = np.sort(terms.astype(np.uint64) << 32 | rows.astype(np.uint64) << _COUNT_BITS)
        starts = run_starts(keys)
        counts = np.minimum(np.diff(starts, append=len(keys)), _MOST).astype(np.uint64)
        segments, last = list(self.segments), keys[starts] | counts
        while segments and len(segments[-1]) <= 2 * len(last):
            last = np.concatenate([segments.pop(), last])
            last.sort(kind="stable")
        return Postings((*segments, last))

    def find(self, terms: NDArray[np.uint32]) -> tuple[Ints, Ints, Ints]:
        """Each place where one of `terms` occurs: which term it is, the row, and how often."""
        edges = terms.astype(np.uint64)[:, None] << 32 | _EDGES
        bounds = [segment.searchsorted(edges).tolist() for segment in self.segments]
        runs = [
            segment[start:end]
            for segment, each in zip(self.segments, bounds, strict=True)
            for start, end in each
        ]
        which = np.array([*range(len(terms))] * len(bounds), np.int64).repeat([*map(len, runs)])
        found = np.concatenate([_EDGES[:0], *runs]).view(np.int64) & _LOW
        return which, found >> _COUNT_BITS, found & _MOST
