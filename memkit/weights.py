"""How weights decay and move. Pure."""

import math
from datetime import datetime

from memkit.policy import Policy

DOUBTFUL = 1e-6
"""The stored weight of what may only be chatter. It reads as the least, and any change ends it."""

_DAY_SECONDS = 86_400
_ORDER_HALF_LIFE_DAYS = 100.0  # part of the stored format, whatever the policy says


def decayed(
    weight: float, since: datetime, now: datetime, half_life_days: float, policy: Policy
) -> float:
    """What `weight`, last touched at `since`, has fallen to by `now`."""
    days = max(0.0, (now - since).total_seconds() / _DAY_SECONDS)
    return _bounded(weight * 0.5 ** (days / half_life_days), policy)


def used(weight: float, policy: Policy) -> float:
    """The weight after being recalled, rewritten or learned again."""
    return _bounded(weight + policy.use_bump, policy)


def reinforced(weight: float, policy: Policy) -> float:
    """The weight after being confirmed: a step that shrinks as it nears the ceiling."""
    return _bounded(weight + policy.reinforce_step * (1 - weight / policy.max_weight), policy)


def said_again(weight: float, first: float, at: datetime, now: datetime, policy: Policy) -> float:
    """The weight once the person repeats it: no less than it began with, and confirmed.

    What began light gains less, or a pet phrase would soon outweigh a job.
    """
    anew = decayed(first, at, now, policy.half_life_days, policy)
    held, share = max(anew, weight), anew / first * min(1, first / policy.initial_weight)
    return held + (reinforced(held, policy) - held) * share


def starting(importance: float, policy: Policy) -> float:
    """The first weight of something that matters so many times as much as is usual."""
    if importance == DOUBTFUL:
        return DOUBTFUL
    return _bounded(policy.initial_weight * importance, policy)


def demoted(weight: float, policy: Policy) -> float:
    """The weight after being found wrong or unhelpful."""
    return _bounded(weight - policy.demote_step, policy)


def is_refractory(last_judged: datetime | None, now: datetime, policy: Policy) -> bool:
    """Whether it is too soon after one reinforcement or demotion to count another."""
    if last_judged is None:
        return False
    return abs((now - last_judged).total_seconds()) < policy.refractory_seconds


def order(weight: float, last_touched: datetime) -> float:
    """A number that orders weights as their decayed values would at any later moment.

    All decay at one rate, so their order does not change with time, and an index can hold it.
    """
    return math.log2(weight) + last_touched.timestamp() / _DAY_SECONDS / _ORDER_HALF_LIFE_DAYS


def order_drift(half_life_days: float) -> float:
    """What to add to an `order`, per second of its `last_touched`, under another half-life."""
    return (1 / half_life_days - 1 / _ORDER_HALF_LIFE_DAYS) / _DAY_SECONDS


def _bounded(weight: float, policy: Policy) -> float:
    return min(policy.max_weight, max(policy.min_weight, weight))
