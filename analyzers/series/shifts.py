"""Shifts in mood: a likelihood-ratio scan over windows of many lengths, against the days before each.

Lai, "Sequential changepoint detection in quality control and dynamical systems" (1995), with the
rhythm taken out first, and a variance that allows for drift as well as for sampling.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from analyzers.arrays import Array, offsets_of
from analyzers.series.changes import MINUTES_A_DAY, NEW_NORMAL, RECOVERED, Change
from analyzers.series.columns import SCORE_UNIT
from analyzers.series.feed import Feed
from analyzers.series.languages import levelled
from analyzers.series.rhythm import learn_rhythm, trailing_sums
from analyzers.series.shift_scan import FEWEST_VOICES, RunningTotals, first_shift, recovery

# How far back windows and references reach. For a thin feed each is stretched until it holds that many voices.
LONGEST_WINDOW_MINUTES, WINDOW_VOICES = 2 * MINUTES_A_DAY, 60  # a slower change is a trend, not an event
REFERENCE_MINUTES, REFERENCE_VOICES = 5 * MINUTES_A_DAY, 400  # enough to add little to a window's own error
# A shift is the new normal once it has lasted this long, and this many times as long as it took to detect.
SETTLING_MINUTES, SETTLING_DELAYS = 2 * MINUTES_A_DAY, 3
TESTS_A_WINDOW = 2.6  # independent tests that sliding a window over its own length amounts to; fitted on simulations
RATE_DAYS = 7  # over which the feed's rate is taken, so that each weekday counts once


def _with_recoveries_whole(changes: list[Change]) -> list[Change]:
    """A change that recovered takes in the steps that led up to it, each of which had ended by going further."""
    whole: list[Change] = []
    for change in changes:
        first = change
        while (
            change.outcome == RECOVERED
            and whole
            and (whole[-1].ended, whole[-1].outcome) == (first.detected, NEW_NORMAL)
        ):
            first = whole.pop()
        whole.append(change if first is change else replace(change, started=first.started, before=first.before))
    return whole


class MoodDetector:
    def __init__(self, tally: Array, feed: Feed, false_alarms: float, breaks: Sequence[int] = ()) -> None:
        """`breaks` are minutes at which the model changed. No comparison reaches across one."""
        self._breaks, self._feed, self._until = breaks, feed, feed.until
        self._own, tally = tally, levelled(tally)
        self._rows = tally.compress((tally["voices"] > 0) & (tally["minute"] < feed.until))
        self._minutes = minutes = self._rows["minute"].astype(np.int64)
        first_day = minutes[0] // MINUTES_A_DAY if len(minutes) else 0
        self._days, within = np.divmod(minutes - first_day * MINUTES_A_DAY, MINUTES_A_DAY)
        hours, size = self._days * 24 + within // 60, 24 * (self._days.max(initial=0) + 1)
        voices, sums, squares = (np.bincount(hours, values, size).reshape(-1, 24) for values in self._moments)
        self._rhythm = learn_rhythm(voices, sums, squares)
        self.usual = self._rhythm.at(self._days, within)
        self._uncertainties = self._rhythm.weekly_uncertainty[self._days, within // 60]
        days_seen = np.arange(len(voices)).clip(1, RATE_DAYS)
        monthly = 30 * trailing_sums(voices.sum(axis=1), RATE_DAYS) / days_seen
        monthly[0] = np.inf
        self._monthly, self._base_threshold = monthly[self._days], 2 * np.log(TESTS_A_WINDOW / false_alarms)

    def next_change(self, earlier: list[Change], after: int) -> Change | None:
        earlier = _with_recoveries_whole(earlier)
        return self._scan(self._running_totals(earlier), earlier, after, self._until, direction=0)

    def ending(self, earlier: list[Change], change: Change) -> Change:
        earlier = _with_recoveries_whole(earlier)
        # A mood that has moved in several steps has recovered only when it is back from all of them.
        *before_steps, whole = _with_recoveries_whole([*earlier, replace(change, outcome=RECOVERED)])
        totals = self._running_totals(earlier)
        settled = change.detected + max(SETTLING_MINUTES, SETTLING_DELAYS * (change.detected - change.started))
        limit = min(settled, self._until)
        onset, detected, last = self._minutes.searchsorted([whole.started, change.detected, limit])
        reference = (
            max(self._floor(before_steps), totals.reference_starts[min(onset, len(self._minutes) - 1)])
            if len(self._minutes)
            else 0
        )
        recovered_at = recovery(totals, reference, onset, detected, last, change.direction)
        if recovered_at >= 0:
            limit = int(self._minutes[recovered_at]) + 1
        if further := self._scan(totals, [*earlier, change], change.detected, limit, change.direction):
            return replace(change, ended=further.detected, outcome=NEW_NORMAL)
        if recovered_at >= 0:
            return replace(change, ended=limit, outcome=RECOVERED)
        return replace(change, ended=settled, outcome=NEW_NORMAL) if settled <= self._until else change

    def band(self, earlier: list[Change]) -> tuple[Array, Array, Array]:
        """For each minute with voices: the minute, the mood expected in it, and the variance that is not sampling."""
        totals = self._running_totals(earlier := _with_recoveries_whole(earlier))
        # While a change is open, the level from before it stays the expected one.
        rows, floors = np.arange(len(self._minutes)), np.zeros(len(self._minutes), np.int64)
        for change in earlier:
            onset, end = self._minutes.searchsorted([change.started, change.ended or self._until])
            rows[onset:end] = onset
            floors[end:] = onset if change.outcome == NEW_NORMAL else floors[end:]
        first = np.maximum(totals.reference_starts[rows], floors[rows])
        counts = totals.voices[rows] - totals.voices[first]
        level = (totals.sums[rows] - totals.sums[first]) / np.where(counts >= FEWEST_VOICES, counts, np.nan)
        return self._minutes, level + self.usual, totals.drift_variance + totals.daily_variance + self._uncertainties**2

    @cached_property
    def _moments(self) -> list[Array]:
        return [self._rows[name] / SCORE_UNIT**power for power, name in enumerate(("voices", "score", "square"))]

    @cached_property
    def _rest(self) -> list[Array]:
        """The running totals of the voices and scores of the feed's other posts, through each row."""
        ends = np.append(self._minutes[:1], self._minutes + 1)
        rows = self._own["minute"].astype(np.int64).searchsorted(ends)
        return [
            (self._feed.total_before(ends, column) - offsets_of(self._own[column])[rows]) / unit
            for column, unit in (("voices", 1), ("score", SCORE_UNIT))
        ]

    def _floor(self, earlier: list[Change]) -> int:
        """The first row that a reference may use: none from before the last lasting change."""
        return int(self._minutes.searchsorted(max((c.detected for c in earlier if c.outcome != RECOVERED), default=0)))

    def _turn(self, change: Change) -> int:
        """The row at which the mood of a recovered change turned back. A move past the old level begins there too."""
        first, last = self._minutes.searchsorted([change.detected, change.ended or 0])
        rows = self._rows[first:last]
        lean = change.direction * (rows["score"] / SCORE_UNIT - rows["voices"] * change.before)
        return int(
            first + np.append(0, (lean - rows["voices"] * abs(change.after - change.before) / 3).cumsum()).argmax()
        )

    def _running_totals(self, earlier: list[Change]) -> RunningTotals:
        """Changes that recovered are left out, so that they do not bias the baseline."""
        kept = np.ones(len(self._rows))
        for change in earlier:
            if change.outcome == RECOVERED:
                kept[self._minutes.searchsorted(change.started) : self._turn(change)] = 0
        counts, sums, squares = (kept * values for values in self._moments)
        squares += counts * self.usual**2 - 2 * self.usual * sums
        cumulative = [
            np.append(0, values.cumsum())
            for values in (counts, sums - counts * self.usual, squares, counts * self._uncertainties)
        ]

        breaks = self._minutes.searchsorted([0, *self._breaks])
        last_break = breaks[breaks.searchsorted(np.arange(len(self._minutes)), "right") - 1]

        def reaching_back(span: int, voices: int) -> Array:
            rows = np.minimum(
                self._minutes.searchsorted(self._minutes - span),
                cumulative[0].searchsorted(cumulative[0][:-1] - voices),
            )
            return np.asarray(np.maximum(rows, last_break))

        return RunningTotals(
            cumulative[0],
            cumulative[1],
            cumulative[2],
            cumulative[3],
            self._rest[0],
            self._rest[1],
            self._minutes,
            reaching_back(LONGEST_WINDOW_MINUTES, WINDOW_VOICES),
            reaching_back(REFERENCE_MINUTES, REFERENCE_VOICES),
            self._rhythm.daily_variance[self._days],
            self._rhythm.drift_variance[self._days],
            self._rhythm.overdispersion[self._days],
            self._monthly,
            self._base_threshold,
        )

    def _scan(
        self, totals: RunningTotals, earlier: list[Change], after: int, limit: int, direction: int
    ) -> Change | None:
        recovered = [change for change in earlier if change.outcome == RECOVERED]
        earliest, (first, last) = (
            self._turn(recovered[-1]) if recovered else 0,
            self._minutes.searchsorted([after, limit]),
        )
        onset, end, shift = first_shift(totals, self._floor(earlier), earliest, first, last, direction)
        if onset < 0:
            return None
        window = self._rows[onset:end]
        mood = float(window["score"].sum() / window["voices"].sum() / SCORE_UNIT)
        return Change(
            int(np.sign(shift)), int(self._minutes[onset]), int(self._minutes[end - 1]) + 1, mood - shift, mood
        )
