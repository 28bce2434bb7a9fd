"""Each watch's mood lately against its usual, from the rollups alone."""

import numpy as np

from analyzers.arrays import Array
from analyzers.series.columns import DAY, HOUR, MOOD_COLUMNS, SCORE_UNIT, UNRATED
from analyzers.series.shift_scan import SMALLEST_SHIFT
from streamer.queries.mood import mean_of, posts_in
from streamer.queries.parsing import both
from streamer.rows import EVERYTHING, Standing, Watch, moment
from streamer.store import counters, mood, watches
from streamer.store.database import Database

LATELY = (3 * HOUR, DAY, 7 * DAY)  # the shortest that has enough posts is taken
USUAL_DAYS, ENOUGH_POSTS, FEWEST_POSTS = 28, 60, 10
SCORE_SPREAD = 0.6  # the standard deviation of posts' scores
_SCORE = MOOD_COLUMNS.index("score")


def standings(db: Database) -> list[Standing]:
    until, configured = mood.latest_minute(db) // HOUR * HOUR + HOUR, watches.from_config(db)
    return [_standing(db, watch, until, watch.name in configured) for watch in watches.listed(db)]


def _standing(db: Database, watch: Watch, until: int, from_config: bool) -> Standing:
    first = until - max(LATELY) - USUAL_DAYS * DAY
    is_whole = watch.name == EVERYTHING.name
    starts, sums = mood.sums(db, HOUR, first, until) if is_whole else mood.watch_sums(db, watch.name, first, until)
    running = np.vstack([np.zeros((1, len(MOOD_COLUMNS)), np.int64), sums.cumsum(axis=0)])

    def periods(end: int, length: int, count: int) -> Array:
        return np.diff(running[starts.searchsorted(end - length * np.arange(count, -1, -1))], axis=0)

    span = next((span for span in LATELY if _rated(periods(until, span, 1))[0] >= ENOUGH_POSTS), LATELY[-1])
    (lately,), before = periods(until, span, 1), periods(until - span, span, USUAL_DAYS * DAY // span)
    muted = " ".join(f'NOT author:"{author}"' for author in watch.muted) * (not is_whole)
    return Standing(
        *(watch.name, both(watch.query, muted), moment(max(until - span, 0)), moment(until)),
        *(int(posts_in(lately)), _mean(lately), _mean(before.sum(axis=0)), _verdict(lately, before)),
        days=[_mean(day) for day in periods(until, DAY, USUAL_DAYS)],
        from_config=from_config,
        as_of=counters.get(db, "next_seq" if is_whole else "tallied_seq"),
    )


def _rated(sums: Array) -> Array:
    return np.asarray(sums[..., :UNRATED].sum(axis=-1))


def _mean(sums: Array) -> float | None:
    return mean_of(int(sums[_SCORE]), int(_rated(sums)))


def _verdict(lately: Array, before: Array) -> str:
    """A change must be beyond both chance and the watch's own ups and downs over spans of this length."""
    if min(count := _rated(lately), (counts := _rated(before)).sum()) < FEWEST_POSTS:
        return "unknown"
    usual, means = before[:, _SCORE].sum() / counts.sum(), before[:, _SCORE] / counts.clip(1)
    wander = np.sqrt(np.average((means - usual) ** 2, weights=counts)) / SCORE_UNIT
    shift = (lately[_SCORE] / count - usual) / SCORE_UNIT
    reach = max(SMALLEST_SHIFT, 2 * wander, 2 * SCORE_SPREAD * np.sqrt(1 / count + 1 / counts.sum()))
    return "usual" if abs(shift) < reach else "lower" if shift < 0 else "higher"
