"""Deciding that nothing bears on a message, and which entries do not.

Scores only compare entries with each other, so these rules use what means the same in every
recall: closeness, which is calibrated, and the share of the question's terms that an entry holds.
"""

import math

import numpy as np

from memkit.arrays import Mask, any_of
from memkit.policy import Policy
from memkit.recall.ranking import priors
from memkit.recall.ranking.catalog import NOWHERE, TURN
from memkit.recall.ranking.pool import Pool
from memkit.recall.ranking.question import Question
from memkit.text.features import Feature

_TINY, _LARGE = math.log(8), math.log(400)
"""In passages. The more there are, the closer the closest comes to any message by chance."""
_WHEN_TOLD = 0.3
"""Someone who asks "what did I say…" is seldom wrong that they said it."""
_WHEN_OF_ONESELF, _WHEN_IMPERSONAL = 0.4, 0.75
_COVER_WORTH = 0.2
_LEAST_COVER, _TELLING_COVER = 0.2, 0.7
_OF_THE_BEST = 0.55
_ALWAYS_CLOSE = 0.3
_ASKING = Feature.ASKS | Feature.ONLY_ASKS
_NEARLY = 0.5
"""The pull of a date on what was said the day before it, or up to two days after."""


def relevant(asking: priors.Asking, pool: Pool, eligible: Mask, size: int, policy: Policy) -> Mask:
    """Which of the `eligible` entries bear on the question, when `size` passages were searched."""
    question, doubt = asking.question, _doubt(asking, size)
    cover = pool.weights @ (pool.held & eligible)
    unread, has_terms = np.isnan(pool.cosine), cover > 0
    # "OK" is a little like everything, and bears on nothing.
    says_something = ~priors.has(pool.facts, Feature.PLEASANTRY)
    counts = (says_something | (pool.facts.type != TURN) | has_terms) & eligible
    closeness = pool.closeness * (counts & ~unread)
    pointed_at = _pointed_at(asking, pool) & counts
    if question.periods and question.looks_back and any_of(pointed_at):
        # In "How did I spend last week?", nothing matches "spend", which so names no subject.
        is_sure = (closeness >= policy.silence_closeness) | (cover > _TELLING_COVER)
        if not any_of(is_sure):
            return np.asarray(pointed_at | eligible & (priors.speaks_of(asking, pool.facts) > 0))
    if question.only_dates and (question.looks_back or pointed_at.any()):
        nearly = counts & (priors.said_on(asking, pool.facts) > _NEARLY)
        return np.asarray(pointed_at if pointed_at.any() else nearly)

    bar = policy.least_closeness + doubt * (policy.silence_closeness - policy.least_closeness)
    closest, least_cover = closeness.item(closeness.argmax()), doubt * _TELLING_COVER
    if not (
        closest >= bar
        or any_of(closeness + _COVER_WORTH * cover >= bar)
        or any_of((cover > np.where(unread, 0, max(_LEAST_COVER, least_cover))) | pointed_at)
    ):
        return np.zeros(len(pool), np.bool_)

    # Each thing on a list is put in its own words, and may be far less close than the best.
    of_the_best = 0 if question.wants_many else _OF_THE_BEST * closest
    least = max(policy.least_closeness, min(_ALWAYS_CLOSE, of_the_best))
    kept = (closeness >= least) | has_terms | pointed_at
    return np.asarray(
        (kept | _answers(question, pool, kept | ~eligible, says_something)) & eligible
    )


def _doubt(asking: priors.Asking, size: int) -> float:
    """From 0 to 1, how much it takes to believe that anything bears on the question."""
    by_chance = min(1.0, max(0.0, (math.log(size) - _TINY) / (_LARGE - _TINY)))
    if asking.question.looks_back:
        return by_chance * _WHEN_TOLD
    if asking.question.of_oneself:
        return by_chance * _WHEN_OF_ONESELF
    if asking.question.impersonal and not asking.speakers:
        return max(by_chance, _WHEN_IMPERSONAL)
    return by_chance


def _pointed_at(asking: priors.Asking, pool: Pool) -> Mask:
    """What the question picks out by a rare code or word, or by the date that it asks about."""
    question, pointed_at = asking.question, pool.literal @ pool.held
    if not question.periods:
        return np.asarray(pointed_at)
    if question.looks_back or (question.only_dates and question.asks and not question.ahead):
        pointed_at |= priors.said_on(asking, pool.facts) == 1
    if question.only_dates and question.asks:
        pointed_at |= priors.speaks_of(asking, pool.facts) > 0
    return np.asarray(pointed_at)


def _answers(question: Question, pool: Pool, prompts: Mask, says_something: Mask) -> Mask:
    """The replies to `prompts`: "Yes, in May" is like nothing that anyone would ask.

    Where the assistant's words are wanted, so is its reply to what was only told. Where both
    sides' are, so is what the person then said to that.
    """
    follows = (pool.before != NOWHERE) & prompts[pool.before]
    replies = follows & priors.has(pool.facts, _ASKING)[pool.before]
    if question.recap or question.of_assistant > 0:
        replies |= follows & says_something & pool.facts.assistant
    if question.recap:
        replies |= (pool.before != NOWHERE) & replies[pool.before] & says_something
    return np.asarray(replies)
