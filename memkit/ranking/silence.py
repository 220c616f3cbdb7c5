"""Deciding that nothing bears on a message, and which entries do not."""

import numpy as np

from memkit.policy import Policy
from memkit.ranking.arrays import Floats, Mask
from memkit.ranking.pool import Pool


def relevant(pool: Pool, scores: Floats, size: int, policy: Policy) -> Mask:
    """Which entries may be shown."""
    cover = pool.weights @ pool.held
    return ((pool.closeness > max(0.18, pool.closeness.max() / 2)) & ~np.isnan(pool.cosine)) | (
        cover > 0
    )
