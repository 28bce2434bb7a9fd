"""A watch's mood beside what its detector expected."""

import numpy as np

from analyzers.arrays import Array
from analyzers.series.columns import MINUTE, SCORE_UNIT, TALLY_BLOCK_SECONDS
from analyzers.series.feed import Feed
from analyzers.series.languages import merged
from analyzers.series.shifts import MoodDetector
from streamer.queries.mood import mean_of
from streamer.queries.timeline import Timeline
from streamer.rows import Watch, Watched, moment
from streamer.store import alerts, models, watches
from streamer.store.database import Database
from streamer.watches.history import EPOCH_SECONDS
from streamer.watches.series import series_of

LONGEST_BAND = 4 * EPOCH_SECONDS


def watched(db: Database, watch: Watch, timeline: Timeline, *, band: bool) -> list[Watched]:
    since, until, subject = int(timeline.edges[0]), int(timeline.edges[-1]), series_of(watch)[0].author
    band &= until - since <= LONGEST_BAND
    tally = watches.tally(db, watch.name, subject, since - (EPOCH_SECONDS if band else TALLY_BLOCK_SECONDS), until)

    def summed(minutes: Array, values: Array) -> Array:
        return np.diff(np.append(0, values.cumsum())[minutes.searchsorted(timeline.edges // MINUTE)])

    posts, voices, scores = (summed(tally["minute"], tally[name]) for name in ("posts", "voices", "score"))
    lows = highs = np.full(len(timeline), np.nan)
    if band and voices.any():
        changes = [
            alert.as_change()
            for alert in alerts.listed(db, watch.name)
            if (alert.subject, alert.measure) == (subject, "mood")
        ]
        breaks = [at // MINUTE for at in models.changes(db)]
        minutes, expected, variance = MoodDetector(
            tally, Feed(tally, until // MINUTE), watch.false_alarms, breaks
        ).band(changes)
        voiced = (whole := merged(tally))[whole["minute"].searchsorted(minutes)]
        weights = voiced["voices"] * np.isfinite(expected)
        counts = np.where((counts := summed(minutes, weights)) > 0, counts, np.nan)
        spread = voiced["square"].sum() / voiced["voices"].sum() / SCORE_UNIT**2
        middle = summed(minutes, np.nan_to_num(expected) * weights) / counts
        reach = 2 * np.sqrt((summed(minutes, variance * weights) + spread) / counts)
        lows, highs = (middle - reach).clip(-1), (middle + reach).clip(max=1)
    bounds = ([None if np.isnan(value) else value for value in side.round(3).tolist()] for side in (lows, highs))
    columns = zip(timeline.starts.tolist(), posts.tolist(), scores.tolist(), voices.tolist(), *bounds, strict=True)
    return [
        Watched(moment(start), count, mean_of(score, count_of_voices), low, high)
        for start, count, score, count_of_voices, low, high in columns
    ]
