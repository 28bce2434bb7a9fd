"""Sums posts' marks by period."""

from analyzers.arrays import Array
from analyzers.compiled import kernel
from analyzers.series.columns import MOOD_COLUMNS

_REPOSTS, _SCORE = MOOD_COLUMNS.index("reposts"), MOOD_COLUMNS.index("score")


@kernel
def add_moods(ratings: Array, chosen: Array, edges: Array, sums: Array) -> None:
    """Adds the chosen posts to `sums`, [period, MOOD_COLUMNS]. `edges` are the times between the periods."""
    period = 0
    for i in range(len(ratings)):
        if chosen[i]:
            mark = ratings[i]
            # Most posts are in the period of the one before.
            if (period and mark.time < edges[period - 1]) or (period < len(edges) and mark.time >= edges[period]):
                period, beyond = 0, len(edges)
                while period < beyond:
                    middle = (period + beyond) // 2
                    period, beyond = (middle + 1, beyond) if edges[middle] <= mark.time else (period, middle)
            sums[period, mark.label] += 1
            sums[period, _REPOSTS] += mark.repost
            sums[period, _SCORE] += mark.score
