"""The pool: the few entries that are worth a close look, and how each matches the question."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from memkit.policy import Policy
from memkit.ranking import priors, tokens
from memkit.ranking.arrays import Floats, Ints, Mask, best, places_in, run_starts
from memkit.ranking.catalog import NOWHERE, Catalog, Facts
from memkit.ranking.matching import Matches

_SHORTLIST = 6
"""How many passages get their priors worked out, for each candidate wanted."""
_PASSAGES_EACH = 2
_ROUGH_MEANING, _ROUGH_KEYWORDS = 10.0, 5.0
_REACH = 2
# What stands in for a model's opinion of a passage that it has not read.
_UNRELATED, _SAME_WORD, _OTHER_WORD = 0.1, 0.55, 0.15


@dataclass(frozen=True, slots=True, eq=False)
class Nearest:
    """The rows closest to the question, and their closeness."""

    rows: Ints
    closeness: Floats


@dataclass(frozen=True, slots=True, eq=False)
class Encodings:
    """What the model made of some passages. A passage with no vector has zeros and no words."""

    vectors: Floats
    words: Sequence[bytes | None]
    present: Mask


@dataclass(frozen=True, slots=True, eq=False)
class Pool:
    """A place for each entry, in the order of the log. `facts` are those of its best passage."""

    facts: Facts
    before: Ints
    after: Ints
    """The place of the neighbouring turn, or `NOWHERE`."""
    opens: Mask
    """Whether it is among the first two turns of its session."""
    vectors: Floats
    cosine: Floats
    """NaN where there is no vector."""
    closeness: Floats
    keywords: Floats
    weights: Floats
    """For each term of the question, its share."""
    literal: Mask
    held: Mask
    likeness: Floats
    """These two have a row for each term: whether the entry holds it, and its closest word."""

    def __len__(self) -> int:
        return len(self.facts)


def rough_scores(
    asking: priors.Asking, catalog: Catalog, matches: Matches, nearest: Nearest, allowed: Mask
) -> Floats:
    """A first opinion of every row, from what costs nothing more to know."""
    rough = matches.score * _ROUGH_KEYWORDS
    if len(nearest.rows):
        rough[nearest.rows] += (nearest.closeness - nearest.closeness.min()) * _ROUGH_MEANING + 0.01
    if asking.question.periods:
        rough += (np.asarray(priors.said_on(asking, catalog.facts)) > 0.5) * 0.01
    return rough * allowed


def choose(
    asking: priors.Asking, catalog: Catalog, rough: Floats, allowed: Mask, n: int, policy: Policy
) -> Ints:
    """The rows to look at, ascending: the `n` likeliest entries and the turns around them."""
    rows = np.flatnonzero(rough)
    dated = rough[rows]
    if asking.question.periods:
        dated = dated + policy.brief.said_on * priors.said_on(asking, catalog.facts[rows])
    rows = rows[best(dated, _SHORTLIST * n)]
    facts, scores = catalog.facts[rows], rough[rows]
    for prior in priors.PRIORS:
        weight = max(getattr(signals, prior.__name__) for signals in (policy.brief, policy.lengthy))
        scores = scores + weight * prior(asking, facts)
    ranked = catalog.first_rows(rows[best(scores, len(rows))])
    seeds = np.array(list(dict.fromkeys(ranked.tolist()))[:n], np.int64)
    return _best_passages(_around(seeds, catalog, allowed), catalog, rough)


def _around(seeds: Ints, catalog: Catalog, allowed: Mask) -> Ints:
    found = [seeds]
    for links in (catalog.before, catalog.after):
        rows = seeds
        for _ in range(_REACH):
            rows = links[rows]
            rows = rows[rows != NOWHERE]
            found.append(rows)
    rows = np.unique(np.concatenate(found))
    return rows[allowed[rows]]


def _best_passages(firsts: Ints, catalog: Catalog, rough: Floats) -> Ints:
    counts = catalog.facts.siblings[firsts]
    if not len(firsts) or counts.max() == 1:
        return firsts
    owners = firsts.repeat(counts)
    ordinals = np.arange(len(owners)) - (counts.cumsum() - counts).repeat(counts)
    rows = owners + ordinals
    return np.sort(rows[np.lexsort((-rough[rows], owners))][ordinals < _PASSAGES_EACH])


def gather(
    catalog: Catalog,
    rows: Ints,
    matches: Matches,
    cosine: Floats,
    closeness: Floats,
    encodings: Encodings,
    asked: Floats | None,
) -> Pool:
    """Match `rows` closely. `asked` has a vector for each term, if the model gives them."""
    keywords, held = matches.score[rows], matches.held_by(rows)
    closeness = np.where(encodings.present, closeness, _UNRELATED + matches.cover[rows] / 2)
    likeness = _likeness(held, asked, encodings.words)
    starts = run_starts(catalog.facts.entry[rows])
    merit = 2 * closeness + keywords + 2 * matches.weights @ likeness
    chosen = np.lexsort((-merit, catalog.first_rows(rows)))[starts]
    firsts = catalog.first_rows(rows[starts])
    before = catalog.before[firsts]
    return Pool(
        facts=catalog.facts[rows[chosen]],
        before=places_in(firsts, before),
        after=places_in(firsts, catalog.after[firsts]),
        opens=(before == NOWHERE) | (catalog.before[before] == NOWHERE),
        vectors=encodings.vectors[chosen],
        cosine=np.where(encodings.present, cosine, np.nan)[chosen],
        closeness=np.maximum.reduceat(closeness, starts),
        keywords=np.maximum.reduceat(keywords, starts),
        weights=matches.weights,
        literal=matches.literal,
        held=np.logical_or.reduceat(held, starts, axis=1),
        likeness=likeness[:, chosen],
    )


def _likeness(held: Mask, asked: Floats | None, words: Sequence[bytes | None]) -> Floats:
    likeness = np.where(held, _SAME_WORD, _OTHER_WORD)
    read = [place for place, packed in enumerate(words) if packed]
    if asked is not None and read:
        likeness[:, read] = tokens.likeness(asked, [packed for packed in words if packed])
    return likeness
