"""Choosing the few passages that are worth a close look, from what is known of them all."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from memkit.arrays import Floats, Ints, Mask, any_of, best, true_in
from memkit.policy import Policy
from memkit.recall.ranking import newer, outcomes, priors
from memkit.recall.ranking.catalog import NOWHERE, Catalog, Facts
from memkit.recall.ranking.matching import Matches

_MEANING, _KEYWORDS = 10.0, 5.0
"""What bring closeness and BM25 to about the scale of the priors' weights."""
_IN_THE_RUNNING = 0.01
_SHORTLIST = 6
"""How many passages get their priors worked out, for each entry wanted."""
_REACH = 2
_PASSAGES_EACH = 2


@dataclass(frozen=True, slots=True, eq=False)
class Nearest:
    """The rows closest to the question, and their closeness."""

    rows: Ints
    closeness: Floats


@dataclass(frozen=True, slots=True)
class Quota:
    """`n` entries are wanted, beside up to `spare` that the model `has_seen`."""

    n: int
    spare: int
    has_seen: Callable[[Facts], Mask]


def choose(
    asking: priors.Asking,
    catalog: Catalog,
    matches: Matches,
    nearest: Nearest | None,
    allowed: Mask,
    quota: Quota,
    policy: Policy,
) -> Ints:
    """Ascending rows: the best passages of the likeliest entries and the turns around them."""
    if policy.relevance == "cosine" and nearest and len(nearest.rows):
        return np.sort(nearest.rows)
    most = quota.n + quota.spare
    rough = matches.score * np.float32(_KEYWORDS)
    if nearest and len(nearest.rows):
        lead = (nearest.closeness - nearest.closeness[nearest.closeness.argmin()]) * _MEANING
        rough[nearest.rows] += lead + _IN_THE_RUNNING
    elif catalog.size <= most:
        rough += _IN_THE_RUNNING
    rows = _shortlist(asking, catalog, rough, allowed, _SHORTLIST * quota.n + quota.spare, policy)
    facts, scores = catalog.facts[rows], rough[rows]
    for name, values in priors.of(asking, facts).items():
        scores = scores + max(getattr(policy.brief, name), getattr(policy.lengthy, name)) * values
    ranked = (rows - facts.ordinal)[best(scores, len(rows))]
    seeds = ranked[:most]
    if len({*seeds.tolist()}) < len(seeds):
        seeds = np.array([*dict.fromkeys(ranked.tolist())][:most], np.int64)
    if quota.spare:
        seeds = seeds[(~quota.has_seen(catalog.facts[seeds])).cumsum() <= quota.n]
    leaders = seeds[: newer.LEADERS].tolist() if asking.question.seeks_a_fix else []
    later = [row for leader in leaders for row in outcomes.following(leader, catalog.after)]
    firsts = np.array(sorted({*_around(seeds, catalog), *later}), np.int64)
    return _best_passages(firsts[allowed[firsts]], catalog, rough)


def _shortlist(
    asking: priors.Asking, catalog: Catalog, rough: Floats, allowed: Mask, n: int, policy: Policy
) -> Ints:
    """A date can pick out what shares nothing else with the question, so all rows are asked."""
    if asking.question.periods:
        rough = rough + policy.brief.said_on * priors.dated(asking, catalog.facts)
    rows = true_in((rough > 0) & allowed)
    return rows[best(rough[rows], n)]


def _around(seeds: Ints, catalog: Catalog) -> list[int]:
    """The seeds, and the turns around the better half of them."""
    found: list[int] = seeds.tolist()
    for links in (catalog.before, catalog.after):
        rows = seeds[: (len(seeds) + 1) // 2]
        for _ in range(_REACH):
            rows = links[rows]
            rows = rows[rows != NOWHERE]
            found += rows.tolist()
    return found


def _best_passages(firsts: Ints, catalog: Catalog, rough: Floats) -> Ints:
    counts = catalog.facts.siblings[firsts]
    if not any_of(counts > 1):
        return firsts
    owners = firsts.repeat(counts)
    ordinals = np.arange(len(owners)) - (counts.cumsum() - counts).repeat(counts)
    rows = owners + ordinals
    return np.sort(rows[np.lexsort((-rough[rows], owners))][ordinals < _PASSAGES_EACH])
