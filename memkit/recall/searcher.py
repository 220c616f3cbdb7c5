"""One recall, step by step. The steps that only compute are in `memkit.ranking`."""

import logging
from collections.abc import Callable

import numpy as np

from memkit.embedding import Embedder, Scale, calibrate
from memkit.errors import EmbedderUnavailable
from memkit.index import Index
from memkit.ledger import Ledger, SpaceState, spaces
from memkit.ledger.entries import Reader
from memkit.policy import Policy
from memkit.ranking import (
    echoes,
    matching,
    passages,
    pool,
    priors,
    question,
    signals,
    silence,
    tokens,
)
from memkit.ranking.arrays import Mask
from memkit.ranking.catalog import Catalog
from memkit.recall import places
from memkit.recall.cache import Cache
from memkit.recall.catalogs import Catalogs
from memkit.recall.request import Request
from memkit.recall.vectors import Vectors
from memkit.results import Hit, Hits, Why

logger = logging.getLogger("memkit")


class Searcher:
    """Searches any space of a store with one embedder. Thread-safe, and never writes.

    `on_behind` is called when a space has passages without vectors, and may make them.
    `on_unindexed` is called when Chroma lacks much of a space that is large enough for it.
    """

    def __init__(
        self,
        ledger: Ledger,
        index: Index,
        embedder: Embedder,
        generation: int,
        policy: Policy,
        *,
        on_behind: Callable[[SpaceState], None],
        on_unindexed: Callable[[SpaceState], None],
    ) -> None:
        self._ledger, self._embedder, self._policy = ledger, embedder, policy
        self._generation, self._on_behind = generation, on_behind
        self.cache = Cache(policy.cache_megabytes << 20)
        self._catalogs = Catalogs(ledger, self.cache)
        self._vectors = Vectors(ledger, index, generation, self.cache, policy, on_unindexed)

    def search(self, space: str, request: Request) -> Hits:
        """The entries of `space` that bear most on the request, best first."""
        state = self._state(space)
        if state is None or not request.k:
            return Hits(topic=request.topic)
        catalog = self._catalogs.current(state)
        allowed = request.within(catalog)
        if not request.query.strip():
            return self._newest_quotes(state, catalog, allowed, request)
        ranked = self._rank(state, catalog, allowed, request) if allowed.any() else None
        if ranked is None or not ranked.relevant.any():
            return Hits(topic=request.topic)
        with self._ledger.reading(state.id) as tx:
            return places.fill(Reader(tx, request.now, self._policy), ranked, request)

    def _state(self, space: str) -> SpaceState | None:
        with self._ledger.connect() as connection:
            state = spaces.state(connection, space, self._generation)
        if state is None or state.embedded >= state.head:
            return state
        self._on_behind(state)
        with self._ledger.connect() as connection:
            return spaces.state(connection, space, self._generation)

    def _newest_quotes(
        self, state: SpaceState, catalog: Catalog, allowed: Mask, request: Request
    ) -> Hits:
        if not request.only_quotes:
            return Hits(topic=request.topic)
        facts = catalog.facts[np.flatnonzero(allowed & (catalog.facts.ordinal == 0))]
        newest = facts.entry[np.lexsort((facts.entry, facts.at))[::-1]].tolist()
        ids = [id for id in newest if id not in request.exclude][: request.k]
        with self._ledger.reading(state.id) as tx:
            found = Reader(tx, request.now, self._policy).by_ids(ids)
        quotes = (found[id] for id in ids if id in found)
        return Hits(
            (Hit(one, 1.0, None, Why(newer=1.0), one.text) for one in quotes), request.topic
        )

    def _rank(
        self, state: SpaceState, catalog: Catalog, allowed: Mask, request: Request
    ) -> places.Ranked | None:
        policy = self._policy
        asked = question.read(request.query, request.now.astimezone(policy.zone))
        asking = priors.resolve(asked, catalog.speakers, request.now, policy.zone)
        matches = matching.match(asked, catalog)
        echoed = echoes.find(asked, passages.digest(request.query), catalog, matches)
        if len(echoed):
            allowed = allowed & ~echoes.repeats(echoed, catalog)
        if not allowed.any():
            return None
        n = max(policy.candidates, request.k + len(request.exclude) + len(request.visible))
        try:
            embedding, scale = self._embedder.embed_query(asked.text), calibrate(self._embedder)
            rows, cosines = self._vectors.nearest(state, catalog, allowed, embedding.vector, 2 * n)
        except EmbedderUnavailable:
            embedding, scale, rows, cosines = None, Scale(), np.zeros(0, np.int64), np.zeros(0)
        nearest = pool.Nearest(rows, scale.closeness(cosines))
        rough = pool.rough_scores(asking, catalog, matches, nearest, allowed)
        rows = pool.choose(asking, catalog, rough, allowed, n, policy)
        if not len(rows):
            return None
        words = None
        if embedding is None:
            encodings = pool.Encodings(
                np.zeros((len(rows), 1)), [None] * len(rows), np.zeros(len(rows), np.bool_)
            )
            cosines = np.zeros(len(rows))
        else:
            encodings = self._vectors.encodings(
                state, catalog.facts.id[rows], len(embedding.vector)
            )
            cosines = encodings.vectors @ embedding.vector
            if embedding.tokens is not None and embedding.spans is not None:
                words = tokens.word_vectors(matches.words, embedding.tokens, embedding.spans)
        found = pool.gather(
            catalog, rows, matches, cosines, scale.closeness(cosines), encodings, words
        )
        if policy.relevance == "cosine" and embedding is not None:
            relevance = np.log(np.maximum(np.nan_to_num(found.cosine), 1e-6))
            names, parts = ("meaning",), np.ones((1, len(found)))
            relevant = 1 - found.cosine <= policy.max_distance
        else:
            names, parts = (
                signals.NAMES,
                signals.table(asking, found) * signals.weights(found, policy)[:, None],
            )
            relevance = parts.sum(axis=0)
            relevance -= relevance.max()
            parts = np.maximum(parts, 0)
            relevant = silence.relevant(found, relevance, catalog.size, policy)
        if not request.cut or request.only_quotes:
            relevant = np.ones(len(found), np.bool_)
        relevant &= ~np.isin(found.facts.entry, catalog.facts.entry[echoed])
        seen = np.isin(found.facts.entry, list(request.exclude)) | np.isin(
            found.facts.digest, np.array([passages.digest(t) for t in request.visible], np.int64)
        )
        return places.Ranked(found, relevance, names, parts, relevant, seen)
