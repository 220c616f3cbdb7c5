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
from memkit.ranking.arrays import Floats, Ints, Mask
from memkit.ranking.pool import Pool
from memkit.recall.request import Request
from memkit.results import Hit, Hits, Why

_LEARNED = np.array([name in ("concept", "quote") for name in ENTRY_TYPES])


@dataclass(frozen=True, slots=True, eq=False)
class Ranked:
    """A pool with each entry's relevance, as a logarithm, and what that is made of."""

    pool: Pool
    relevance: Floats
    names: Sequence[str]
    parts: Floats
    """A row for each name, never below zero."""
    relevant: Mask
    seen: Mask
    """What the model is shown anyway. It takes its place, and then is left out."""


def fill(read: Reader, ranked: Ranked, request: Request) -> Hits:
    """The best `request.k` entries, each read back from the ledger."""
    facts, policy = ranked.pool.facts, read.policy
    places = np.flatnonzero(ranked.relevant)
    learned = facts.entry[places[_LEARNED[facts.type[places]]]].tolist()
    entries = read.by_ids(learned)
    ids = facts.entry.tolist()
    topic = _vote([entries.get(ids[p]) for p in _ordered(places, ranked.relevance, ranked)], policy)
    topic = topic or request.topic

    boosts = {id: _boosts(entry, topic, policy) for id, entry in entries.items()}
    scores = ranked.relevance.copy()
    for place in places.tolist() if boosts else ():
        scores[place] += sum(boosts.get(ids[place], {}).values())
    order = _ordered(places, scores, ranked)
    alone = _one_each(order, ids, search.learned_from(read.tx, learned))
    chosen = [place for place in alone if not ranked.seen[place]][: request.k]

    entries |= read.by_ids([ids[place] for place in chosen if ids[place] not in entries])
    hits = (
        _hit(entry, ranked, place, scores[place], boosts.get(entry.id, {}))
        for place in chosen
        if (entry := entries.get(ids[place])) and not _is_retired(entry)
    )
    return Hits(hits, topic)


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
    pool = ranked.pool
    parts = {**dict(zip(ranked.names, ranked.parts[:, place].tolist(), strict=True)), **boosts}
    parts = {name: part for name, part in parts.items() if abs(part) > 1e-6} or {"meaning": 1.0}
    whole = sum(map(abs, parts.values()))
    cosine = float(pool.cosine[place])
    return Hit(
        entry,
        score=math.exp(score),
        distance=None if math.isnan(cosine) else max(0.0, 1 - cosine),
        why=Why({name: part / whole for name, part in parts.items()}),
        passage=searchable_text(entry)[pool.facts.start[place] : pool.facts.end[place]],
    )
