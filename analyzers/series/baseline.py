"""How many posts a watch should have in each five minutes, from six weeks of its own rhythm.

Each day's figures come from earlier days only, so detection stays online. The constants were chosen on the real feed
of `benchmarks/news.py`.
"""

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import kernel
from analyzers.series.changes import MINUTES_A_DAY
from analyzers.series.rhythm import days_before, nearby_highest, nearby_sums, trailing_sums

STEP_MINUTES = 5
STEPS_AN_HOUR, STEPS_A_DAY = 60 // STEP_MINUTES, MINUTES_A_DAY // STEP_MINUTES
BASELINE_DAYS = 42
BUSIEST_DAY_RATIO = 2  # times the mean day is the most that one day counts for, so that a burst does not hide the next
FLAT_RHYTHM_POSTS = 20  # the weight of the prior that all hours and days are alike
SATURDAY = 2  # days after the Thursday on which 1970 began

# A young feed has no usual day. Any hour may then be as busy as the busiest so far, or on the first day have
# WAKING_POSTS, since it may have begun at night. In its first hours nothing is judged.
YOUNG_HOURS, UNJUDGED_HOURS, WAKING_POSTS = 72, 3, 60


class Baseline:
    """Arrays by step, over whole days. `uptime` is [day, hour]; time that the feed was down teaches nothing."""

    def __init__(self, counts: Array, uptime: Array, first_day: int) -> None:
        hourly = (counts.reshape(-1, STEPS_AN_HOUR) @ np.ones(STEPS_AN_HOUR)).reshape(-1, 24)
        usual = _usual(hourly, uptime, first_day)
        self._rise = _lasting_rise(hourly, usual * uptime)
        usual *= self._rise[:, None]
        expected = np.maximum(usual, _regular_peaks(hourly)).ravel()

        age = (trailing_sums(uptime.sum(axis=1), BASELINE_DAYS)[:, None] + uptime.cumsum(axis=1) - uptime).ravel()
        earlier = np.append(0, hourly.ravel()[:-1])
        busiest = np.maximum(np.maximum.accumulate(earlier), np.where(age < 24, WAKING_POSTS, 0))
        self._is_young = age < YOUNG_HOURS
        self._usual = np.where(self._is_young, earlier.cumsum() / np.maximum(uptime.cumsum(), 1), usual.ravel())
        self.expected = np.repeat(np.where(self._is_young, busiest, expected) / STEPS_AN_HOUR, STEPS_AN_HOUR)
        self.counts = counts
        counts.reshape(-1, STEPS_AN_HOUR)[age < UNJUDGED_HOURS] = 0
        self.totals = np.zeros((2, len(counts) + 1))  # of the counts and of what was expected, before each step
        _accumulate(counts, self.expected, self.totals)

    def usual(self, first: int, end: int) -> float:
        """Posts an hour over some steps, which is what an alert calls `before`."""
        return float(self._usual[np.arange(first, end) // STEPS_AN_HOUR].mean())

    def windows(self, steps: Array, length: int) -> Array:
        """The counts, and what was expected, in the windows that end with some steps."""
        return np.asarray(self.totals[:, steps + 1] - self.totals[:, np.maximum(steps + 1 - length, 0)])

    def expected_without_surge(self, start: int, steps: Array) -> Array:
        """For the steps of a surge, what would be expected had nothing been learnt from it."""
        if self._is_young[start // STEPS_AN_HOUR]:
            return np.full(len(steps), self.expected[start])
        return np.asarray(self.expected[steps] * self._rise[start // STEPS_A_DAY] / self._rise[steps // STEPS_A_DAY])


@kernel
def _accumulate(counts: Array, expected: Array, totals: Array) -> None:
    count = expectation = 0.0
    for step in range(len(counts)):
        count, expectation = count + counts[step], expectation + expected[step]
        totals[0, step + 1], totals[1, step + 1] = count, expectation


def _usual(hourly: Array, uptime: Array, first_day: int) -> Array:
    """[day, hour]: a level, times a factor for the hour, times a factor for a weekday or a weekend."""
    days, day_hours = (days_before(values.sum(axis=1), BASELINE_DAYS, 0) for values in (hourly, uptime))  # [day, past]
    all_hours, capped = day_hours.sum(axis=1, keepdims=True).clip(1), days
    for _ in range(2):
        mean_day = 24 * capped.sum(axis=1, keepdims=True) / all_hours
        capped = np.minimum(days, BUSIEST_DAY_RATIO * mean_day + 2 * np.sqrt(mean_day))
    level = (capped.sum(axis=1, keepdims=True) + 1) / all_hours  # one post more, as no word is impossible

    def factor(posts: Array, hours_up: Array) -> Array:
        return np.asarray((posts + FLAT_RHYTHM_POSTS) / (level * hours_up + FLAT_RHYTHM_POSTS))

    by_hour = ((capped / np.maximum(days, 1))[:, None] @ days_before(hourly, BASELINE_DAYS, 0).transpose(0, 2, 1))[:, 0]
    of_hour = factor(nearby_sums(by_hour, 1), nearby_sums(trailing_sums(uptime, BASELINE_DAYS), 1))
    is_weekend = (first_day + np.arange(len(hourly)) - SATURDAY) % 7 < 2
    is_alike = days_before(is_weekend, BASELINE_DAYS, 0) == is_weekend[:, None]
    of_day = factor(*((values * is_alike).sum(axis=1, keepdims=True) for values in (capped, day_hours)))
    return np.asarray(level * of_hour * of_day)


def _lasting_rise(hourly: Array, usual: Array) -> Array:
    """[day]: a rise that has held for two whole days, or for most of a week, is expected to go on."""
    week = days_before((hourly.sum(axis=1) + 1) / (usual.sum(axis=1) + 1), 7, 1)
    return np.asarray(np.maximum(week[:, -2:].min(axis=1), np.sort(week)[:, 3]).clip(1))


def _regular_peaks(hourly: Array) -> Array:
    """[day, hour]: what this hour or the next to it had on most days of last week, or on this day of two weeks."""
    past = days_before(hourly, 14, 0)
    peaks = np.maximum(np.sort(past[..., 7:])[..., 3], np.minimum(past[..., 0], past[..., 7]))
    return nearby_highest(peaks - 2 * np.sqrt(peaks), 1)  # less what chance adds to a peak
