"""How relevant each entry of a pool is, in either of the two ways that a Policy can ask for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from memkit.arrays import Floats, Mask, any_of, best, true_in
from memkit.policy import Policy
from memkit.recall.ranking import newer, outcomes, signals, silence
from memkit.recall.ranking.catalog import TURN
from memkit.recall.ranking.pool import Pool
from memkit.recall.ranking.priors import Asking

_KNEE, _STEEPNESS = 2.7, 3.0
"""Wording alone parts two equally apt entries by up to 1, which one `reinforce` then outweighs.
From 2.3 on, no weight does."""
_DECIMALS = 5
"""Two scores that differ only beyond this are a tie, which the newer wins."""
_COMPARED, _ALIKE, _REPEATED = 80, 0.5, 4.0
_SLIGHT = 1e-3
_OWN_MATCHES = [
    (signals.NAMES.index(borrowed), signals.NAMES.index(own))
    for borrowed, own in (("thread", "words"), ("session", "meaning"))
]


@dataclass(frozen=True, slots=True, eq=False)
class Relevance:
    """A pool's relevance, as logarithms, and what it is made of."""

    log: Floats
    bears: Mask
    """Which entries bear on the question at all."""
    names: Sequence[str]
    parts: Floats
    """A row for each name."""


def by_signals(asking: Asking, pool: Pool, eligible: Mask, size: int, policy: Policy) -> Relevance:
    """The default: a sum of signals, made sharp."""
    bears = silence.relevant(asking, pool, eligible, size, policy)
    parts = signals.table(asking, pool) * signals.weights(pool, policy)[:, None]
    scores = np.add.reduce(parts)
    lift = newer.lift(asking.question, pool, scores, bears, policy.newer_lead)
    scores += lift
    if asking.question.wants_many:
        scores -= _repetition(pool, scores, bears)
    outcome, is_outcome = outcomes.lift(asking.question, pool, scores, bears)
    scores += outcome
    bears |= is_outcome & eligible
    highest = max(scores[eligible].tolist(), default=-math.inf)
    gaps = np.maximum(highest - scores, 0).round(_DECIMALS)
    shares = np.concatenate([_credit(parts, pool), lift[None], outcome[None]])
    return Relevance(_sharp(gaps), bears, (*signals.NAMES, "newer", "outcome"), shares)


def by_cosine(pool: Pool, eligible: Mask, policy: Policy) -> Relevance:
    """`Policy.classic()`: the cosine itself, cut at a fixed distance."""
    log = np.log(np.fmax(pool.cosine.round(_DECIMALS), 1e-6))
    bears = (1 - pool.cosine <= policy.max_distance) & eligible
    return Relevance(log, bears, ("meaning",), np.ones((1, len(pool))))


def _repetition(pool: Pool, scores: Floats, relevant: Mask) -> Floats:
    """What each entry loses for being like a better one, so that a list holds different things."""
    order = true_in(relevant)[best(scores[relevant], _COMPARED)]
    vectors, lost = pool.vectors[order], np.zeros(len(pool))
    # Unlike a matrix product, this wakes no threads of BLAS to spin on the model's cores.
    cosines = np.tril(np.vecdot(vectors[:, None], vectors), -1).max(axis=1, initial=0)
    lost[order] = _REPEATED * np.maximum(pool.calibrated(cosines) - _ALIKE, 0)
    return lost


def _credit(parts: Floats, pool: Pool) -> Floats:
    """What each signal gives an entry beyond what it gives them all.

    An entry that is above none, such as the only one, is explained by its plain matches.
    """
    credit = np.maximum(parts, 0)
    credit -= np.minimum.reduce(credit, axis=1, keepdims=True)
    # Only a turn has others around it. For the rest, these signals repeat their own match.
    is_alone = pool.facts.type != TURN
    for borrowed, own in _OWN_MATCHES if any_of(is_alone) else ():
        moved = credit[borrowed] * is_alone
        credit[own] += moved
        credit[borrowed] -= moved
    if any_of(unexplained := np.maximum.reduce(credit) < _SLIGHT):
        for name, match in (("meaning", pool.closeness), ("keywords", pool.keywords)):
            credit[signals.NAMES.index(name), unexplained] = match[unexplained].clip(_SLIGHT)
    return credit


def _sharp(gaps: Floats) -> Floats:
    """Flat near the best and steep further off, so that weight decides near-ties and no more."""
    cubes = gaps * gaps * gaps
    return -_STEEPNESS * gaps * cubes / (cubes + _KNEE**3)
