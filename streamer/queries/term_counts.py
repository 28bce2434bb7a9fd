"""Counts terms from the index, over any periods."""

from collections.abc import Iterator

from analyzers.arrays import Array
from analyzers.vocabulary.counts import Part, TermCounts, count_terms
from streamer.store import segments, terms
from streamer.store.database import Database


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
