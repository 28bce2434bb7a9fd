"""Surges: far more posts than the baseline expects, and more than the rest of the feed explains.

Windows of several lengths are scanned with a likelihood ratio, as in Kulldorff, "Prospective time periodic
geographical disease surveillance using a scan statistic" (2001). Counts are negative binomial, not Poisson, so that a
busy watch too must nearly double. The constants were chosen on the real feed of `benchmarks/news.py`.
"""

from dataclasses import replace

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import kernel
from analyzers.series.baseline import STEPS_A_DAY, STEPS_AN_HOUR
from analyzers.series.changes import MINUTES_A_DAY, NEW_NORMAL, RECOVERED, Change
from analyzers.series.feed import Feed
from analyzers.series.rhythm import DAYS_REMEMBERED, days_before

# News shows in the number of speakers, over 2 to 24 hours. A flood shows in the number of posts, within minutes.
WINDOW_STEPS = {"speakers": (24, 48, 96, 192, 288), "posts": (1, 3, 12, 72, 288)}
THRESHOLD = 8.0  # of the log likelihood ratio, at one false alarm a month
DISPERSION = 30  # the negative binomial's shape: chance moves a window's rate by about a fifth
LEAST_EXCESS = {"speakers": 3, "posts": 40}  # fewer are not worth an alert, however unlikely
RECORD_RATIO = 2  # times the second largest excess of recent days is a flood, since reposts come in wild bursts
STEADY_FEED_POSTS = 10  # the weight of the prior that the rest of the feed has not moved

CALM_RATIO = 1.5  # times the expected rate; below what raises an alert, so that a rate near that does not flap
CALM_POSTS = 30  # that the surge's rate would bring in the span that must be calm, so that a lull is not its end
SHORTEST_CALM_STEPS, LONGEST_CALM_STEPS = STEPS_AN_HOUR, 8 * STEPS_AN_HOUR
SETTLING_DAYS = 2  # whole days after which a surge is the new normal, as the baseline then expects it


def window_sums(values: Array, length: int) -> Array:
    """For each step, the sum of the window that ends with it."""
    totals = values.cumsum()
    totals[length:] -= totals[:-length].copy()
    return totals


def log_likelihood_ratios(counts: Array, expected: Array) -> Array:
    """Of the rate that was seen against the one expected, for counts that are above it."""
    seen, expected = np.maximum(counts, expected), expected.clip(1e-9)
    return np.asarray(
        seen * np.log(seen.clip(1e-9) / expected)
        - (seen + DISPERSION) * np.log((seen + DISPERSION) / (expected + DISPERSION))
    )


@kernel
def _mark_unlikely(totals: Array, length: int, least: float, threshold: float, is_unlikely: Array) -> None:
    """Marks the steps whose windows might pass. The log likelihood ratio is at most half of chi squared."""
    for step in range(len(is_unlikely)):
        first = max(step + 1 - length, 0)
        expected = totals[1, step + 1] - totals[1, first]
        excess = totals[0, step + 1] - totals[0, first] - expected
        is_unlikely[step] = (excess >= least) & (excess * excess > 2 * threshold * expected)


class SurgeDetector:
    def __init__(self, tally: Array, feed: Feed, false_alarms: float) -> None:
        self._feed, self._threshold = feed, THRESHOLD - np.log(false_alarms)
        self._baselines = {column: feed.baseline_of(tally, column) for column in WINDOW_STEPS}
        self._surges = [
            (column, length, self._surging(column, length))
            for column in WINDOW_STEPS
            for length in WINDOW_STEPS[column]
        ]

    def next_change(self, earlier: list[Change], after: int) -> Change | None:
        feed = self._feed
        calm = feed.step(earlier[-1].ended or 0) if earlier else 0
        hits = [
            (int(step) + 1, length, column)
            for column, length, steps in self._surges
            for step in steps[steps >= max(feed.step(after), calm + length - 1 if earlier else 0)][:1]
        ]
        if not hits:
            return None
        end, length, column = min(hits)
        first, baseline, posts = max(end - 2 * length, calm), self._baselines[column], self._baselines["posts"]
        margins = baseline.counts[first:end] - CALM_RATIO * baseline.expected[first:end]
        onset = end - 1 - int(margins[::-1].cumsum().argmax())
        now = float(STEPS_AN_HOUR * posts.counts[onset:end].mean())
        return Change(1, feed.minute(onset), feed.minute(end), posts.usual(onset, end), now)

    def ending(self, earlier: list[Change], change: Change) -> Change:  # noqa: ARG002
        feed, settled = self._feed, (change.detected // MINUTES_A_DAY + 1 + SETTLING_DAYS) * MINUTES_A_DAY
        started, detected, last = feed.step(change.started), feed.step(change.detected), feed.step(settled)
        needed = max(detected - started, CALM_POSTS * STEPS_AN_HOUR / max(change.after, 1))
        length = int(np.clip(needed, SHORTEST_CALM_STEPS, LONGEST_CALM_STEPS))
        steps, margins = np.arange(detected, min(last, feed.steps)), []
        for baseline in self._baselines.values():
            expected = baseline.expected_without_surge(started, steps)
            margins.append(window_sums(baseline.counts[steps] - CALM_RATIO * expected, length)[length - 1 :])
        if len(calm := np.flatnonzero(np.max(margins, axis=0) <= 0)):
            return replace(change, ended=feed.minute(detected + calm[0] + length), outcome=RECOVERED)
        return replace(change, ended=settled, outcome=NEW_NORMAL) if last <= feed.steps else change

    def _surging(self, column: str, length: int) -> Array:
        """The steps with which a surging window ends."""
        baseline, is_unlikely = self._baselines[column], np.empty(self._feed.steps, bool)
        _mark_unlikely(baseline.totals, length, LEAST_EXCESS[column], self._threshold, is_unlikely)
        if not len(steps := is_unlikely.nonzero()[0]):
            return steps
        counts, expected = baseline.windows(steps, length)
        is_surging = log_likelihood_ratios(counts, expected) > self._threshold
        if column == "posts" and is_surging.any():
            excess = window_sums(baseline.counts - baseline.expected, length).reshape(-1, STEPS_A_DAY).max(axis=1)
            records = np.sort(days_before(excess, DAYS_REMEMBERED, fill=0), axis=1)[:, -2]
            is_surging &= counts - expected >= RECORD_RATIO * records[steps // STEPS_A_DAY]
        if not is_surging.any():
            return steps[:0]
        # A watch that only follows the feed is no news: half the evidence must remain once that is allowed for.
        steps, counts, expected = steps[is_surging], counts[is_surging], expected[is_surging]
        whole, whole_expected = self._feed.baseline(column).windows(steps, length)
        rest, rest_expected = whole - counts, (whole_expected - expected).clip(0)
        rise = ((rest + STEADY_FEED_POSTS) / (rest_expected + STEADY_FEED_POSTS)).clip(1)
        return np.asarray(steps[log_likelihood_ratios(counts, rise * expected) > self._threshold / 2])
