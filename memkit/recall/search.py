"""One recall, step by step. The steps that only compute are in `ranking`."""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import accumulate, islice, pairwise

import numpy as np

from memkit import tracing
from memkit.arrays import Ints, Mask, any_of, places_in, true_in
from memkit.background import forking
from memkit.recall import catalogs, conversation, hits, learned, recaps
from memkit.recall.ranking import candidates, echoes, matching, pool, priors, question, relevance
from memkit.recall.ranking.catalog import NOWHERE, Catalog
from memkit.recall.request import Request
from memkit.recall.vectors import Vectors
from memkit.results import Hit, Hits
from memkit.storage.filter import Filter
from memkit.storage.ledger import SpaceState
from memkit.storage.view import View
from memkit.text import smalltalk
from memkit.text.digests import text_number
from memkit.text.recaps import asks_for_one


@dataclass(frozen=True, slots=True, eq=False)
class _Space:
    """One of the spaces that are searched, and which of its passages pass the filter."""

    view: View
    state: SpaceState
    request: Request
    catalog: Catalog
    allowed: Mask


def search(view: View, states: Mapping[str, SpaceState], request: Request) -> Hits:
    """The entries that bear most on the request, best first. It changes nothing.

    `states` is what `view.catch_up()` gave: passages past them are not searched.
    """
    with tracing.span("recall", space=view.space, scope=view.scope, k=request.k) as span:
        found = _search(view, states, request)
        if span:
            ids, scores = [str(hit.entry.ref) for hit in found], [hit.score for hit in found]
            span.note(session=request.session, count=len(found), ids=ids, scores=scores)
            span.note_text("query", lambda: view.redact(request.query))
            span.note_text("texts", lambda: [hit.passage or hit.entry.text for hit in found])
        return found


def _search(view: View, states: Mapping[str, SpaceState], request: Request) -> Hits:
    if request.cuts and asks_for_one(request.query) and request.filter == Filter(scope=view.scope):
        with view.reading() as tx:
            last_time = recaps.latest(tx, view.scope, request.session)[: request.k]
        if last_time:
            return Hits((replace(hit, space=view.space) for hit in last_time), request.topic)
    is_blank, by_signals = not request.query.strip(), view.policy.relevance == "signals"
    is_idle = (
        request.cuts and by_signals and not is_blank and smalltalk.is_pleasantry(request.query)
    )
    lists = request.only_quotes or request.filter.is_narrow
    if is_idle or not states or (is_blank and not lists):
        return Hits(topic=request.topic)
    with forking.postponed():
        spaces = [
            _open(one, states[one.space], request) for one in view.spaces if one.space in states
        ]
        ranked = dict.fromkeys(spaces) if is_blank else _rank(spaces, request)
    found = {space.view.space: _hits(space, among) for space, among in ranked.items()}
    if list(found) == [view.space]:
        return found[view.space]
    merged = heapq.merge(*found.values(), key=_newest_first if is_blank else _best_first)
    topic = found[view.space].topic if view.space in found else request.topic
    return Hits(islice(merged, request.k), topic)


def _open(view: View, state: SpaceState, request: Request) -> _Space:
    catalog = catalogs.current(view.store.ledger, view.store.serving.cache, state)
    request = request.of_shared(view.space) if view.is_shared else request
    allowed = request.within(catalog).copy()
    if request.among is not None:
        allowed &= np.isin(catalog.facts.entry, request.among[view.space])
    return _Space(view, state, request, catalog, allowed)


def _rank(spaces: Sequence[_Space], request: Request) -> Mapping[_Space, hits.Ranked | None]:
    """The candidates of all the spaces in one ranking, by space. Empty if none is to be shown."""
    first = spaces[0]
    store, policy = first.view.store, first.view.policy
    lead_up = conversation.lead_up(
        store.ledger, first.state, first.catalog, first.allowed, first.request
    )
    first.allowed[lead_up.rows] = False
    if not any(any_of(space.allowed) for space in spaces):
        return {}
    now = store.now().astimezone(policy.zone)
    asked = question.read(request.query, now, lead_up.texts)
    speakers = frozenset().union(*(space.catalog.speakers for space in spaces))
    asking = priors.resolve(asked, speakers, now)
    about = _about(asking, request, now.date())
    matches = matching.match(asked, [space.catalog for space in spaces])
    echoed = {}
    for space, matched in zip(spaces, matches, strict=True):
        if len(rows := echoes.find(asked, text_number(request.query), space.catalog, matched)):
            space.allowed[echoes.noise(asked, rows, space.catalog)] = False
            echoed[space] = space.catalog.facts.id[rows]
    vectors, query = Vectors(store, store.serving), None
    if embedded := vectors.serving.encoder.question(asked.text, again=request.again):
        (embedding, scale), name = embedded, vectors.serving.encoder.embedder.name
        if request.cuts and smalltalk.means_a_pleasantry(asked.text, embedding.vector, name):
            return {}
        query = pool.Query(embedding, scale.closeness)

    pools = {}
    for space, matched in zip(spaces, matches, strict=True):
        wanted = space.request.wanted(policy, len(spaces))
        if found := _pool(space, vectors, asking, matched, query, wanted):
            pools[space] = found
    if not pools:
        return {}

    whole = pool.joined(list(pools.values()))
    edges = pairwise([0, *accumulate(map(len, pools.values()))])
    parts = {space: slice(*ends) for space, ends in zip(pools, edges, strict=True)}
    eligible = np.ones(len(whole), np.bool_)
    for space in echoed.keys() & pools:
        eligible[parts[space]] = places_in(echoed[space], pools[space].facts.id) == NOWHERE
    if policy.relevance == "cosine" and not np.isnan(whole.cosine).all():
        judged = relevance.by_cosine(whole, eligible, policy)
    else:
        searched = sum(int(np.count_nonzero(space.allowed)) for space in spaces)
        judged = relevance.by_signals(asking, whole, eligible, searched, policy)
    shown = judged.bears if request.cuts else eligible
    ranked = {}
    for space, part in parts.items():
        places = true_in(shown[part]) + part.start
        nearby: Ints = places[:0]
        later = []
        if request.learned_places and about is hits.About.NOW and not asked.only_dates:
            own = np.zeros(len(whole), np.bool_)
            own[part] = eligible[part]
            unshown = learned.unshown(whole.facts, own, space.request)
            nearby = learned.nearby(whole, unshown, asked, any_of(shown), policy)
            later = learned.sequels(whole, own, policy)
        if len(places) or len(nearby):
            ranked[space] = hits.Ranked(whole, judged, places, about, nearby, later)
    return ranked


def _about(asking: priors.Asking, request: Request, today: date) -> hits.About:
    if request.filter.since or request.filter.until or asking.question.is_of_the_past(today):
        return hits.About.THE_PAST
    return hits.About.SOMEONE if asking.speakers else hits.About.NOW


def _pool(
    space: _Space,
    vectors: Vectors,
    asking: priors.Asking,
    matches: matching.Matches,
    query: pool.Query | None,
    n: int,
) -> pool.Pool | None:
    catalog, allowed, request, nearest = space.catalog, space.allowed, space.request, None
    if query and any_of(allowed):
        most = 2 * n + request.spare
        rows, cosines = vectors.nearest(space.state, catalog, allowed, query.embedding.vector, most)
        nearest = candidates.Nearest(rows, query.calibrated(cosines))
    quota = candidates.Quota(n, request.spare, request.has_seen)
    rows = candidates.choose(asking, catalog, matches, nearest, allowed, quota, space.view.policy)
    most = 2 * request.learned_places  # some may have expired
    if query and most and any_of(among := learned.unshown(catalog.facts, allowed, request)):
        near, _ = vectors.nearest(space.state, catalog, among, query.embedding.vector, most)
        rows = np.array(sorted({*rows.tolist(), *near.tolist()}), np.int64)
    if not len(rows):
        return None
    if query is None:
        return pool.by_keywords(catalog, rows, matches)
    encodings = vectors.encodings(space.state, catalog.facts.id[rows], len(query.embedding.vector))
    return pool.gather(catalog, rows, matches, query, encodings)


def _hits(space: _Space, ranked: hits.Ranked | None) -> Hits:
    """A space's best hits or, with no ranking, its newest entries."""
    with space.view.reading(space.state) as tx:
        if ranked:
            return hits.fill(tx, space.view.space, ranked, space.request)
        passing = space.catalog.facts[true_in(space.allowed)]
        return hits.newest(tx, space.view.space, passing, space.request)


def _best_first(hit: Hit) -> float:
    return -hit.score


def _newest_first(hit: Hit) -> float:
    return -hit.entry.created_at.timestamp()
