"""Mood over time: from the rollups for the whole feed, and from the index for a query."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from analyzers.arrays import Array
from analyzers.series.columns import DAY, HOUR, LABELS, MINUTE, MOOD_COLUMNS, SCORE_UNIT, UNRATED
from streamer.queries.timeline import Timeline
from streamer.rows import Mood, moment
from streamer.store import mood, pruned
from streamer.store.database import Database

if TYPE_CHECKING:
    from analyzers.search.query import Query


def feed_sums(db: Database, timeline: Timeline) -> Array:
    """[period, MOOD_COLUMNS] over all posts, pruned ones too."""
    if not timeline.is_aligned_to(MINUTE):
        from analyzers.search.query import All

        return np.asarray(matching_sums(db, [All([])], timeline)[0])
    starts, sums = mood.sums(
        db, HOUR if timeline.is_aligned_to(HOUR) else MINUTE, int(timeline.edges[0]), int(timeline.edges[-1])
    )
    totals = np.vstack([np.zeros(len(MOOD_COLUMNS), np.int64), sums.cumsum(axis=0)])
    return np.diff(totals[starts.searchsorted(timeline.edges)], axis=0)


def matching_sums(
    db: Database, queries: Sequence["Query"], timeline: Timeline, *, reposts: bool = True, among: "Query | None" = None
) -> Array:
    """[query, period, MOOD_COLUMNS] over the posts that are kept, and that match `among` too."""
    from analyzers.search.query_set import QuerySet  # these load numba, which the rollups can do without
    from analyzers.series.sums import add_moods
    from streamer.store import segments

    sums = np.zeros((len(queries), len(timeline), len(MOOD_COLUMNS)), np.int64)
    since, until, between = int(timeline.edges[0]), int(timeline.edges[-1]), timeline.edges[1:-1].copy()
    wanted = QuerySet(queries)
    for segment in segments.overlapping(db, since, until) if len(timeline) else ():
        if among and not (is_among := among.matches(segment)).any():
            continue
        if len((hits := wanted.hits(segment)).posts):
            is_counted = segment.within(since, until) & (is_among if among else True)
            hits = hits.among(is_counted if reposts else is_counted & ~segment.ratings["repost"])
            add_moods(segment.ratings, hits.posts, hits.queries, between, sums)
    return sums


def posts_in(sums: Array) -> Array:
    return np.asarray(sums[..., : len(LABELS)].sum(axis=-1))


def mean_of(score: float, rated: float) -> float | None:
    return round(score / rated / SCORE_UNIT, 4) if rated else None


def means_in(sums: Array) -> list[float | None]:
    return list(map(mean_of, sums[:, -1].tolist(), sums[:, :UNRATED].sum(axis=1).tolist()))


def mood_over_time(db: Database, query: "Query | None", timeline: Timeline) -> list[Mood]:
    sums = matching_sums(db, [query], timeline)[0] if query else feed_sums(db, timeline)
    days = pruned.days(db)  # a query cannot count their posts
    has_pruned = days.searchsorted(timeline.edges[1:]) > days.searchsorted(timeline.edges[:-1] - DAY, "right")
    partial = timeline.partial | (bool(query) & has_pruned)
    columns = zip(
        timeline.starts.tolist(),
        posts_in(sums).tolist(),
        means_in(sums),
        sums[:, : len(LABELS)].tolist(),
        partial.tolist(),
        strict=True,
    )
    return [
        Mood(moment(start), posts, mean, negative, neutral, positive, unrated, cut)
        for start, posts, mean, (negative, neutral, positive, unrated), cut in columns
    ]
