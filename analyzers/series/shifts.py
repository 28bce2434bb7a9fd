"""Shifts in mood: a likelihood-ratio scan over windows of many lengths, against the days before each.

Lai, "Sequential changepoint detection in quality control and dynamical systems" (1995), with the
rhythm taken out first, and a variance that allows for wander as well as for sampling.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import kernel, step
from analyzers.series.changes import MINUTES_A_DAY, NEW_NORMAL, RECOVERED, Change
from analyzers.series.columns import SCORE_UNIT
from analyzers.series.rhythm import POST_VARIANCE, learn_rhythm, trailing_sums

SMALLEST_SHIFT = 0.05
LOOKS_A_WINDOW, FEWEST_WINDOWS, MOST_WINDOWS = 2.6, 15, 40_000  # fitted with benchmarks/alerts.py
FAVOURED_VOICES, LEAST_BAR = 150, 6.0
FEWEST_VOICES = 8
SKEW_ALLOWANCE = 5  # the mean of a few lopsided scores strays further than a normal one
# Each span is stretched, for a thin feed, until it holds that many voices.
LONGEST_WINDOW, WINDOW_VOICES = 2 * MINUTES_A_DAY, 60
REFERENCE, REFERENCE_VOICES = 5 * MINUTES_A_DAY, 400
SETTLING = 2 * MINUTES_A_DAY  # a shift that lasts this long is the new normal


class _RunningTotals(NamedTuple):
    """A row for each minute with voices. The first four are running totals, with a zero in front."""

    voices: Array
    sums: Array  # of scores, less the rhythm
    squares: Array
    doubts: Array
    minutes: Array
    window_starts: Array  # the earliest row of a window that ends here
    reference_starts: Array  # the first row of the reference for a window that starts here
    daily_doubt: Array
    wander: Array
    crowding: Array
    monthly_voices: Array
    strictness: float


class MoodDetector:
    def __init__(self, tally: Array, until: int, false_alarms: float, breaks: Sequence[int] = ()) -> None:
        """`breaks` are minutes at which the scores changed their meaning. No comparison reaches across one."""
        self._breaks = breaks
        self._rows, self._until = tally[(tally["voices"] > 0) & (tally["minute"] < until)], until
        self._minutes = minutes = self._rows["minute"].astype(np.int64)
        first_day = minutes[0] // MINUTES_A_DAY if len(minutes) else 0
        self._days, within = np.divmod(minutes - first_day * MINUTES_A_DAY, MINUTES_A_DAY)
        hours, size = self._days * 24 + within // 60, 24 * (self._days.max(initial=0) + 1)
        voices, sums, squares = (np.bincount(hours, values, size).reshape(-1, 24) for values in self._moments())
        self._rhythm = learn_rhythm(voices, sums, squares)
        self.usual = self._rhythm.at(self._days, within)
        self._doubts = self._rhythm.weekly_doubt[self._days, within // 60]
        days_seen = np.arange(len(voices)).clip(1, 7)
        monthly = 30 * trailing_sums(voices.sum(axis=1), 7) / days_seen
        monthly[0] = np.inf
        self._monthly, self._strictness = monthly[self._days], 2 * np.log(LOOKS_A_WINDOW / false_alarms)

    def next_change(self, earlier: list[Change], after: int) -> Change | None:
        return self._scan(self._course(earlier), earlier, after, self._until, direction=0)

    def ending(self, earlier: list[Change], change: Change) -> Change:
        course = self._course(earlier)
        settled = change.detected + max(SETTLING, 3 * (change.detected - change.started))
        limit = min(settled, self._until)
        onset, detected, last = self._minutes.searchsorted([change.started, change.detected, limit])
        reference = (
            max(self._floor(earlier), course.reference_starts[min(onset, len(self._minutes) - 1)])
            if len(self._minutes)
            else 0
        )
        back = _recovery(course, reference, onset, detected, last, change.direction)
        if back >= 0:
            limit = int(self._minutes[back]) + 1
        if further := self._scan(course, [*earlier, change], change.detected, limit, change.direction):
            return replace(change, ended=further.detected, outcome=NEW_NORMAL)
        if back >= 0:
            return replace(change, ended=limit, outcome=RECOVERED)
        return replace(change, ended=settled, outcome=NEW_NORMAL) if settled <= self._until else change

    def band(self, earlier: list[Change]) -> tuple[Array, Array, Array]:
        """For each minute with voices: the minute, the mood expected in it, and the variance that is not sampling."""
        course = self._course(earlier)
        # While a change is open, the level from before it stays the expected one.
        rows, floors = np.arange(len(self._minutes)), np.zeros(len(self._minutes), np.int64)
        for change in earlier:
            onset, end = self._minutes.searchsorted([change.started, change.ended or self._until])
            rows[onset:end] = onset
            floors[end:] = onset if change.outcome == NEW_NORMAL else floors[end:]
        first = np.maximum(course.reference_starts[rows], floors[rows])
        heard = course.voices[rows] - course.voices[first]
        level = (course.sums[rows] - course.sums[first]) / np.where(heard >= FEWEST_VOICES, heard, np.nan)
        return self._minutes, level + self.usual, course.wander + course.daily_doubt + self._doubts**2

    def _moments(self) -> list[Array]:
        return [self._rows[name] / SCORE_UNIT**power for power, name in enumerate(("voices", "score", "square"))]

    def _floor(self, earlier: list[Change]) -> int:
        """Nothing from before the last lasting change is a fair reference."""
        return int(self._minutes.searchsorted(max((c.detected for c in earlier if c.outcome != RECOVERED), default=0)))

    def _course(self, earlier: list[Change]) -> _RunningTotals:
        """Episodes that passed are left out, so that they do not bend the baseline."""
        kept = np.ones(len(self._rows))
        for change in earlier:
            if change.outcome == RECOVERED:
                kept[slice(*self._minutes.searchsorted([change.started, change.ended or 0]))] = 0
        heard, sums, squares = (kept * values for values in self._moments())
        squares += heard * self.usual**2 - 2 * self.usual * sums
        totals = [
            np.append(0, values.cumsum())
            for values in (heard, sums - heard * self.usual, squares, heard * self._doubts)
        ]

        breaks = self._minutes.searchsorted([0, *self._breaks])
        last_break = breaks[breaks.searchsorted(np.arange(len(self._minutes)), "right") - 1]

        def reaching_back(span: int, voices: int) -> Array:
            rows = np.minimum(
                self._minutes.searchsorted(self._minutes - span), totals[0].searchsorted(totals[0][:-1] - voices)
            )
            return np.asarray(np.maximum(rows, last_break))

        return _RunningTotals(
            totals[0],
            totals[1],
            totals[2],
            totals[3],
            self._minutes,
            reaching_back(LONGEST_WINDOW, WINDOW_VOICES),
            reaching_back(REFERENCE, REFERENCE_VOICES),
            self._rhythm.daily_doubt[self._days],
            self._rhythm.wander[self._days],
            self._rhythm.crowding[self._days],
            self._monthly,
            self._strictness,
        )

    def _scan(
        self, course: _RunningTotals, earlier: list[Change], after: int, limit: int, direction: int
    ) -> Change | None:
        recovered = max((change.ended or 0 for change in earlier if change.outcome == RECOVERED), default=0)
        earliest, first, last = self._minutes.searchsorted([recovered, after, limit])
        onset, end, shift = _first_shift(course, self._floor(earlier), earliest, first, last, direction)
        if onset < 0:
            return None
        window = self._rows[onset:end]
        mood = float(window["score"].sum() / window["voices"].sum() / SCORE_UNIT)
        return Change(
            int(np.sign(shift)), int(self._minutes[onset]), int(self._minutes[end - 1]) + 1, mood - shift, mood
        )


@step
def _moments(course: _RunningTotals, first: int, end: int) -> tuple[float, float, float]:
    """The number, mean and variance of the voices in some rows."""
    count = course.voices[end] - course.voices[first]
    mean = (course.sums[end] - course.sums[first]) / count
    spread = course.squares[end] - course.squares[first] - count * mean**2
    return count, mean, (spread + 5 * POST_VARIANCE) / (count + 4)


@step
def _bar(course: _RunningTotals, onset: int, end: int) -> float:
    """The squared z to pass. A month holds fewer long windows than short ones, so chance has fewer tries at them.

    Dümbgen and Spokoiny, "Multiscale testing of qualitative hypotheses" (2001).
    """
    voices, monthly = course.voices[end] - course.voices[onset], course.monthly_voices[end - 1]
    windows = min(max(monthly / voices, FEWEST_WINDOWS), MOST_WINDOWS)
    # Most of the allowance goes to windows near the size that a shift worth hearing of needs.
    oddness = min(5 * np.log(voices / min(max(monthly / 40, 15), FAVOURED_VOICES)) ** 2, np.log(1 + monthly / 200), 6.0)
    return float(max(course.strictness + 2 * np.log(windows) + oddness, LEAST_BAR))


@step
def _contrast(course: _RunningTotals, floor: int, onset: int, end: int) -> tuple[float, float, float]:
    """A window against its reference: the shift, its variance from sampling, and its variance from all else."""
    first = min(max(floor, course.reference_starts[onset]), onset)
    count, mean, variance = _moments(course, onset, end)
    usual_count, usual_mean, usual_variance = _moments(course, first, onset)
    if count < FEWEST_VOICES or usual_count < max(2 * FEWEST_VOICES, count / 2):
        return 0.0, 1.0, 1.0
    sampling = max(variance, usual_variance) / count + usual_variance / usual_count
    sampling *= course.crowding[end - 1] * (1 + SKEW_ALLOWANCE / count)
    span = course.minutes[end - 1] - course.minutes[first]
    length = course.minutes[end - 1] - course.minutes[onset]
    # Wander partly evens out over many hours, in the window and in its reference alike.
    wander = course.wander[end - 1] * (0.3 + 0.7 / (1 + length / 360) + 1 / (1 + (span - length) / 360))
    unknown_rhythm = course.daily_doubt[end - 1] * min(2.0, (span / 240) ** 2)
    doubt = (course.doubts[end] - course.doubts[onset]) / count
    return mean - usual_mean, sampling, wander + unknown_rhythm + doubt**2


@kernel
def _first_shift(
    course: _RunningTotals, floor: int, earliest: int, first: int, last: int, direction: int
) -> tuple[int, int, float]:
    """The first row at which some window passes the bar: the likeliest onset, the row after, and the shift."""
    for end in range(first + 1, last + 1):
        lowest, length = max(course.window_starts[end - 1], earliest, floor), 1
        while end - length >= lowest:
            shift, sampling, other = _contrast(course, floor, end - length, end)
            if (
                shift**2 > LEAST_BAR * (sampling + other)
                and abs(shift) >= SMALLEST_SHIFT
                and shift * direction >= 0
                and shift**2 > _bar(course, end - length, end) * (sampling + other)
            ):
                onset, best = end - length, shift**2 / sampling
                for candidate in range(max(lowest, end - 3 * length), end):
                    rival, sampling, _ = _contrast(course, floor, candidate, end)
                    if rival * shift > 0 and rival**2 / sampling > best:
                        onset, best, shift = candidate, rival**2 / sampling, rival
                return onset, end, shift
            length += 1 + length // 5
    return -1, -1, 0.0


@kernel
def _recovery(course: _RunningTotals, reference: int, onset: int, detected: int, last: int, direction: int) -> int:
    """The first row at which the mood is clearly nearer to what it was before the change than during it."""
    _, before, variance = _moments(course, min(reference, onset), onset)
    for end in range(detected + 1, last + 1):
        length = 1
        while end - length >= detected:
            count, mean, _ = _moments(course, end - length, end)
            _, during, _ = _moments(course, onset, end - length)
            # The first estimate of a shift runs high, as it was chosen for being extreme.
            size = direction * (during - before) * (0.6 if end - length - detected < 2 * (detected - onset) else 1.0)
            left = direction * (mean - before)
            doubt = course.crowding[end - 1] * variance / count + course.wander[end - 1] / (
                1 + (course.minutes[end - 1] - course.minutes[end - length]) / 120
            )
            # Stricter than for a change: a false recovery is soon followed by a second alert.
            if (
                count >= 2 * FEWEST_VOICES
                and left < size / 3
                and (size - left) ** 2 > (_bar(course, end - length, end) + 10) * doubt
            ):
                return end - 1
            length += 1 + length // 3
    return -1
