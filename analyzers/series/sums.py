"""Sums posts' ratings by period."""

import numpy as np

from analyzers.arrays import Array, run_starts
from analyzers.compiled import kernel
from analyzers.series.columns import MOOD_COLUMNS

_REPOSTS, _SCORE = MOOD_COLUMNS.index("reposts"), MOOD_COLUMNS.index("score")


@kernel
def add_moods(ratings: Array, posts: Array, groups: Array, edges: Array, sums: Array) -> None:
    """Adds some posts, each to its group of `sums`: [group, period, MOOD_COLUMNS]. `edges` lie between the periods."""
    period = 0
    for i in range(len(posts)):
        rating = ratings[posts[i]]
        # Most posts are in the period of the one before.
        if (period and rating.time < edges[period - 1]) or (period < len(edges) and rating.time >= edges[period]):
            period, beyond = 0, len(edges)
            while period < beyond:
                middle = (period + beyond) // 2
                period, beyond = (middle + 1, beyond) if edges[middle] <= rating.time else (period, middle)
        sums[groups[i], period, rating.label] += 1
        sums[groups[i], period, _REPOSTS] += rating.repost
        sums[groups[i], period, _SCORE] += rating.score


def moods_by_run(ratings: Array, keys: Array) -> tuple[Array, Array]:
    """The key of each run of equal keys, and the MOOD_COLUMNS of its posts."""
    is_first = run_starts(keys)
    sums = np.zeros((np.count_nonzero(is_first), 1, len(MOOD_COLUMNS)), np.int64)
    add_moods(ratings, np.arange(len(keys)), is_first.cumsum() - 1, np.empty(0, np.int64), sums)
    return keys[is_first], sums[:, 0]
