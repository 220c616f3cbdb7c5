"""Rooms: the morning, afternoon and night of a day, by the wall clock of the policy's zone."""

from datetime import UTC, datetime, timedelta

from memkit.policy import Policy

_PARTS = ("morning", "afternoon", "night")
_LENGTH = timedelta(hours=8)
_A_MORNING = datetime(2000, 1, 1, 6, tzinfo=UTC)


def name(at: datetime, policy: Policy) -> str:
    """The room that `at` is in. A night keeps the date on which it began."""
    room = _number(at, policy)
    return f"{_A_MORNING + room * _LENGTH:%Y-%m-%d} {_PARTS[room % len(_PARTS)]}"


def window(now: datetime, policy: Policy) -> tuple[datetime, datetime]:
    """When the last days' rooms begin, and the last instant of the one that `now` is in."""
    after = _number(now, policy) + 1
    first = after - policy.work_room_days * len(_PARTS)
    return _opening(first, policy), _opening(after, policy) - timedelta.resolution


# Wall time is relabelled as UTC to count in, because a night on which the clocks change is
# seven or nine real hours long.
def _number(at: datetime, policy: Policy) -> int:
    return (at.astimezone(policy.zone).replace(tzinfo=UTC) - _A_MORNING) // _LENGTH


def _opening(room: int, policy: Policy) -> datetime:
    return (_A_MORNING + room * _LENGTH).replace(tzinfo=policy.zone).astimezone(UTC)
