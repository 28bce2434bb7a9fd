"""The whole feed, which a watch is seen against: when it was up, and what its other posts did."""

from collections.abc import Callable
from functools import cache, cached_property

import numpy as np

from analyzers.arrays import Array
from analyzers.series.baseline import STEP_MINUTES, STEPS_A_DAY, Baseline
from analyzers.series.changes import MINUTES_A_DAY
from analyzers.series.languages import merged

OUTAGE_MINUTES = 25  # with posts, that a gap would have had at the feed's mean rate; chance leaves no such gap


class Feed:
    """A tally up to the minute `until`, and a grid of steps over its whole days, which its watches share."""

    def __init__(self, tally: Array, until: int) -> None:
        self.rows, self.until = merged(tally[: tally["minute"].searchsorted(until)]), until
        self.minutes = self.rows["minute"].astype(np.int64)
        self.first = int(self.minutes[0]) if len(self.rows) else until
        self.origin = self.first - self.first % MINUTES_A_DAY
        self.days = (until - self.origin) // MINUTES_A_DAY + 1
        self.steps = self.step(until)  # the complete ones
        self.baseline: Callable[[str], Baseline] = cache(lambda column: self.baseline_of(self.rows, column))
        self._totals: Callable[[str], Array] = cache(lambda column: np.append(0, self.rows[column].cumsum()))

    def step(self, minute: int) -> int:
        return max((minute - self.origin) // STEP_MINUTES, 0)

    def minute(self, step: int) -> int:
        return self.origin + int(step) * STEP_MINUTES

    def counts(self, tally: Array, column: str) -> Array:
        """A column of a watch's tally, step by step."""
        rows = tally[slice(*tally["minute"].searchsorted([self.origin, self.until]))]
        steps = (rows["minute"] - self.origin) // STEP_MINUTES
        return np.bincount(steps, rows[column], self.days * STEPS_A_DAY).astype(float, copy=False)

    def baseline_of(self, tally: Array, column: str) -> Baseline:
        return Baseline(self.counts(tally, column), self.uptime, self.origin // MINUTES_A_DAY)

    def total_before(self, minutes: Array, column: str) -> Array:
        return np.asarray(self._totals(column)[self._rows_before.take(minutes - self.origin, mode="clip")])

    @cached_property
    def _rows_before(self) -> Array:
        """For each minute from the origin."""
        return np.bincount(self.minutes - self.origin + 1, minlength=1).cumsum()

    def is_down(self, minutes: Array) -> Array:
        return np.asarray(self._outages.searchsorted(minutes, "right") % 2 == 1)

    @cached_property
    def uptime(self) -> Array:
        """[day, hour]: the share of it that lay after the feed's start and in no outage."""
        lengths = np.diff(self._outages, prepend=self.origin) * (np.arange(len(self._outages)) % 2)
        downtime = np.interp(self.origin + 60 * np.arange(24 * self.days + 1), self._outages, lengths.cumsum())
        return np.asarray(1 - np.diff(downtime).reshape(-1, 24) / 60)

    @cached_property
    def _outages(self) -> Array:
        """The start and the end of each, in turn. The first is the time before the feed began."""
        starts, ends = self.minutes + 1, np.append(self.minutes, self.until)[1:]
        rates = np.arange(len(starts)) / (starts - self.first + OUTAGE_MINUTES)
        outages = np.stack([starts, ends], axis=1)[(ends - starts) * rates >= OUTAGE_MINUTES]
        return np.append([self.origin, self.first], outages)
