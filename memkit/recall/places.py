"""From relevance to hits: weight, topic, and one place for a turn and what it taught."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from memkit.entries import ENTRY_TYPES, Concept, Entry, Quote, searchable_text
from memkit.ledger import search
from memkit.ledger.entries import Reader
from memkit.policy import Policy
from memkit.ranking.arrays import Floats, Ints
from memkit.ranking.catalog import Facts
from memkit.ranking.pool import Pool
from memkit.ranking.relevance import Relevance
from memkit.recall.request import Request
from memkit.results import Hit, Hits, Why

_LEARNED = np.array([name in ("concept", "quote") for name in ENTRY_TYPES])


@dataclass(frozen=True, slots=True, eq=False)
class Ranked:
    """A pool, its relevance, and the places in it that may be shown."""

    pool: Pool
    relevance: Relevance
    places: Ints


def fill(read: Reader, ranked: Ranked, request: Request) -> Hits:
    """The best `request.k` entries, each read back from the ledger."""
    facts, policy = ranked.pool.facts, read.policy
    places = ranked.places
    learned = facts.entry[places[_LEARNED[facts.type[places]]]].tolist()
    entries = read.by_ids(learned)
    ids = facts.entry.tolist()
    topic = _vote(
        [entries.get(ids[p]) for p in _ordered(places, ranked.relevance.log, ranked)], policy
    )
    topic = topic or request.topic

    boosts = {id: _boosts(entry, topic, policy) for id, entry in entries.items()}
    scores = ranked.relevance.log.astype(np.float64)
    for place in places.tolist() if boosts else ():
        scores[place] += sum(boosts.get(ids[place], {}).values())
    order = _ordered(places, scores, ranked)
    alone = _one_each(order, ids, search.learned_from(read.tx, learned))
    seen = request.has_seen(facts)
    chosen = [place for place in alone if not seen[place]][: request.k]

    entries |= read.by_ids([ids[place] for place in chosen if ids[place] not in entries])
    hits = (
        _hit(entry, ranked, place, scores[place], boosts.get(entry.id, {}))
        for place in chosen
        if (entry := entries.get(ids[place])) and not _is_retired(entry)
    )
    return Hits(hits, topic)


def newest(read: Reader, facts: Facts, request: Request) -> Hits:
    """The newest `request.k` of the entries that these passages belong to."""
    facts = facts[np.flatnonzero((facts.ordinal == 0) & ~request.has_seen(facts))]
    ids = facts.entry[np.lexsort((facts.entry, facts.at))[::-1][: request.k]].tolist()
    found = read.by_ids(ids)
    entries = (found[id] for id in ids if id in found and not _is_retired(found[id]))
    return Hits((Hit(one, 1.0, None, Why(newer=1.0), one.text) for one in entries), request.topic)


def _ordered(places: Ints, scores: Floats, ranked: Ranked) -> list[int]:
    """Best first, and the newer first of two that differ only by rounding."""
    facts = ranked.pool.facts
    keys = facts.entry[places], facts.at[places], scores[places].round(4)
    return list(places[np.lexsort(keys)[::-1]].tolist())


def _vote(candidates: Sequence[Entry | None], policy: Policy) -> str | None:
    voters = candidates[: policy.topic_voters]
    votes = Counter(one.topic for one in voters if isinstance(one, Concept) and one.topic)
    return next((name for name, n in votes.most_common(1) if n >= policy.topic_quorum), None)


def _boosts(entry: Entry, topic: str | None, policy: Policy) -> dict[str, float]:
    if not isinstance(entry, Concept):
        return {}
    boost = policy.topic_boost if topic and entry.topic == topic else 1.0
    return {"weight": math.log(entry.weight) / 2, "topic": math.log(boost or 1e-9)}


def _one_each(
    order: Sequence[int], ids: Sequence[int], links: Sequence[tuple[int, int]]
) -> Iterator[int]:
    """`order`, less each entry that comes after its source or after something learned from it."""
    linked = defaultdict(list)
    for learned, turn in links:
        linked[learned].append(turn)
        linked[turn].append(learned)
    covered: set[int] = set()
    for place in order:
        if ids[place] not in covered:
            covered.update(linked.get(ids[place], ()))
            yield place


def _is_retired(entry: Entry) -> bool:
    """Retiring takes an entry out of the log, but it may have happened during this recall."""
    return isinstance(entry, Concept | Quote) and entry.replaced_at is not None


def _hit(
    entry: Entry, ranked: Ranked, place: int, score: float, boosts: Mapping[str, float]
) -> Hit:
    pool, relevance = ranked.pool, ranked.relevance
    named = zip(relevance.names, relevance.parts[:, place].tolist(), strict=True)
    parts = {name: part for name, part in (*named, *boosts.items()) if abs(part) > 1e-6}
    parts = parts or {"meaning": 1.0}
    whole = sum(map(abs, parts.values()))
    cosine = float(pool.cosine[place])
    return Hit(
        entry,
        score=math.exp(score),
        distance=None if math.isnan(cosine) else max(0.0, 1 - cosine),
        why=Why({name: part / whole for name, part in parts.items()}),
        passage=searchable_text(entry)[pool.facts.start[place] : pool.facts.end[place]],
    )
