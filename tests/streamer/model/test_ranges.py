from datetime import UTC, datetime

import pytest

from streamer import MoodwatchError
from tests.support import DAY, HOUR, START, post


def test_a_post_at_noon_counts_once_in_the_later_range(store):
    store.load([post("noon", START + 12 * HOUR)])
    for hour, count in ((11, 0), (12, 1)):
        window = {"since": f"2025-03-01T{hour}:00", "until": f"2025-03-01T{hour + 1}:00"}
        assert (
            len(list(store.posts(**window)))
            == store.mood(by="hour", **window)[0].posts
            == store.trend("noon", by="hour", **window)[0].count
            == count
        )


@pytest.mark.parametrize("zone", ["+02:00", "UTC+2", "Africa/Cairo"])
def test_a_zone_moves_the_day(store, zone):
    store.load([post("late", START + 3 * DAY + 23.5 * HOUR)])
    assert [(row.start, row.count) for row in store.trend("late", by="day", tz=zone)] == [
        (datetime(2025, 3, 4, 22, tzinfo=UTC), 1)
    ]


def test_days_follow_summer_time_and_half_hour_zones(store):
    store.load([post("tick", START + n * HOUR // 2) for n in range(48 * 32)])
    assert store.mood(by="day", tz="Europe/Paris", since="2025-03-30", until="2025-03-31")[0].posts == 46
    assert store.mood(by="day", tz="Asia/Kolkata")[0].posts == 37


@pytest.mark.parametrize(
    "asked",
    [
        {"since": "soon"},
        {"tz": "Mars/Olympus"},
        {"since": "2025-03-02", "until": "2025-03-01"},
        {"by": "minute", "since": "1990"},
    ],
)
def test_a_bad_range_gets_a_message(store, asked):
    store.load([post("one")])
    with pytest.raises(MoodwatchError):
        store.mood(**asked)
