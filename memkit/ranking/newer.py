"""The newer of two statements on one matter comes first."""

import numpy as np

from memkit.ranking import priors
from memkit.ranking.arrays import Floats, Mask, best
from memkit.ranking.pool import Pool
from memkit.ranking.question import Question
from memkit.ranking.traits import Trait

_LEADERS = 3
_LONGEST_STATEMENT = 20
"""In terms. A longer passage is about several things, so closeness to it proves little."""
_SAME, _RESTATED, _RELATED = 0.995, 0.6, 0.28
"""The closeness of two passages that say the same, differ in a detail, or share a subject."""
_AS_CLOSE = 0.12
_HALF_AS_CLOSE = 0.45


def lift(question: Question, pool: Pool, scores: Floats, relevant: Mask, lead: float) -> Floats:
    """What to add to `scores` so that nothing among the best stands above what supersedes it.

    One that tells of a change ends `lead` above the older. Any other only draws level, so that
    weight still decides between two concepts.
    """
    lifted = scores.copy()
    if question.periods or not lead:
        return lifted - scores
    facts = pool.facts
    for old in best(np.where(relevant, scores, -np.inf), _LEADERS).tolist():
        newer = (facts.at > facts.at[old]) | (facts.at == facts.at[old]) & (
            facts.id > facts.id[old]
        )
        newer &= (facts.speaker == facts.speaker[old]) & (facts.assistant == facts.assistant[old])
        if not (relevant[old] and newer.any()):
            continue
        level, changed = _superseding(question, pool, old)
        lifted[newer & level] = np.maximum(lifted[newer & level], scores[old])
        changes = np.flatnonzero(newer & changed)
        changes = changes[np.argsort(facts.at[changes], kind="stable")]
        steps = lead * np.linspace(1, 2, len(changes))
        lifted[changes] = np.maximum(lifted[changes], scores[old] + steps)
    return lifted - scores


def _superseding(question: Question, pool: Pool, old: int) -> tuple[Mask, Mask]:
    """Which entries would take the place of `old` if newer: by restating it, and as a change."""
    facts, closeness = pool.facts, pool.closeness
    likeness = pool.calibrated(pool.vectors @ pool.vectors[old])
    level = (pool.keywords == pool.keywords[old]) & (np.abs(closeness - closeness[old]) < 1e-4)
    level |= likeness >= _SAME
    is_brief = (facts.length <= _LONGEST_STATEMENT) & (facts.siblings == 1)
    tells = is_brief & ~priors.has(facts, Trait.ONLY_ASKS) & ~facts.assistant
    if not (question.about_now and tells[old]):
        return level, np.zeros_like(level)
    holds_as_much = pool.held[pool.held[:, old]].all(axis=0)
    restated = (likeness >= _RESTATED) & (closeness >= closeness[old] - _AS_CLOSE) & holds_as_much
    related = (likeness >= _RELATED) & (closeness >= closeness[old] * _HALF_AS_CLOSE)
    spelled_alike = pool.held[pool.held[:, old] & pool.literal].all(axis=0)
    changed = related & spelled_alike & priors.has(facts, Trait.CHANGE) & question.asks
    return level | (tells & restated), tells & changed
