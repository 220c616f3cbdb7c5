"""A space's vectors: the nearest from Chroma, with an exact scan for whatever it lacks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from memkit.arrays import Floats, Ints, Mask, best, places_in, true_in
from memkit.recall import catalogs
from memkit.recall.ranking.catalog import Catalog
from memkit.recall.ranking.pool import Encodings
from memkit.storage.index import Shelf
from memkit.storage.ledger import SpaceState, passages
from memkit.storage.store import Generation, Store

_BLOCK = 1024
"""A scan reads and keeps the log in stretches of this many numbers."""
_PAGE = 512
"""Passages that were fetched one by one are cached in pages of this many numbers."""
_OBJECTS = 200
"""What Python spends on each of those, in bytes."""
_FEW = 512
"""So few vectors are fetched one by one, whatever blocks they lie in."""
_NARROW = 0.2
"""Chroma cannot filter, so a search of a smaller share of the space than this is a scan."""
_OF_A_CHAT = 64
"""More new passages than this are an import, and may never be searched."""
_NEWEST = 1024
"""So many passages are read before any recall asks for them, while that displaces nothing."""

_Stored = tuple[bytes, bytes | None]
"""A passage's vector, and its packed words."""


_NOTHING_INDEXED = np.zeros(0, np.int64), np.zeros(0, np.float32), 0


class _Page(dict[int, _Stored]):
    nbytes = 0


@dataclass(frozen=True, slots=True, eq=False)
class _Block:
    until: int
    ids: Ints
    vectors: Floats


@dataclass(frozen=True, slots=True, eq=False)
class Vectors:
    """Reads one generation of vectors, through the cache."""

    store: Store
    serving: Generation

    def read_ahead(self, state: SpaceState) -> None:
        """Bring the cache of a space that has been searched up to `state`, as the person types."""
        cache = self.serving.cache
        known = catalogs.followed_to(cache, state)
        if known and 0 < state.head - known <= _OF_A_CHAT:
            catalog = catalogs.current(self.store.ledger, cache, state)
            ids = catalog.facts.id[catalog.alive]
            self._stored(state, ids[-_NEWEST:] if cache.is_half_empty else ids[ids > known])
            # Chroma lacks the newest vectors, so recall will scan them.
            self._block(state.id, (state.embedded - 1) // _BLOCK * _BLOCK, state.embedded)

    def nearest(
        self, state: SpaceState, catalog: Catalog, allowed: Mask, vector: Floats, n: int
    ) -> tuple[Ints, Floats]:
        """The `n` allowed rows that lie nearest to `vector`, and their cosines."""
        ids, count = catalog.facts.id, int(np.count_nonzero(allowed))
        cosines: Floats
        is_narrow = count < _NARROW * catalog.size
        if is_narrow and count <= _FEW:
            found = self.encodings(state, ids[allowed], len(vector))
            rows, cosines = true_in(allowed)[found.present], found.vectors[found.present] @ vector
        else:
            wanted = n * catalog.size // count
            indexed = None if is_narrow else self._indexed(state, catalog, vector, wanted)
            rows, cosines, mark = indexed or _NOTHING_INDEXED
            if scanned := list(self._scan(state, vector, after=mark)):
                rows = np.concatenate([*(places_in(ids, some) for some, _ in scanned), rows])
                cosines = np.concatenate([*(some for _, some in scanned), cosines])
        kept = true_in((rows >= 0) & allowed[rows])
        kept = kept[best(cosines[kept], n)]
        return rows[kept], cosines[kept]

    def encodings(self, state: SpaceState, ids: Ints, width: int) -> Encodings:
        """The vectors and packed words of some passages. `width` is that of a vector."""
        kept, blank = self._stored(state, ids), (bytes(4 * width), None)
        vectors, words = zip(*[one or blank for one in kept], strict=True)
        matrix = np.frombuffer(b"".join(vectors), np.float32).reshape(-1, width)
        return Encodings(matrix, words, np.frombuffer(bytes(map(bool, kept)), np.bool_))

    def _stored(self, state: SpaceState, ids: Ints) -> list[_Stored | None]:
        wanted, numbers, cache = ids.tolist(), (ids // _PAGE).tolist(), self.serving.cache
        pages = {n: cache.get((state.id, n)) or _Page() for n in {*numbers}}
        kept = [*map(_Page.get, map(pages.__getitem__, numbers), wanted)]
        if all(kept):
            return kept
        pairs = zip(wanted, kept, strict=True)
        if missing := [id for id, one in pairs if not one and id <= state.embedded]:
            with self.store.ledger.reading(state.id) as tx:
                stored = passages.encoded(tx, self.serving.encoder.generation, missing)
            vectors = map(bytes, passages.unpack([vector for _, vector, _ in stored]))
            for (id, _, words), vector in zip(stored, vectors, strict=True):
                pages[id // _PAGE][id] = vector, words
                pages[id // _PAGE].nbytes += _OBJECTS + len(vector) + len(words or b"")
            for n in {id // _PAGE for id, _, _ in stored}:
                cache.put((state.id, n), pages[n], pages[n].nbytes)
        return [pages[id // _PAGE].get(id) for id in wanted]

    def _indexed(
        self, state: SpaceState, catalog: Catalog, vector: Floats, n: int
    ) -> tuple[Ints, Floats, int] | None:
        """The rows that Chroma finds, their cosines, and its mark."""
        if catalog.size < self.store.policy.index_threshold:
            return None
        found = self.store.index.search(Shelf(state.id, self.serving.encoder.generation), vector, n)
        least = state.embedded - self.store.policy.index_threshold
        if found is None or not least < found.mark <= state.indexed:
            self.serving.indexer.jobs.add(state.id)
        if found is None:
            return None
        # Until Chroma hears of a removal it returns the passage, in place of one that is alive.
        rows = places_in(catalog.facts.id, found.ids)
        alive = np.count_nonzero((rows >= 0) & catalog.alive[rows])
        return (rows, found.similarities, found.mark) if 2 * alive >= len(rows) else None

    def _scan(self, state: SpaceState, vector: Floats, after: int) -> Iterator[tuple[Ints, Floats]]:
        for start in range(after - after % _BLOCK, state.embedded, _BLOCK):
            until = min(start + _BLOCK, state.embedded)
            if until > after:
                block = self._block(state.id, start, until)
                first = block.ids.searchsorted(after, "right")
                if first < len(block.ids):
                    yield block.ids[first:], block.vectors[first:] @ vector

    def _block(self, space_id: int, start: int, until: int) -> _Block:
        key = space_id, "block", start
        kept: _Block | None = self.serving.cache.get(key)
        if kept and kept.until >= until:
            return kept
        with self.store.ledger.reading(space_id) as tx:
            after = kept.until if kept else start
            ids, vectors = passages.vectors_between(
                tx, self.serving.encoder.generation, after=after, until=until
            )
        if kept and len(kept.ids):
            vectors = np.concatenate([kept.vectors, vectors]) if len(ids) else kept.vectors
            ids = np.concatenate([kept.ids, ids])
        block = _Block(until, ids, vectors)
        self.serving.cache.put(key, block, ids.nbytes + vectors.nbytes)
        return block
