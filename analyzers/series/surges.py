"""Surges: far more posts than the baseline expects, and more than the rest of the feed explains.

Windows of several lengths are scanned with a likelihood ratio, as in Kulldorff, "Prospective time periodic
geographical disease surveillance using a scan statistic" (2001). Counts are negative binomial, not Poisson, so that a
busy watch too must nearly double. The constants were chosen on the real feed of `benchmarks/news.py`.
"""

from dataclasses import replace

import numpy as np

from analyzers.arrays import Array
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
        before, now = (float(STEPS_AN_HOUR * values[onset:end].mean()) for values in (posts.usual, posts.counts))
        return Change(1, feed.minute(onset), feed.minute(end), before, now)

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
        baseline = self._baselines[column]
        counts, expected = window_sums(baseline.counts, length), window_sums(baseline.expected, length)
        excess, least = counts - expected, np.array(LEAST_EXCESS[column])
        if column == "posts":
            peaks = days_before(excess.reshape(-1, STEPS_A_DAY).max(axis=1), DAYS_REMEMBERED, fill=0)
            least = np.repeat(RECORD_RATIO * np.sort(peaks, axis=1)[:, -2], STEPS_A_DAY).clip(least)
        steps = np.flatnonzero((excess >= least)[: self._feed.steps])
        steps = steps[log_likelihood_ratios(counts[steps], expected[steps]) > self._threshold]
        if not len(steps):
            return np.asarray(steps)
        # A watch that only follows the feed is no news: half the evidence must remain once that is allowed for.
        whole, counts, expected = self._feed.baseline(column), counts[steps], expected[steps]
        rest = window_sums(whole.counts, length)[steps] - counts
        rest_expected = (window_sums(whole.expected, length)[steps] - expected).clip(0)
        rise = ((rest + STEADY_FEED_POSTS) / (rest_expected + STEADY_FEED_POSTS)).clip(1)
        return np.asarray(steps[log_likelihood_ratios(counts, rise * expected) > self._threshold / 2])
