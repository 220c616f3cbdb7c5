"""From relevance to hits: weight, topic, and one place for a turn and what it taught."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import compress, filterfalse, islice

import numpy as np

from memkit.arrays import Floats, Ints, true_in
from memkit.entries import (
    Concept,
    Entry,
    Quote,
    Turn,
    has_expired,
    searchable_text,
)
from memkit.policy import Policy
from memkit.recall import news
from memkit.recall.learned import IS_LEARNED, fuller_turns, stand_ins
from memkit.recall.ranking.catalog import TURN, Facts
from memkit.recall.ranking.pool import Pool
from memkit.recall.ranking.relevance import Relevance
from memkit.recall.request import Request
from memkit.results import Hit, Hits, Why
from memkit.storage.ledger import Tx, changes
from memkit.storage.ledger.changes import Linked
from memkit.text.digests import text_number
from memkit.text.duplicates import holds_most_of

_NEGLIGIBLE = 1e-6
_LEADERS = 2
"""Of the hits for a question about the past or a named speaker, only these bring their newer."""
_BRIEF_TURN = 240
_NO_NEWS = news.News()


class About(Enum):
    """What a message is about, which decides how much it matters that things have changed."""

    NOW = auto()
    """The person as they are, or something to be done for them."""
    SOMEONE = auto()
    """A speaker whom it names."""
    THE_PAST = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Ranked:
    """A pool, its relevance, and the places in it that may be shown."""

    pool: Pool
    relevance: Relevance
    places: Ints
    about: About
    nearby: Ints
    """The places of the concepts and quotes that may take a `learned_place`, nearest first."""
    sequels: list[int]
    """The places of what was said later on the same matters."""


def fill(tx: Tx, space: str, ranked: Ranked, request: Request) -> Hits:
    """The best `request.k` entries, each read back from the ledger."""
    facts, policy = ranked.pool.facts, tx.policy
    ids: list[int] = facts.entry.tolist()
    places = ranked.places
    if len(ranked.nearby) or ranked.sequels:
        places = np.concatenate([places, ranked.nearby, np.array(ranked.sequels, np.int64)])
    learned = {ids[p]: p for p in places[IS_LEARNED[facts.type[places]]].tolist()}
    scores = ranked.relevance.log.astype(np.float64)
    order, seen = _ordered(ranked, scores), {*true_in(request.has_seen(facts)).tolist()}
    # Weights seldom change which turns are chosen, so those are read in the same statement.
    # What is learned may make way for its turn, or the other way round, and so for one more.
    chosen = _unseen(order, {}, seen, facts, request, policy, more=min(len(learned), request.k))
    likely = {*learned, *[ids[place] for place in (*chosen, *ranked.sequels)]}
    read = changes.linked(tx, likely, watch=request.watch)
    topic, boosts = request.topic, {}
    if learned or ranked.sequels:
        entries = {id: read[id].entry for id in learned if id in read}
        topic = _vote([entries.get(ids[p]) for p in order[: policy.topic_voters]], policy) or topic
        boosts = {id: _boosts(entry, topic, policy) for id, entry in entries.items()}
        if boosts:
            scores[[learned[id] for id in boosts]] += [sum(one.values()) for one in boosts.values()]
            order = _ordered(ranked, scores)
        over = {learned[id] for id, entry in entries.items() if has_expired(entry, tx.now)}
        order = [place for place in order if ranked.about is About.THE_PAST or place not in over]
        links = [(id, turn) for id in entries for turn in read[id].sources]
        if fuller := fuller_turns(facts, order, learned, links) if links else None:
            order = [*dict.fromkeys(fuller.get(place, place) for place in order)]
        chosen = _unseen(_one_each(order, ids, links), entries, seen, facts, request, policy)
        nearby = [place for place in ranked.nearby.tolist() if place not in over]
        later = [place for place in ranked.sequels if place not in over]
        if promoted := stand_ins([*nearby[: request.learned_places], *later], chosen, ids, links):
            order = [*dict.fromkeys([*chosen[: policy.bodies], *promoted, *chosen])]
            chosen = _unseen(_one_each(order, ids, links), entries, seen, facts, request, policy)
            scores[chosen] = np.sort(scores[chosen])[::-1]
        read |= changes.linked(tx, {ids[place] for place in chosen} - read.keys())
    hits = _hits(tx, space, ranked, chosen, read, scores, boosts)
    return Hits(_brought_up_to_date(tx, hits, read, request, ranked.about), topic)


def newest(tx: Tx, space: str, facts: Facts, request: Request) -> Hits:
    """The newest `request.k` of the entries that these passages belong to."""
    facts = facts[np.flatnonzero((facts.ordinal == 0) & ~request.has_seen(facts))]
    ids = facts.entry[np.lexsort((facts.entry, facts.at))[::-1][: request.k]].tolist()
    read = changes.linked(tx, ids)
    entries = (read[id].entry for id in ids if id in read and not _is_gone(tx, read[id].entry))
    hits = [
        Hit(one, 1.0, None, Why(newer=1.0), one.text, space=space)
        for one in entries
        if request.filter.is_narrow or not has_expired(one, tx.now)
    ]
    return Hits(_brought_up_to_date(tx, hits, read, request, About.THE_PAST), request.topic)


def _brought_up_to_date(
    tx: Tx, hits: list[Hit], read: Mapping[int, Linked], request: Request, about: About
) -> list[Hit]:
    """Each hit after what changed it, so that no cut from the end leaves the older alone."""
    found = {hit.entry.id: hit for hit in hits}
    read = news.with_trail(tx, read, found)
    since = news.among(read, found, request.filter.scope, tx.now)
    if not since and not any(has_expired(hit.entry, tx.now) for hit in hits):
        return hits
    result: dict[int, Hit] = {}
    for rank, hit in enumerate(hits):
        entry, told = hit.entry, since.get(hit.entry.id, _NO_NEWS)
        is_over = any(holds_most_of(one.text, entry.text) for one in told.expired)
        if is_over and about is not About.THE_PAST:
            continue
        if told.replaced_by or told.expired or has_expired(entry, tx.now):
            expired = bool(told.expired) or has_expired(entry, tx.now)
            hit = replace(hit, replaced_by=told.replaced_by, expired=expired)
        if about is About.THE_PAST and not result:  # it is what was asked for
            result[entry.id] = hit
        followed = told.newer if about is About.NOW or rank < _LEADERS else []
        # What perhaps changed is seldom the part of a long turn that was found.
        if isinstance(entry, Turn) and len(entry.text) > _BRIEF_TURN:
            followed = [one for one in followed if one.id == told.replaced_by]
        for newer in filter(request.would_add, followed):
            own = found.get(newer.id) or Hit(newer, 0.0, None, Why(newer=1.0), newer.text)
            result.setdefault(newer.id, replace(own, score=hit.score, space=hit.space))
        result.setdefault(entry.id, hit)
    return _without_repeats(result, [read[id] for id in result if id not in found])[: request.k]


def _without_repeats(hits: dict[int, Hit], added: Sequence[Linked]) -> list[Hit]:
    """`hits`, less each turn that says no more than what was added from it."""
    for one in added:
        for turn_id in hits.keys() & one.sources:
            if holds_most_of(one.entry.text, hits[turn_id].entry.text):
                del hits[turn_id]
    return list(hits.values())


def _ordered(ranked: Ranked, scores: Floats) -> list[int]:
    """Best first, and the newer first of two equals."""
    facts, places = ranked.pool.facts, ranked.places
    keys = facts.entry[places], facts.at[places], scores[places]
    return list(places[np.lexsort(keys)[::-1]].tolist())


def _vote(voters: Sequence[Entry | None], policy: Policy) -> str | None:
    topics = [one.topic for one in voters if isinstance(one, Concept) and one.topic]
    commonest = Counter(topics).most_common(1) if topics else []
    return next((name for name, votes in commonest if votes >= policy.topic_quorum), None)


def _boosts(entry: Entry, topic: str | None, policy: Policy) -> dict[str, float]:
    """The logarithms of what an entry's relevance is multiplied by."""
    if not isinstance(entry, Concept):
        return {}
    boost = policy.topic_boost if topic and entry.topic == topic else 1.0
    return {"weight": math.log(entry.weight) / 2, "topic": math.log(max(boost, _NEGLIGIBLE))}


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


def _unseen(
    order: Iterable[int],
    learned: Mapping[int, Entry],
    seen: set[int],
    facts: Facts,
    request: Request,
    policy: Policy,
    more: int = 0,
) -> list[int]:
    """The first `request.k` places, and so many `more`, that tell the model something new.

    A concept of the session block does if that block has only its title and this one would give
    its body. The turn that it was copied from does not, and a turn of the recap always does.
    """
    opening, unseen = request.opening, filterfalse(seen.__contains__, order)
    if not opening.ids:
        return [*islice(unseen, request.k + more)]
    shown = {
        (facts.digest.item(place), facts.at.item(place))
        for id in opening.ids & learned.keys()
        if isinstance(id, int) and opening.holds(learned[id].text)
        for place in true_in(facts.entry == id).tolist()
    }
    chosen: list[int] = []
    for place in unseen:
        if len(chosen) == request.k + more:
            break
        id = facts.entry.item(place)
        if facts.type.item(place) == TURN:
            is_new = not shown or (facts.digest.item(place), facts.at.item(place)) not in shown
        elif id in opening.ids and isinstance(concept := learned.get(id), Concept):
            gets_a_body = len(chosen) < policy.bodies
            is_new = gets_a_body and not opening.holds(_passage(concept, facts, place))
        else:
            is_new = id not in opening.ids
        if is_new:
            chosen.append(place)
    return chosen


def _passage(entry: Entry, facts: Facts, place: int) -> str:
    return searchable_text(entry)[facts.start.item(place) : facts.end.item(place)]


def _is_gone(tx: Tx, entry: Entry) -> bool:
    """Whether it is retired, or is a turn that will go at the next round of `turn_days`."""
    if isinstance(entry, Turn):
        return bool((oldest := tx.policy.oldest_turn(tx.now)) and entry.at < oldest)
    return isinstance(entry, Concept | Quote) and entry.replaced_at is not None


def _hits(
    tx: Tx,
    space: str,
    ranked: Ranked,
    chosen: list[int],
    read: Mapping[int, Linked],
    scores: Floats,
    boosts: Mapping[int, Mapping[str, float]],
) -> list[Hit]:
    """A hit for each place, unless its entry was retired or rewritten during this recall."""
    facts, names, places = ranked.pool.facts, ranked.relevance.names, np.array(chosen, np.int64)
    parts = ranked.relevance.parts.T[places]
    parts[parts <= _NEGLIGIBLE] = 0
    wholes = np.add.reduce(parts, axis=1)
    columns = facts.entry, facts.digest, facts.start, facts.end, ranked.pool.cosine, scores
    hits = []
    for id, digest, start, end, cosine, score, whole, shares in zip(
        *[column[places].tolist() for column in columns],
        wholes.tolist(),
        (parts / np.maximum(wholes, _NEGLIGIBLE)[:, None]).tolist(),
        strict=True,
    ):
        if id not in read or _is_gone(tx, entry := read[id].entry):
            continue
        if entry.type in ("concept", "document") and text_number(entry.text) != digest:
            continue
        why = Why(compress(zip(names, shares, strict=True), shares))
        if id in boosts:
            more = {name: part for name, part in boosts[id].items() if part > _NEGLIGIBLE}
            total = whole + sum(more.values())
            why = Why({name: share * whole / total for name, share in why.items()})
            why |= {name: part / total for name, part in more.items()}
        distance = None if math.isnan(cosine) else max(0.0, 1 - cosine)
        passage = searchable_text(entry)[start:end]
        hits.append(Hit(entry, math.exp(score), distance, why, passage, space=space))
    return hits
