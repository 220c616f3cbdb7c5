from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memkit import Policy
from memkit.work import rooms


@pytest.mark.parametrize(
    ("time", "room"),
    [
        ("05:59", "2025-03-09 night"),
        ("06:00", "2025-03-10 morning"),
        ("13:59", "2025-03-10 morning"),
        ("14:00", "2025-03-10 afternoon"),
        ("21:59", "2025-03-10 afternoon"),
        ("22:00", "2025-03-10 night"),
    ],
)
def test_a_day_is_cut_at_six_two_and_ten(time, room):
    assert rooms.name(datetime.fromisoformat(f"2025-03-10T{time}Z"), Policy()) == room


def test_rooms_follow_the_configured_zone():
    at = datetime(2025, 3, 10, 22, tzinfo=UTC)
    assert rooms.name(at, Policy(time_zone="Asia/Tokyo")) == "2025-03-11 morning"


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 6 * 24 * 60), st.sampled_from(["UTC", "Europe/Oslo", "Asia/Kathmandu"]))
def test_the_window_is_nine_whole_rooms_even_when_the_clocks_change(minutes, zone):
    policy = Policy(time_zone=zone)
    now = datetime(2025, 3, 28, tzinfo=UTC) + timedelta(minutes=minutes)
    since, until = rooms.window(now, policy)
    hours = [since + timedelta(hours=h) for h in range((until - since) // timedelta(hours=1) + 1)]
    inside = {rooms.name(at, policy) for at in hours}

    assert len(inside) == 9
    assert rooms.name(until, policy) == rooms.name(now, policy)
    assert rooms.name(since - timedelta.resolution, policy) not in inside
    assert rooms.name(until + timedelta.resolution, policy) not in inside
