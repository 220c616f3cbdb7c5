"""How relevant each entry of a pool is, in either of the two ways that a Policy can ask for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from memkit.policy import Policy
from memkit.ranking import newer, signals, silence
from memkit.ranking.arrays import Floats, Mask
from memkit.ranking.pool import Pool
from memkit.ranking.priors import Asking

_NEAR_TIE = 2.0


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
    scores = parts.sum(axis=0)
    lift = newer.lift(asking.question, pool, scores, bears, policy.newer_lead)
    scores += lift
    gaps = scores.max(where=eligible, initial=scores.min()) - scores
    # A hit owes nothing to what counts against it, nor to what every entry gets alike.
    shares = np.maximum(parts, 0)
    shares = np.vstack([shares - shares.min(axis=1, keepdims=True), lift])
    return Relevance(_sharp(np.maximum(gaps, 0)), bears, (*signals.NAMES, "newer"), shares)


def by_cosine(pool: Pool, eligible: Mask, policy: Policy) -> Relevance:
    """`Policy.classic()`: the cosine itself, cut at a fixed distance."""
    log = np.log(np.fmax(pool.cosine, 1e-6))
    bears = (1 - pool.cosine <= policy.max_distance) & eligible
    return Relevance(log, bears, ("meaning",), np.ones((1, len(pool))))


def _sharp(gaps: Floats) -> Floats:
    """Flat near the best and steep further off, so that weight decides near-ties and no more."""
    return -2 * gaps**2 / (gaps + _NEAR_TIE)
