"""Relevance: a weighted sum of small signals, one for each field of `Signals`."""

from dataclasses import fields

import numpy as np

from memkit.policy import Policy, Signals
from memkit.ranking import priors
from memkit.ranking.arrays import Floats
from memkit.ranking.catalog import NOWHERE
from memkit.ranking.pool import Pool
from memkit.ranking.traits import Trait

NAMES = tuple(signal.name for signal in fields(Signals))

_PRIOR_PLACES = 8


def standard(values: Floats, spread: float) -> Floats:
    mean = values.mean()
    squares = ((values - mean) ** 2).sum() + _PRIOR_PLACES * spread**2
    return (values - mean) / np.sqrt(squares / (len(values) + _PRIOR_PLACES))


def table(asking: priors.Asking, pool: Pool) -> Floats:
    """A row for each signal in `NAMES`, a column for each entry."""
    found = {prior.__name__: prior(asking, pool.facts) for prior in priors.PRIORS}
    found["meaning"] = meaning = standard(pool.closeness, 0.12)
    found["keywords"] = keywords = standard(pool.keywords, 0.15)
    found["words"] = words = standard(pool.weights @ pool.likeness, 0.08)
    found["exact"] = (pool.weights * pool.literal) @ pool.held
    own = (meaning + keywords + 2 * words) / 4
    asked = (pool.before != NOWHERE) & priors.has(pool.facts, Trait.ASKS)[pool.before]
    found["asked"] = np.maximum(own[pool.before], 0) * asked
    values = np.zeros((len(NAMES), len(pool)))
    for row, name in zip(values, NAMES, strict=True):
        row[:] = found[name]
    return values


def weights(pool: Pool, policy: Policy) -> Floats:
    return np.array([getattr(policy.brief, name) for name in NAMES])
