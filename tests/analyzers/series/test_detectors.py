import numpy as np
import pytest

from benchmarks import alerts
from benchmarks.alerts import DAY, SHAPES, START, WARM_UP, detect, simulate
from streamer.rows import EVERYTHING
from streamer.watches.history import History
from streamer.watches.series import series_of


@pytest.mark.parametrize("shape", ["150 a day", "2 a minute", "3,000 a minute", "weekends, 200 a minute", "outages"])
def test_quiet_feeds_raise_few_false_alarms(shape):
    assert sum(len(detect(simulate(SHAPES[shape], [77, month], 44), 44)) for month in range(6)) <= 6


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("shape", ["6 a minute", "100 a minute"])
def test_a_lasting_step_is_one_alert_that_becomes_the_new_normal(shape, direction):
    onset = WARM_UP + 700
    (change,) = detect(simulate(SHAPES[shape], 5, 20, 0.3 * direction, onset), 20)
    assert (change.direction, change.outcome) == (direction, "new normal")
    assert abs(change.started - START - onset) < 30
    assert 0 < change.detected - START - onset < 60


def test_a_passing_dip_is_one_alert_that_recovers():
    dipped, steady = (simulate(SHAPES["6 a minute"], 5, 20, shift, WARM_UP + 700) for shift in (-0.3, 0))
    end = START + WARM_UP + 1100
    (change,) = detect(np.concatenate([dipped[dipped["minute"] < end], steady[steady["minute"] >= end]]), 20)
    assert (change.direction, change.outcome) == (-1, "recovered")
    assert end < change.ended < end + DAY / 2


def changes_by(tally, minute, measure="mood", known=(), since=START):
    return series_of(EVERYTHING)[0].changes(measure, tally, History(tally, since * 60, minute * 60), list(known))


def test_a_busy_new_feed_alerts_within_its_first_hour():
    (change,) = changes_by(simulate(SHAPES["3,000 a minute"], 1, 1, -0.2, 30), START + 60)
    assert 30 < change.detected - START <= 35


def test_a_few_posts_a_day_are_enough():
    (change,) = detect(simulate(alerts.Shape(5 / DAY), 1, 70, -0.45, 40 * DAY), 70)
    assert change.direction == -1
    assert change.detected > START + 40 * DAY


@pytest.mark.parametrize("measure", ["mood", "volume", "silence"])
def test_detection_in_steps_is_the_same_as_all_at_once(measure):
    tally = simulate(SHAPES["outages"], 3, 32, -0.3, 20 * DAY)
    tally["posts"][(tally["minute"] - START) // 200 % 90 == 89] *= 12
    known, end = [], START + 32 * DAY
    for since in range(START, end, 960):
        known = changes_by(tally, since + 960, measure, known, since)
    assert known == changes_by(tally, end, measure) != []


def test_a_sharp_move_past_the_old_level_is_a_new_alert():
    def found(first_shift, seed):
        tallies = [simulate(alerts.Shape(0.3), seed, 17, shift, WARM_UP + 400) for shift in (first_shift, 0.6, 0)]
        parts = [
            tally[np.digitize(tally["minute"] - START - WARM_UP, [760, 820]) == n] for n, tally in enumerate(tallies)
        ]
        return any(change.direction == 1 for change in detect(np.concatenate(parts), 17))

    after_a_dip, alone = (sum(found(shift, seed) for seed in range(12)) for shift in (-0.4, 0))
    assert after_a_dip >= alone - 2 >= 5


def test_a_fall_in_two_steps_recovers_whole_and_its_end_is_no_rise():
    tallies = [simulate(SHAPES["6 a minute"], 5, 18, shift, 0) for shift in (0, -0.2, -0.5, 0)]
    edges = START + WARM_UP + np.array([600, 900, 1200])
    tally = np.concatenate([one[np.digitize(one["minute"], edges) == n] for n, one in enumerate(tallies)])
    assert [(change.direction, change.outcome) for change in detect(tally, 18)] == [
        (-1, "new normal"),
        (-1, "recovered"),
    ]


@pytest.mark.parametrize("hour", range(12, 36, 3))
def test_an_event_of_the_first_days_is_not_learned_as_the_daily_rhythm(hour):
    tallies = [simulate(SHAPES["2 a minute"], 5, 5, shift, 0) for shift in (0, 0.5, 0, -0.5)]
    edges = START + 60 * (hour + np.array([0, 3, 68]))
    tally = np.concatenate([one[np.digitize(one["minute"], edges) == n] for n, one in enumerate(tallies)])
    falls = [change for change in changes_by(tally, edges[-1] + 180) if change.direction == -1]
    assert [change.detected > edges[-1] for change in falls] == [True]
