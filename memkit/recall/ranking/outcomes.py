"""What came of a match: the reply, a tool's results and, some turns later, the fix that worked."""

from itertools import takewhile

import numpy as np

from memkit.arrays import Floats, Ints, Mask, any_of
from memkit.recall.ranking import newer, priors
from memkit.recall.ranking.catalog import NOWHERE
from memkit.recall.ranking.pool import Pool
from memkit.recall.ranking.question import Question
from memkit.text.features import Feature

_REACH = 16
"""How many turns after a problem its fix is looked for."""
_RIVAL = 2.0
"""A match further than this below the best is about something else."""
_SAME_TROUBLE, _SAME_MATTER = 0.4, 0.5
"""In closeness."""
_STEP = 0.01
_LEAST_ADVICE = 3
"""In terms. "Take your time" is not what worked."""


def following(start: int, after: Ints) -> list[int]:
    """`start` and the turns after it, as far as a fix is looked for."""
    run = [start]
    while len(run) <= _REACH and (step := after.item(run[-1])) != NOWHERE:
        run.append(step)
    return run


def lift(question: Question, pool: Pool, scores: Floats, relevant: Mask) -> tuple[Floats, Mask]:
    """What to add to `scores` so that outcomes follow the best matches, and which they are."""
    facts, lifted, is_outcome = pool.facts, scores.copy(), np.zeros(len(pool), np.bool_)
    leaders = newer.leaders(scores, relevant)
    has_tools = any_of(facts.tool)
    for leader in (one for one in leaders if scores[one] >= scores[leaders[0]] - _RIVAL):
        found = _results(pool, leader) if has_tools else []
        found += _fix(question, pool, following(leader, pool.after)) if question.seeks_a_fix else []
        if found:
            behind = scores[leader] - _STEP * np.arange(1, len(found) + 1)
            lifted[found], is_outcome[found] = np.maximum(lifted[found], behind), True
    if leaders and question.of_assistant > -1 and not question.wants_advice:
        top, reply = leaders[0], pool.after[leaders[0]]
        if reply != NOWHERE and facts.assistant[reply] and not facts.assistant[top]:
            lifted[reply] = max(lifted[reply], scores[leaders[-1]] - _STEP)
    return lifted - scores, is_outcome


def _results(pool: Pool, place: int) -> list[int]:
    """What tools gave between a request and its answer, seldom in the words of either."""
    facts = pool.facts
    links = pool.before if facts.assistant[place] else pool.after
    return list(takewhile(facts.tool.item, following(place, links)[1:]))


def _fix(question: Question, pool: Pool, run: list[int]) -> list[int]:
    """The last advice before the person says that it worked, and their saying so.

    If the run is plainly on the same matter, or the talk itself is asked about, their thanks will
    do. If the matter is plainly a problem, so will their last word, which tells how it was left.
    """
    facts = pool.facts
    theirs = [place for place in run[1:] if not facts.assistant[place]]
    ends = [place for place in theirs if facts.features[place] & Feature.SOLVED.value]
    is_same = pool.closeness[run[0]] >= (_SAME_TROUBLE if question.has_trouble else _SAME_MATTER)
    if is_same or question.recap:
        ends += [place for place in theirs if facts.features[place] & Feature.PLEASED.value]
    if is_same and question.has_trouble and len(run) <= _REACH:
        ends += theirs[-1:]
    if not ends:
        return []
    advises = facts.assistant & (facts.length >= _LEAST_ADVICE)
    advises &= ~priors.has(facts, Feature.PLEASANTRY)
    return [*[place for place in run[: run.index(ends[0])] if advises[place]][-1:], ends[0]]
