"""The newer of two statements on one matter comes first."""

import numpy as np

from memkit.arrays import Floats, Mask, best, true_in
from memkit.recall.ranking import priors
from memkit.recall.ranking.catalog import Facts
from memkit.recall.ranking.pool import Pool
from memkit.recall.ranking.question import Question, Tense
from memkit.text.features import Feature

LEADERS = 3
_RIVALS = 6
"""Only so many of the entries closest to the question can supersede one of the leaders."""
_LONGEST = {Tense.PAST: 0, Tense.PRESENT: 7, Tense.NOW: 20}
"""In terms. A longer passage is about several things, and a newer one may change any of them."""
_SAME, _RESTATED, _REWORDED, _RELATED = 0.995, 0.7, 0.5, 0.28
"""The closeness of passages that say the same, differ in a detail or in wording too, or only share
a subject."""
_VALUES = int(Feature.NAME | Feature.NUMBER | Feature.DATE)
_AS_CLOSE, _HALF_AS_CLOSE = 0.8, 0.5


def lift(question: Question, pool: Pool, scores: Floats, relevant: Mask, lead: float) -> Floats:
    """What to add to `scores` so that nothing among the best stands above what supersedes it.

    One that tells of a change ends `lead` above the older. Any other only draws level, so that
    weight still decides between two concepts.
    """
    if question.periods or not lead:
        return np.zeros(len(pool))
    facts, lifted = pool.facts, scores.copy()
    statements = _statements(question, pool)
    for old in leaders(scores, relevant):
        may_change = old in statements and facts.length.item(old) <= _LONGEST[question.tense]
        rivals = {*true_in(pool.keywords == pool.keywords[old]).tolist()}
        rivals = rivals.union(statements) if may_change else rivals
        later = [one for one in rivals - {old} if relevant[one] and _follows(facts, one, old)]
        if not later:
            continue
        newer, tells = np.zeros((2, len(pool)), np.bool_)
        newer[later] = tells[statements] = True
        likeness = pool.calibrated(pool.vectors @ pool.vectors[old])
        level = _as_good(pool, old, likeness)
        if may_change:
            level |= tells & _restates(pool, old, likeness)
            if len(changes := true_in(newer & tells & _changes(pool, old, likeness))):
                order = np.lexsort((facts.id, facts.at)).argsort()
                steps = lead * (1 + order[changes] / len(pool))
                lifted[changes] = np.maximum(lifted[changes], scores[old] + steps)
        np.maximum(lifted, scores[old], out=lifted, where=newer & level)
    return lifted - scores


def leaders(scores: Floats, relevant: Mask) -> list[int]:
    """The places of the few best of the relevant entries."""
    places = true_in(relevant)
    return list(places[best(scores[places], LEADERS)].tolist())


def _follows(facts: Facts, new: int, old: int) -> bool:
    """Whether the same speaker said it later."""
    return (
        (facts.at.item(new), facts.id.item(new)) > (facts.at.item(old), facts.id.item(old))
        and facts.speaker.item(new) == facts.speaker.item(old)
        and facts.assistant.item(new) == facts.assistant.item(old)
    )


def _statements(question: Question, pool: Pool) -> list[int]:
    """The person's short statements that come closest to the question."""
    facts = pool.facts
    if question.tense is Tense.PAST or not question.asks:
        return []
    tells = ~(facts.assistant | priors.has(facts, Feature.ONLY_ASKS)) & (facts.siblings == 1)
    close = best(pool.closeness * tells, _RIVALS).tolist()
    return [one for one in close if tells[one] and facts.length.item(one) <= _LONGEST[Tense.NOW]]


def _as_good(pool: Pool, old: int, likeness: Floats) -> Mask:
    """What matches exactly as well, and differs at most in the turns around it."""
    as_close = np.abs(pool.closeness - pool.closeness[old]) < 1e-4
    as_apt = pool.facts.features == pool.facts.features[old]
    as_good = (likeness >= _SAME) | as_close & as_apt & (pool.keywords > 0)
    return np.asarray(as_good & (pool.keywords == pool.keywords[old]))


def _restates(pool: Pool, old: int, likeness: Floats) -> Mask:
    """As in "My favourite colour is green", after "My favourite colour is blue"."""
    holds_as_much = pool.held[pool.held[:, old]].all(axis=0)
    as_close = pool.closeness >= pool.closeness[old] * _AS_CLOSE
    kinds = pool.facts.features[old] & _VALUES
    same_kind = priors.has(pool.facts, kinds) & pool.held[pool.held[:, old]].any(axis=0)
    reworded = same_kind & _same_subject(pool, old) & (likeness >= _REWORDED)
    return np.asarray(as_close & ((likeness >= _RESTATED) & holds_as_much | reworded))


def _changes(pool: Pool, old: int, likeness: Floats) -> Mask:
    """As in "I've moved to Oslo", after "I live in Lyon"."""
    related = (likeness >= _RELATED) & (pool.closeness >= pool.closeness[old] * _HALF_AS_CLOSE)
    if kinds := pool.facts.features[old] & _VALUES:
        related &= priors.has(pool.facts, kinds)
    return np.asarray(related & _same_subject(pool, old) & priors.has(pool.facts, Feature.CHANGE))


def _same_subject(pool: Pool, old: int) -> Mask:
    """What is not about another code, nor about a sister where the older is about the speaker."""
    same_codes = pool.held[pool.held[:, old] & pool.literal].all(axis=0)
    of_another = priors.has(pool.facts, Feature.OF_ANOTHER)
    return np.asarray(same_codes & (of_another <= of_another[old]))
