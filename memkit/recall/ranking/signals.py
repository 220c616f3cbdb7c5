"""The signals that come from matching, and the table of all signals for a pool.

There is one function for each field of `Signals`: here, or in `priors`.
"""

import math
from dataclasses import fields
from functools import lru_cache

import numpy as np

from memkit.arrays import Floats, Ints, Mask, any_of
from memkit.policy import Policy, Signals
from memkit.recall.ranking import priors
from memkit.recall.ranking.catalog import NOWHERE, TURN
from memkit.recall.ranking.pool import Pool
from memkit.recall.ranking.question import Question
from memkit.text.features import Feature

NAMES = tuple(signal.name for signal in fields(Signals))

_USUAL_SPREAD = {"meaning": 0.12, "keywords": 0.15, "words": 0.08}
_USUAL_COUNT = 8
_EARLIER, _LATER = (0.85, 0.85, 0.75, 0.75), (0.72, 0.72, 0.6)
"""How much a word counts for a turn when it is said 1, 2, 3… turns away."""
_SHARES = np.array([1, *_EARLIER, *_LATER])[:, None]
_END = np.array([NOWHERE])
_ASKED_FOR = 5.0
_BESIDE_THE_POINT = 0.1
"""What matches count for when a question has only a date in it: one date is much like another."""


def table(asking: priors.Asking, pool: Pool) -> Floats:
    """A row for each signal in `NAMES`, and a column for each entry."""
    meaning = _standard(pool.closeness, "meaning")
    keywords = _standard(pool.keywords, "keywords")
    words = _standard(pool.weights @ pool.likeness, "words")
    own = (meaning + keywords + 2 * words) / 4
    lent = np.maximum(own, 0)
    found: dict[str, Floats | float] = {
        "meaning": meaning,
        "keywords": keywords,
        "words": words,
        "exact": exact(pool),
        "thread": (around := thread(pool)),
        "prompt": prompt(asking.question, pool, lent),
        "reply": reply(pool, lent),
        "session": session(pool, own),
    }
    if asking.question.only_dates:
        found = {name: row * _BESIDE_THE_POINT for name, row in found.items()}
    found |= priors.of(asking, pool.facts)
    if "answer" in found:  # A name is no answer to "where" in a remark about something else.
        found["answer"] *= np.minimum(np.maximum(around + 1, 0), 1)
    values = np.zeros((len(NAMES), len(pool)))
    for name, row in found.items():
        values[NAMES.index(name)] = row
    return values


def weights(pool: Pool, policy: Policy) -> Floats:
    """Each signal's weight: between those for brief and for lengthy entries, as the pool is."""
    lengthy = lengthiness(pool, policy)
    return _rows(policy.brief, policy.lengthy) @ (1 - lengthy, lengthy)


def lengthiness(pool: Pool, policy: Policy) -> float:
    """From 0, for a pool of short remarks, to 1."""
    is_lengthy = pool.facts.length * pool.facts.siblings > policy.lengthy_terms
    # In a chat with an assistant only every other turn is long, so a third counts as all.
    return min(1.0, 3 * int(np.count_nonzero(is_lengthy)) / (len(pool) + _USUAL_COUNT))


@lru_cache(maxsize=64)
def _rows(brief: Signals, lengthy: Signals) -> Floats:
    return np.array([(getattr(brief, name), getattr(lengthy, name)) for name in NAMES], np.float64)


def _standard(values: Floats, kind: str) -> Floats:
    """Distances from the mean, in standard deviations.

    A few imagined entries of the usual spread join the real ones. Without them, the better of
    two all but equal entries would stand a full two deviations above the other.
    """
    centred = values - float(np.add.reduce(values)) / len(values)
    squares = float(centred.dot(centred)) + _USUAL_COUNT * _USUAL_SPREAD[kind] ** 2
    return centred / math.sqrt(squares / (len(values) + _USUAL_COUNT))


def exact(pool: Pool) -> Floats | float:
    """It holds a rare number, code or foreign word of the question, which the model cannot read."""
    return (pool.weights * pool.literal) @ pool.held if any_of(pool.literal) else 0.0


def thread(pool: Pool) -> Floats:
    """The question's words are found in it or in the turns around it."""
    # The last column, which NOWHERE points at, is for the neighbours that are missing.
    likeness = np.zeros((len(pool.weights), len(pool) + 1))
    likeness[:, :-1] = pool.likeness
    places: list[Ints] = [np.arange(len(pool))]
    for neighbour, shares in ((pool.before, _EARLIER), (pool.after, _LATER)):
        step = np.concatenate([neighbour, _END])
        places.append(neighbour)
        for _ in shares[1:]:
            places.append(step[places[-1]])
    closest = np.maximum.reduce(likeness.take(places, axis=1) * _SHARES, axis=1)
    return _standard(pool.weights @ closest, "words")


def prompt(question: Question, pool: Pool, matches: Floats) -> Floats:
    """It answers a turn that matches. That counts more if the assistant's words are asked for."""
    facts = pool.facts
    replies = facts.assistant | priors.has(facts, Feature.ENDS_ASKING)[pool.before]
    lent: Floats = matches[pool.before] * (replies & (pool.before != NOWHERE))
    if question.recap or question.of_assistant > 0:
        lent[facts.assistant] *= _ASKED_FOR
    elif question.of_assistant == -1:
        lent[facts.assistant] = 0
    return lent


def reply(pool: Pool, matches: Floats) -> Floats:
    """The assistant's reply to it matches."""
    is_answered: Mask = pool.facts.assistant[pool.after] & (pool.after != NOWHERE)
    return matches[pool.after] * is_answered


def session(pool: Pool, own: Floats) -> Floats:
    """Something in the same session matches."""
    sessions, by_match = pool.facts.session, own.argsort()[::-1]
    order = by_match[sessions[by_match].argsort(kind="stable")]
    highest = own[order[sessions[order].searchsorted(sessions)]]
    return np.where(pool.facts.type == TURN, highest, own)
