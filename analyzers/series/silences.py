"""Silences: no posts where many are usual."""

from dataclasses import replace

import numpy as np

from analyzers.arrays import Array
from analyzers.series.baseline import STEPS_A_DAY, STEPS_AN_HOUR
from analyzers.series.changes import MINUTES_A_DAY, RECOVERED, Change
from analyzers.series.feed import Feed
from analyzers.series.rhythm import DAYS_REMEMBERED, days_before, nearby_highest, ranked

MISSING_POSTS = 25  # that a quiet day would have had; by chance, none at all is then practically impossible
SHORTEST_SILENCE_MINUTES = 5  # a restart takes less
LONG_WEEKEND_MINUTES = 4 * MINUTES_A_DAY  # a longer gap is judged by the month's mean rate
LONGEST_SILENCE_MINUTES = 14 * MINUTES_A_DAY  # of a gap are examined, which bounds the work
FIRST_DAY_SHARE = 1 / 4  # of the last hour's rate is expected, while there is no earlier day to go by
GAP_MEMORY_MINUTES, USUAL_GAP_RATIO = 360, 2  # a silence must be this many times the third longest recent gap
FEWEST_ACTIVE_MINUTES = 10  # with posts, before there can be a silence


class SilenceDetector:
    def __init__(self, tally: Array, feed: Feed) -> None:
        """A part of the feed is not silent while all of it is down."""
        is_whole_feed = len(tally) == len(feed.rows)
        self._own = feed if is_whole_feed else Feed(tally, feed.until)
        self._feed = None if is_whole_feed else feed

    def next_change(self, earlier: list[Change], after: int) -> Change | None:
        own = self._own
        counts = own.counts(own.rows, "posts")
        low = self._quiet_hours(counts)
        starts, ends = own.minutes + 1, np.append(own.minutes, own.until)[1:]
        gaps = ends - starts
        # Only gaps that could possibly matter are looked at closely.
        highest = max(np.nanmax(low, initial=0), counts[: STEPS_A_DAY * 2].max() * STEPS_AN_HOUR * FIRST_DAY_SHARE)
        could_matter = (gaps / 60 * highest >= MISSING_POSTS) | (gaps > LONG_WEEKEND_MINUTES)
        is_new = (ends > after) & (starts > (earlier[-1].started if earlier else 0))
        for row in np.flatnonzero((gaps >= SHORTEST_SILENCE_MINUTES) & could_matter & is_new).tolist():
            span = np.arange(starts[row], min(ends[row], starts[row] + LONGEST_SILENCE_MINUTES))
            hourly = self._expected_after(row, span, low)
            # Some feeds come in bursts, every quarter of an hour say.
            recent_gaps = gaps[own.minutes.searchsorted(own.minutes[row] - GAP_MEMORY_MINUTES) : row]
            shortest = max(SHORTEST_SILENCE_MINUTES, USUAL_GAP_RATIO * np.sort(np.append(recent_gaps, [0, 0, 0]))[-3])
            missed = np.flatnonzero((hourly.cumsum() / 60 >= MISSING_POSTS) & (span - span[0] + 1 >= shortest))
            if len(missed) and row >= FEWEST_ACTIVE_MINUTES and (detected := int(span[missed[0]]) + 1) > after:
                return Change(-1, int(starts[row]), detected, float(hourly[: missed[0] + 1].mean()), 0.0)
        return None

    def ending(self, earlier: list[Change], change: Change) -> Change:  # noqa: ARG002
        resumed = self._own.minutes[self._own.minutes.searchsorted(change.detected) :]
        return replace(change, ended=int(resumed[0]) + 1, outcome=RECOVERED) if len(resumed) else change

    def _quiet_hours(self, counts: Array) -> Array:
        """For each hour, what a quiet day of last week had; NaN if there was none."""
        hourly = counts.reshape(-1, STEPS_AN_HOUR).sum(axis=1)
        hourly[: -((self._own.origin - self._own.first) // 60)] = np.nan
        past = days_before(hourly.reshape(-1, 24), 7)
        return -nearby_highest(-np.fmin(ranked(past, 0.5), past[..., 0]), 1).ravel()

    def _expected_after(self, row: int, span: Array, low: Array) -> Array:
        """For each minute of the gap after a row, the posts an hour that a quiet day would have had."""
        own = self._own

        def posts_in_last(minutes: int) -> int:
            return int(own.rows["posts"][own.minutes.searchsorted(span[0] - minutes) : row + 1].sum())

        # A feed's first day has no earlier one to go by. Later days of a silence go by its first.
        hours = (span[0] + (span - span[0]) % MINUTES_A_DAY - own.origin) // 60
        hourly = np.nan_to_num(low[hours], nan=posts_in_last(60) * FIRST_DAY_SHARE)
        # In a thin feed no one hour is sure to have posts, but a gap longer than any weekend should.
        mean_hour = posts_in_last(DAYS_REMEMBERED * MINUTES_A_DAY) / DAYS_REMEMBERED / 24
        hourly[LONG_WEEKEND_MINUTES:] = hourly[LONG_WEEKEND_MINUTES:].clip(mean_hour)
        return np.asarray(hourly * ~self._feed.is_down(span) if self._feed else hourly)
