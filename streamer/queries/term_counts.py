"""Counts terms from the index: into each day's rollup, or over any stretch of time that a query asks for."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from analyzers.arrays import Array
from analyzers.series.columns import DAY
from analyzers.vocabulary.counts import Part, TermCounts, count_terms
from streamer.store import backlog, counters, segments, terms
from streamer.store.backlog import Pending
from streamer.store.database import Database
from streamer.store.time_slices import grouped

GROUP_POSTS = 100_000


def count_periods(db: Database, starts: Array, ends: Array) -> list[TermCounts]:
    """The periods are in order and do not overlap."""

    def parts() -> Iterator[Part]:
        for segment in segments.overlapping(db, int(starts[0]), int(ends[-1])):
            times = segment.ratings["time"]
            periods = starts.searchsorted(times, "right") - 1
            periods[~segment.within() | (times >= ends[periods])] = -1
            if periods.max() >= 0:
                yield Part(segment.whole_index(), segment.ratings, periods)

    with db.reading():
        return count_terms(parts, len(starts), [phrase.term for phrase in terms.phrases(db)])


def count_days(db: Database, days: list[Pending], most_groups: int | None = None) -> None:
    """The latest first, since those are what people are looking at."""
    horizon = counters.get(db, "pruned_before")
    starts = [day.start for day in days if day.start >= horizon]
    groups = list(grouped(db, starts, DAY, GROUP_POSTS))[::-1][:most_groups]
    if len(groups) > 1 and most_groups is None:
        with ThreadPoolExecutor(2, "count") as threads:
            list(threads.map(partial(_count_group, db, days), groups))
    else:
        for group in groups:
            _count_group(db, days, group)


def _count_group(db: Database, days: list[Pending], group: list[int]) -> None:
    counts = count_periods(db, np.array(group), np.add(group, DAY))
    with db.writing():
        for start, counted in zip(group, counts, strict=True):
            terms.save_day(db, start, counted)
        backlog.clear(db, "terms", [day for day in days if group[0] <= day.start <= group[-1]])
