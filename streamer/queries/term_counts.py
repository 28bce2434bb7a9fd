"""Counts terms from the index, over any periods."""

from collections.abc import Iterator

import numpy as np

from analyzers.arrays import Array
from analyzers.vocabulary.counts import Part, TermCounts, count_terms
from streamer.store import segments, terms
from streamer.store.database import Database


def count_periods(db: Database, starts: Array, ends: Array) -> list[TermCounts]:
    """The periods are in order and do not overlap."""

    def parts(periods: Array) -> Iterator[Part]:
        starts, ends = periods.T
        for segment in segments.overlapping(db, int(starts[0]), int(ends[-1])):
            times = segment.ratings["time"]
            numbers = starts.searchsorted(times, "right") - 1
            numbers[~segment.within() | (times >= ends[numbers])] = -1
            if numbers.max() >= 0:
                yield Part(segment.whole_index(), segment.ratings, numbers)

    with db.reading():
        return count_terms(parts, np.stack([starts, ends], axis=1), [phrase.term for phrase in terms.phrases(db)])
