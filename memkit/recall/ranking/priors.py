"""The signals that need no match: who said a passage, when, and what kind of remark it is.

Each takes the facts of some passages and gives a number for each, or 0.0 if it does not apply.
"""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

import numpy as np

from memkit.arrays import Floats, Mask
from memkit.recall.ranking.catalog import TURN, Facts, code
from memkit.recall.ranking.question import Question
from memkit.text.dates import Period
from memkit.text.features import Feature
from memkit.text.terms import STOPWORDS

_DAY = 86_400_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAYS_AHEAD, _DAYS_AFTER = 3, 5
"""How fast a date's pull fades: people tell of a day for longer after it than before."""
_BESIDE = 0.8
_LOOSEST_DAYS = 31
_PLANS = 6.0
"""Someone who asks only what is on for a day wants what was said of it, not on it."""


@dataclass(frozen=True, slots=True)
class Asking:
    """A question, with what its names and dates mean in one space."""

    question: Question
    speakers: tuple[int, ...]
    """The codes of the speakers that it names, the first named first."""
    spans: tuple[tuple[int, int], ...]
    """When each of its periods starts and ends for the person, in microseconds since 1970."""


def resolve(question: Question, speakers: frozenset[str], now: datetime) -> Asking:
    """Find the space's speakers in the question. `now` is in the zone that dates are read in."""
    text, folded = question.text, question.text.casefold()
    named = sorted((at, code(n)) for n in speakers if (at := _place(n, text, folded)) >= 0)
    spans = ((_start(one.first, now), _start(one.last, now) + _DAY) for one in question.periods)
    return Asking(question, tuple(who for _, who in named), tuple(spans))


def _start(day: date, now: datetime) -> int:
    return (datetime.combine(day, time(), now.tzinfo) - _EPOCH) // timedelta(microseconds=1)


def _place(name: str, text: str, folded: str) -> int:
    first, *_ = name.casefold().split() or [name]
    if first not in folded:
        return -1
    if first in STOPWORDS:  # Will, or The Landlord
        found = re.search(rf"(?<= ){re.escape(name)}\b", text)
    else:
        found = re.search(rf"(?<![a-z0-9]){re.escape(first)}(?![a-z0-9])", folded)
    return found.start() if found else -1


def has(facts: Facts, feature: int) -> Mask:
    """Which passages have any of the features."""
    return (facts.features & int(feature)).astype(np.bool_)


def speaker(asking: Asking, facts: Facts) -> Floats | float:
    """The question names who said it. Of several names, the first is its subject."""
    if not asking.speakers:
        return 0.0
    # What was learned has no speaker, and must not lose to every turn for it.
    theirs: Mask = (facts.speaker == asking.speakers[0]) | (facts.type != TURN)
    return theirs * (1.0 if len(asking.speakers) == 1 else 0.5)


def said_on(asking: Asking, facts: Facts) -> Floats | float:
    """It was said on or near a date that the question names."""
    pull: Floats | float = 0.0
    for start, end in asking.spans:
        early, late = -((facts.at - start) // _DAY), (facts.at - end) // _DAY + 1
        away = np.maximum(np.maximum(early / _DAYS_AHEAD, late / _DAYS_AFTER), 0)
        pull = np.maximum(pull, np.where(away, _BESIDE * np.exp(-np.minimum(away, 20)), 1))
    return pull


def speaks_of(asking: Asking, facts: Facts) -> Floats | float:
    """It speaks of a date that the question names: "on 12 June", asked about as "tomorrow"."""
    pull: Floats | float = 0.0
    for period in asking.question.periods:
        pull = np.maximum(pull, _mentions(period, facts))
    return pull * _PLANS if asking.question.wants_plans else pull


def dated(asking: Asking, facts: Facts) -> Mask:
    """Which passages speak of a date that the question names, or were said within days of it."""
    found = np.zeros(len(facts), np.bool_)
    for period, (start, end) in zip(asking.question.periods, asking.spans, strict=True):
        near = (facts.at >= start - _DAYS_AHEAD * _DAY) & (facts.at < end + _DAYS_AFTER * _DAY)
        found |= near | _mentions(period, facts)
    return found


def _mentions(period: Period, facts: Facts) -> Mask:
    """A whole year says little about one of its days, so what is named must be about as short."""
    first, last = period.first.toordinal(), period.last.toordinal()
    overlaps = (facts.first_day <= last) & (facts.last_day >= first)
    return overlaps & (facts.last_day - facts.first_day <= last - first + _LOOSEST_DAYS)


def answer(asking: Asking, facts: Facts) -> Floats | float:
    """It holds the kind of thing asked for: a time for "when", a name for "who", a number."""
    return 1.0 * has(facts, asking.question.seeks) if asking.question.seeks else 0.0


def statement(asking: Asking, facts: Facts) -> Floats | float:
    """It tells something of its speaker, rather than ask."""
    return facts.telling.astype(np.float64)


def preference(asking: Asking, facts: Facts) -> Floats | float:
    """The question asks for advice, and it says how the person wants things."""
    if not asking.question.wants_advice:
        return 0.0
    return 1.0 * (has(facts, Feature.RULE | Feature.LIKING) & ~facts.assistant)


def own_words(asking: Asking, facts: Facts) -> Floats | float:
    """It is not the assistant's, which mostly restates what it was told."""
    question = asking.question
    return 0.0 if question.recap or question.of_assistant > 0 else 1.0 * ~facts.assistant


def voice(asking: Asking, facts: Facts) -> Floats | float:
    """It is from the side of the chat whose words the question asks for."""
    side = asking.question.of_assistant
    return abs(side) * (facts.assistant == (side > 0)) if side else 0.0


PRIORS = speaker, said_on, speaks_of, answer, statement, preference, own_words, voice


def of(asking: Asking, facts: Facts) -> dict[str, Floats]:
    """Those that apply to the question, by name."""
    found = {prior.__name__: prior(asking, facts) for prior in PRIORS}
    return {name: values for name, values in found.items() if not isinstance(values, float)}
