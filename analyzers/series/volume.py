"""Surges and silences: far more posts than is usual for the hour, or none where many are."""

from dataclasses import replace

import numpy as np

from analyzers.arrays import Array
from analyzers.series.changes import MINUTES_A_DAY, NEW_NORMAL, RECOVERED, Change
from analyzers.series.rhythm import DAYS_REMEMBERED, days_before, nearby_hours, ranked

STEP_MINUTES = 5  # counts are compared at this resolution
STEPS_AN_HOUR, STEPS_A_DAY = 60 // STEP_MINUTES, MINUTES_A_DAY // STEP_MINUTES
WINDOW_STEPS = (1, 3, 12, 72, 288)  # five minutes to a day, so that both sudden and slow surges show

# Multiples of the most that is usual. They lie apart, so that a rate near one of them does not flap.
SURGE_RATIO, CALM_RATIO = 2.0, 1.3
LEAST_EXCESS = {"voices": 10, "posts": 40}  # fewer are not worth an alert, however unlikely
RECORD_RATIO = 2  # times the second largest excess of recent days, since bursts of reposts are far from Poisson
SECOND_OF_SEVEN = 0.83  # the quantile of a week's days that leaves out only the busiest
THIN_SHARE = 0.5  # of the mean hour is the least that is usual, since a thin feed's median hour is empty
# A young feed has no usual day. Any hour may then be this many times the busiest so far, or on the first day of
# WAKING_POSTS, since it may have begun at night. In its first hours nothing is judged.
YOUNG_HOURS, UNJUDGED_HOURS, YOUNG_RATIO, WAKING_POSTS = 72, 3, 1.5, 60
CALM_POSTS = 30  # that the surge's rate would bring in the span that must be calm, so that a lull is not its end
SETTLING_STEPS = 2 * STEPS_A_DAY  # a surge that lasts this long is the new normal

MISSING_POSTS = 25  # that a quiet day would have had; by chance, none at all is then practically impossible
SHORTEST_SILENCE_MINUTES = 5  # a restart takes less
LONG_WEEKEND_MINUTES = 4 * MINUTES_A_DAY  # a longer gap is judged by the month's mean rate
LONGEST_SILENCE_MINUTES = 14 * MINUTES_A_DAY  # of a gap are examined, which bounds the work
FIRST_DAY_SHARE = 1 / 4  # of the last hour's rate is expected, while there is no earlier day to go by
GAP_MEMORY_MINUTES, USUAL_GAP_RATIO = 360, 2  # a silence must be this many times the third longest recent gap
FEWEST_ACTIVE_MINUTES = 10  # with posts, before there can be a silence


class _Grid:
    """A tally as dense counts, from the start of its first day to the end of the day of `until`."""

    def __init__(self, tally: Array, until: int) -> None:
        self.rows = tally[tally["minute"] < until]
        self.first = int(self.rows["minute"][0]) if len(self.rows) else until
        self.origin = self.first - self.first % MINUTES_A_DAY
        self.days = (until - self.origin) // MINUTES_A_DAY + 1
        self.steps = (until - self.origin) // STEP_MINUTES  # the complete ones

    def counts(self, column: str) -> Array:
        return np.bincount(
            (self.rows["minute"] - self.origin) // STEP_MINUTES, self.rows[column], self.days * STEPS_A_DAY
        )

    def past_hours(self, counts: Array, days: int) -> Array:
        """[day, hour, earlier day]; NaN where the feed had not begun."""
        hourly = counts.reshape(-1, STEPS_AN_HOUR).sum(axis=1).astype(float)
        hourly[: -((self.origin - self.first) // 60)] = np.nan
        return days_before(hourly.reshape(-1, 24), days)


def _window_sums(values: Array, length: int) -> Array:
    totals = values.cumsum()
    totals[length:] -= totals[:-length].copy()
    return totals


class _Level:
    """One count beside the most that is usual for it."""

    def __init__(self, grid: _Grid, column: str) -> None:
        self.counts, self._least = grid.counts(column), LEAST_EXCESS[column]
        past = grid.past_hours(self.counts, 14)
        usual = ranked(past[..., 7:], 0.5)
        second_busiest, this_weekday = ranked(past[..., 7:], SECOND_OF_SEVEN), ranked(past[..., ::7], 0.0)
        high = np.fmax(second_busiest, this_weekday)
        thin = THIN_SHARE * np.nan_to_num(past).mean(axis=(1, 2))[:, None]
        high = np.maximum(nearby_hours(high, 1).max(axis=-1), thin)
        hourly = self.counts.reshape(-1, STEPS_AN_HOUR).sum(axis=1)
        busiest = np.maximum.accumulate(np.append(0, hourly[:-1]))
        hours_old = np.arange(len(hourly)) - (grid.first - grid.origin) / 60
        high = np.where(
            hours_old > YOUNG_HOURS,
            high.ravel(),
            np.where(
                hours_old >= UNJUDGED_HOURS, YOUNG_RATIO * np.maximum(busiest, WAKING_POSTS * (hours_old < 24)), np.nan
            ),
        )
        usual = np.where(
            hours_old > YOUNG_HOURS, np.fmax(usual, thin).ravel(), (hourly.cumsum() - hourly) / hours_old.clip(1)
        )
        self.known = np.repeat(np.isfinite(high), STEPS_AN_HOUR)
        self.high = np.repeat(np.nan_to_num(high), STEPS_AN_HOUR) / STEPS_AN_HOUR
        self.usual = np.repeat(usual, STEPS_AN_HOUR) / STEPS_AN_HOUR
        self.excess = (self.counts - self.high) * self.known

    def surging(self, length: int, threshold: float) -> Array:
        excess, high = _window_sums(self.excess, length), _window_sums(self.high, length)
        # Square roots make Poisson noise alike at every level. Bursts of reposts are far wilder
        # than that, so the excess must also dwarf the second worst that recent days have seen.
        surprise = 2 * (np.sqrt((high + excess).clip(0)) - np.sqrt(high.clip(0)))
        peaks = days_before(excess.reshape(-1, STEPS_A_DAY).max(axis=1), DAYS_REMEMBERED, fill=0)
        record = np.repeat(np.sort(peaks, axis=1)[:, -2], STEPS_A_DAY)
        return np.asarray(
            (surprise > threshold)
            & (excess >= np.maximum((SURGE_RATIO - 1) * high, np.maximum(RECORD_RATIO * record, self._least)))
        )


class SurgeDetector:
    """Watches all posts, and distinct voices too, which show a smaller surge sooner."""

    def __init__(self, tally: Array, until: int, false_alarms: float) -> None:
        self._grid = _Grid(tally, until)
        self._posts = _Level(self._grid, "posts")
        threshold = np.sqrt(2 * np.log(max(30 * STEPS_A_DAY / false_alarms, 2)))
        levels = (self._posts, _Level(self._grid, "voices"))
        self._surging = [
            (levels[0].surging(length, threshold) | levels[1].surging(length, threshold))[: self._grid.steps]
            for length in WINDOW_STEPS
        ]

    def _step(self, minute: int) -> int:
        return max((minute - self._grid.origin) // STEP_MINUTES, 0)

    def _minute(self, step: int) -> int:
        return self._grid.origin + int(step) * STEP_MINUTES

    def next_change(self, earlier: list[Change], after: int) -> Change | None:
        calm = self._step(earlier[-1].ended or 0) if earlier else 0
        hits = []
        for length, surging in zip(WINDOW_STEPS, self._surging, strict=True):
            first = max(self._step(after), calm + length - 1 if earlier else 0)
            hits += [(first + step + 1, length) for step in np.flatnonzero(surging[first:])[:1]]
        if not hits:
            return None
        end, length = min(hits)
        first = max(end - 2 * length, calm)
        posts, usual = self._posts.counts[first:end], self._posts.usual[first:end]
        onset = int((posts - CALM_RATIO * self._posts.high[first:end])[::-1].cumsum()[::-1].argmax())
        before, now = (float(STEPS_AN_HOUR * values[onset:].mean()) for values in (usual, posts))
        return Change(1, self._minute(first + onset), self._minute(end), before, now)

    def ending(self, earlier: list[Change], change: Change) -> Change:  # noqa: ARG002
        """Calm is judged against the day that the surge began, before it could pass for usual."""
        started, detected = self._step(change.started), self._step(change.detected)
        length = int(
            np.clip(max(detected - started, CALM_POSTS * STEPS_AN_HOUR / change.after), STEPS_AN_HOUR, STEPS_A_DAY)
        )
        steps = np.arange(detected, min(detected + SETTLING_STEPS, self._grid.steps))
        high = self._posts.high[started + (steps - started) % STEPS_A_DAY] if len(steps) else steps
        usual = self._posts.usual[started + (steps - started) % STEPS_A_DAY] if len(steps) else steps
        margin = self._posts.counts[steps] - np.maximum(high, CALM_RATIO * usual)
        calm = np.flatnonzero(_window_sums(margin, length)[length - 1 :] <= 0)
        if len(calm):
            return replace(change, ended=self._minute(detected + calm[0] + length), outcome=RECOVERED)
        return (
            replace(change, ended=self._minute(detected + SETTLING_STEPS), outcome=NEW_NORMAL)
            if len(steps) == SETTLING_STEPS
            else change
        )


class SilenceDetector:
    def __init__(self, tally: Array, until: int, false_alarms: float) -> None:  # noqa: ARG002
        self._grid, self._until = _Grid(tally, until), until

    def next_change(self, earlier: list[Change], after: int) -> Change | None:
        grid, minutes = self._grid, self._grid.rows["minute"].astype(np.int64)
        counts = grid.counts("posts")
        past = grid.past_hours(counts, 7)
        low = nearby_hours(np.fmin(ranked(past, 0.5), past[..., 0]), 1).min(axis=-1).ravel()
        starts, ends = minutes + 1, np.append(minutes[1:], self._until)
        gaps = ends - starts
        # Only gaps that could possibly matter are looked at closely.
        most_missed = (
            gaps
            / 60
            * max(np.nanmax(low, initial=0), counts[: STEPS_A_DAY * 2].max() * STEPS_AN_HOUR * FIRST_DAY_SHARE)
        )
        is_long = (gaps >= SHORTEST_SILENCE_MINUTES) & ((most_missed >= MISSING_POSTS) | (gaps > LONG_WEEKEND_MINUTES))
        for row in np.flatnonzero(is_long & (ends > after) & (starts > (earlier[-1].started if earlier else 0))):
            last_hour = grid.rows["posts"][minutes.searchsorted(minutes[row] - 59) : row + 1].sum()
            span = np.arange(starts[row], min(ends[row], starts[row] + LONGEST_SILENCE_MINUTES))
            # A feed's first day has no earlier one to go by. Later days of a silence go by its first.
            hourly = np.nan_to_num(
                low[(span[0] + (span - span[0]) % MINUTES_A_DAY - grid.origin) // 60], nan=last_hour * FIRST_DAY_SHARE
            )
            # In a thin feed no one hour is sure to have posts, but a gap longer than any weekend should.
            month = grid.rows["posts"][minutes.searchsorted(minutes[row] - DAYS_REMEMBERED * MINUTES_A_DAY) : row].sum()
            hourly[LONG_WEEKEND_MINUTES:] = hourly[LONG_WEEKEND_MINUTES:].clip(month / DAYS_REMEMBERED / 24)
            if hourly.sum() / 60 < MISSING_POSTS:
                continue
            # Some feeds come in bursts, every quarter of an hour say.
            usual_gap = np.sort(
                np.append(gaps[minutes.searchsorted(minutes[row] - GAP_MEMORY_MINUTES) : row], [0, 0, 0])
            )[-3]
            missed = np.flatnonzero(
                (hourly.cumsum() / 60 >= MISSING_POSTS)
                & (span - span[0] + 1 >= max(SHORTEST_SILENCE_MINUTES, USUAL_GAP_RATIO * usual_gap))
            )
            if len(missed) and row >= FEWEST_ACTIVE_MINUTES and (detected := int(span[missed[0]]) + 1) > after:
                return Change(-1, int(starts[row]), detected, float(hourly[: missed[0] + 1].mean()), 0.0)
        return None

    def ending(self, earlier: list[Change], change: Change) -> Change:  # noqa: ARG002
        minutes = self._grid.rows["minute"]
        resumed = minutes[minutes.searchsorted(change.detected) :]
        return replace(change, ended=int(resumed[0]) + 1, outcome=RECOVERED) if len(resumed) else change
