"""The index as the engine sees it: calls that never raise, and never wait long."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from memkit import arrays
from memkit.arrays import true_in
from memkit.background import forking
from memkit.background.outage import Outage
from memkit.policy import Policy
from memkit.storage.index.backend import (
    Backend,
    Collection,
    Collections,
    Damaged,
    Gone,
    NotOurs,
    Refused,
    Unavailable,
)
from memkit.storage.index.embedded import EmbeddedChroma
from memkit.storage.index.remote import RemoteChroma
from memkit.text.digests import digest

log = logging.getLogger("memkit")

T = TypeVar("T")
Ids = NDArray[np.int64]
Floats = NDArray[np.float32]

# Other machines move marks too. An old mark is safe, and only leaves more to scan.
_MARK_FRESH_SECONDS = 1.0
_MOST_RESULTS = 300
"""What Chroma Cloud gives a query. No client tells whether it is that server's."""
_REMEMBERED_SHELVES = 4096
_NUDGE = 0.016
_STRIDES = np.sqrt([2, 3, 5, 7])


class Shelf(NamedTuple):
    """The vectors that one embedder made of one space."""

    space_id: int
    generation: int

    def name(self, store_id: str) -> str:
        """Its collection's name, which tells nothing of the space and is no other store's."""
        return f"memkit-{digest(f'{store_id}/{self.space_id}/{self.generation}').hex()[:32]}"


@dataclass(frozen=True, slots=True)
class Found:
    """The nearest passages, best first, among those with an id of at most `mark`.

    `similarities` are cosines, good to about three decimals.
    """

    ids: Ids
    similarities: Floats
    mark: int


class Index:
    """Nearest-neighbour search over each shelf's passages, up to that shelf's mark.

    `chroma` is a server's URL or a chromadb client. Without one, Chroma is embedded in `folder`,
    which it has to itself, under a lock file beside it. Nothing is opened until it is needed.
    """

    def __init__(
        self, *, folder: Path | None, chroma: object, store_id: str, policy: Policy
    ) -> None:
        self._is_remote = chroma is not None
        self._chroma: Backend = (
            RemoteChroma(chroma) if self._is_remote else EmbeddedChroma(folder, policy)
        )
        self._store_id = store_id
        self._recall_seconds = min(policy.index_wait_seconds, policy.network_timeout_seconds)
        # The worker may have to start, or to load a large collection.
        self._seconds = (
            policy.network_timeout_seconds if self._is_remote else policy.lock_timeout_seconds
        )
        self._outage = Outage(
            f"{self._chroma.place} is unavailable, so recall scans the ledger",
            policy.index_retry_seconds,
        )
        self._seen: dict[Shelf, tuple[Collection | None, float]] = {}
        self._suspects: set[Shelf] = set()
        self._refusals: dict[object, str] = {}
        self._answers = self._closed = False

    def search(self, shelf: Shelf, vector: arrays.Floats, n: int) -> Found | None:
        """The `n` passages nearest to `vector`, or None if the caller must scan instead.

        No recall waits for Chroma to start, or to learn whether it is back: `mark` does that.
        """
        if not self._answers or (self._is_remote and n > _MOST_RESULTS):
            return None
        return self._attempt(shelf, partial(self._search, shelf, vector, n))

    def mark(self, shelf: Shelf) -> int | None:
        """How far the shelf is filled: 0 with no collection, None if Chroma is out of reach."""
        return self._when_due(shelf, partial(self._mark, shelf))

    def apply(
        self,
        shelf: Shelf,
        *,
        after: int,
        ids: Sequence[int] | Ids,
        vectors: Floats,
        removed: Sequence[int] | Ids,
        mark: int,
    ) -> bool:
        """Make the changes that lie between the marks `after` and `mark`.

        False if they could not be made, or if the shelf has not reached `after`.
        """
        change = partial(self._apply, shelf, after, ids, vectors, _keys(removed), mark)
        return bool(self._when_due(shelf, change))

    def drop(self, shelf: Shelf) -> bool:
        """Remove the shelf's collection. False if Chroma is out of reach."""
        return bool(self._when_due(shelf, partial(self._drop, shelf)))

    def status(self) -> str:
        """One line for a person: where Chroma is, and whether it answers now."""
        if self._closed:
            return f"{self._chroma.place}: closed"
        try:
            with forking.postponed():
                self._chroma.call(self._seconds, Collections.check)
            # Answering is not enough, if it refused the last write or the last query.
            if refusal := next(iter(self._refusals.copy().values()), None):
                raise Refused(refusal)
        except NotOurs as reason:
            return f"{self._chroma.place}: {reason}, so this one scans"
        except (Unavailable, Damaged, Gone) as reason:
            return f"{self._chroma.place}: unavailable ({reason}), so recall scans"
        self._outage.end()
        self._answers = True
        return f"{self._chroma.place}: ok"

    def close(self) -> None:
        """Release Chroma, and the lock. A client that the user passed in stays open."""
        if not self._closed:
            self._closed = True
            self._chroma.close()

    def abandon(self) -> None:
        """In a forked child: stop using what the parent opened."""
        self._closed = True
        self._chroma.abandon()

    def _search(self, shelf: Shelf, vector: arrays.Floats, n: int) -> Found | None:
        # The mark is read before the query, so it never promises more than the query saw.
        collection, fresh_until = self._seen.get(shelf, (None, -np.inf))
        if time.monotonic() > fresh_until:
            collection = self._look_up(shelf, self._recall_seconds)
        if collection is None or not collection.mark:
            return None
        packed = np.asarray(vector, np.float32).tobytes()
        keys, distances = self._chroma.call(
            self._recall_seconds,
            Collections.query,
            collection.name,
            collection.id,
            packed,
            max(n, 1),
        )
        self._suspects.discard(shelf)
        ids, similarities = np.frombuffer(keys, np.int64), 1 - np.frombuffer(distances, np.float32)
        marked = true_in(ids <= collection.mark)[:n]
        return Found(ids[marked], similarities[marked], collection.mark)

    def _mark(self, shelf: Shelf) -> int:
        collection = self._look_up(shelf, self._seconds)
        return collection.mark if collection else 0

    def _apply(
        self,
        shelf: Shelf,
        after: int,
        ids: Sequence[int] | Ids,
        vectors: Floats,
        removed: list[str],
        mark: int,
    ) -> bool:
        collection = self._look_up(shelf, self._seconds)
        if (collection.mark if collection else 0) < after:
            return False
        call, seconds, name = self._chroma.call, self._seconds, shelf.name(self._store_id)
        collection = collection or call(seconds, Collections.create, name)
        if collection.mark >= mark:
            # Another machine got there first. Writing again could bring back what it removed.
            return True
        step = self._chroma.batch
        for start in range(0, len(ids), step):
            some = ids[start : start + step]
            nudged = _set_apart(some, vectors[start : start + step])
            call(seconds, Collections.upsert, collection, _keys(some), nudged)
        for start in range(0, len(removed), step):
            call(seconds, Collections.delete, collection, removed[start : start + step])
        call(seconds, Collections.set_mark, collection, mark)
        self._remember(shelf, collection._replace(mark=mark))
        self._outage.forgive()
        return True

    def _drop(self, shelf: Shelf) -> bool:
        self._chroma.call(self._seconds, Collections.drop, shelf.name(self._store_id))
        self._seen.pop(shelf, None)
        self._suspects.discard(shelf)
        return True

    def _look_up(self, shelf: Shelf, timeout: float) -> Collection | None:
        collection = self._chroma.call(timeout, Collections.find, shelf.name(self._store_id))
        self._remember(shelf, collection)
        return collection

    def _remember(self, shelf: Shelf, collection: Collection | None) -> None:
        if len(self._seen) >= _REMEMBERED_SHELVES:
            self._seen.clear()
        fresh_for = _MARK_FRESH_SECONDS if self._is_remote else np.inf
        self._seen[shelf] = (collection, time.monotonic() + fresh_for)

    def _when_due(self, shelf: Shelf, action: partial[T]) -> T | None:
        return self._attempt(shelf, action) if self._outage.retry_is_due() else None

    def _attempt(self, shelf: Shelf, action: partial[T]) -> T | None:
        if self._closed:
            return None
        try:
            result = action()
        except Unavailable as cause:
            self._answers = False
            self._seen.clear()  # A new worker may find the folder changed.
            if isinstance(cause, Refused) and action.func in (self._apply, self._search):
                self._refusals[action.func] = str(cause)
            if not (self._closed or isinstance(cause, NotOurs)):
                self._outage.begin(str(cause))
            return None
        except Gone:
            self._seen.pop(shelf, None)
            return None
        except Damaged as cause:
            self._suspect(shelf, cause)
            return None
        self._answers = True
        self._refusals.pop(action.func, None)
        self._outage.end()
        return result

    def _suspect(self, shelf: Shelf, cause: Damaged) -> None:
        """A busy server fails now and then, so a collection goes only at its second failure."""
        if shelf not in self._suspects:
            self._suspects.add(shelf)
            return
        try:
            self._drop(shelf)
        except (Unavailable, Damaged, Gone):
            self._outage.begin(str(cause))
        else:
            log.warning("A damaged Chroma collection will be rebuilt from the ledger: %s", cause)


def _set_apart(ids: Sequence[int] | Ids, vectors: Floats) -> Floats:
    """Each vector nudged a little, by an amount that its id decides.

    Chats repeat themselves ("ok", "thanks"). In Chroma's graph equal vectors link only to each
    other, and a search that strays among them never gets out.
    """
    nudged = np.array(vectors, np.float32, order="C")
    strides = _STRIDES[: nudged.shape[1]]
    nudged[:, : len(strides)] += _NUDGE * (np.outer(ids, strides) % 1 - 0.5)
    return nudged


def _keys(ids: Sequence[int] | Ids) -> list[str]:
    return [str(id) for id in ids]
