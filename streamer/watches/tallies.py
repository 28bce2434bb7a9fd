"""Counts the posts of some series, a slice of time at a time, so that work and memory follow what has changed."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array
from analyzers.search.query_set import QuerySet
from analyzers.series.columns import HOUR, TALLY_BLOCK_SECONDS
from analyzers.series.sums import moods_by_run
from analyzers.series.voices import Counted, Matched, counted, tally
from streamer.model.overlap import map_ahead
from streamer.rows import EVERYTHING, Watch
from streamer.store import counters, mood, segments, time_slices, watches
from streamer.store.database import Database
from streamer.watches.series import Series, query_of, series_of

SLICE_HITS = 450_000  # posts in a slice, each counted once for each series that it matches
MOST_HITS_A_POST = 12  # with more, the series are counted a few at a time
LEAST_HITS_A_POST = 0.25  # that is allowed for, since a rare word may have been common at another time
REMEMBERED_POSTS = 4_000_000  # before a slice, for its copies and repeated authors; at 185 a second, a whole block


class _Counts(NamedTuple):
    seq: int  # the store's next number when they were taken
    tallies: dict[tuple[str, str], Array]
    hours: Array  # each is a series' number over the start of an hour
    sums: Array


class Tallier:
    def __init__(self, db: Database, series: Sequence[Series]) -> None:
        self._db, self._series, self._queries = db, series, QuerySet([one.query for one in series])
        self._is_capped = np.array([not one.author for one in series])  # an author who is watched is not
        self._has_rollups = self._is_capped & [one.watch.name != EVERYTHING.name for one in series]

    def counted(self, since: int, until: int) -> Counted:
        db = self._db
        with db.reading():
            first = time_slices.start_of_last(db, REMEMBERED_POSTS, since - since % TALLY_BLOCK_SECONDS, since)
            earlier = time_slices.matched_by_segment(db, self._queries, first, since)
            return counted(time_slices.matched(db, self._queries, since, until), earlier, self._is_capped)

    def hits_a_post(self, since: int) -> Array:
        """For each series, the share of the posts that it matches, in the largest segment since a time."""
        with self._db.reading():
            if not (headers := segments.headers(self._db, since)):
                return np.zeros(len(self._series))
            segment = segments.Segment(self._db, max(headers, key=lambda header: header.size))
            return np.bincount(self._queries.hits(segment).queries, minlength=len(self._series)) / segment.size

    def slices(self, starts: Sequence[int]) -> Iterator[tuple[int, int]]:
        """From each start to the end of its block."""
        hits = max(self.hits_a_post(min(starts, default=0)).sum(), LEAST_HITS_A_POST)
        return time_slices.slices(self._db, starts, int(SLICE_HITS / hits))

    def save(self, starts: Sequence[int]) -> None:
        """Replaces the series' tallies, and their watches' rollups, from each start to the end of its block."""
        db, names = self._db, np.array([one.watch.name for one in self._series], object)
        spans = list(self.slices(starts))
        for (since, until), found in zip(spans, map_ahead(self._count, spans), strict=True):
            with db.writing():
                counters.put(db, "tallied_seq", found.seq)
                watches.save_tallies(db, found.tallies, since, until)
                mood.clear_watch_hours(db, names[self._has_rollups], since - since % HOUR, until)
                mood.save_watch_hours(db, names[found.hours >> 32].tolist(), found.hours % 2**32, found.sums)

    def _count(self, span: tuple[int, int]) -> _Counts:
        with self._db.reading():
            posts, seq = self.counted(*span), counters.get(self._db, "next_seq")
            hours, sums = self._hours(posts.matched, span[0])
        numbers, rows = tally(posts)
        each = np.split(rows, numbers.searchsorted(np.arange(1, len(self._series))))
        return _Counts(
            seq, {one.key: own for one, own in zip(self._series, each, strict=True) if one.measures}, hours, sums
        )

    def _hours(self, matched: Matched, since: int) -> tuple[Array, Array]:
        """The hours and their sums, which include the posts of the first hour that came before the slice."""

        def summed(piece: Matched) -> tuple[Array, Array]:
            rows = np.flatnonzero(self._has_rollups[piece.series])
            ratings = piece.ratings.take(rows)
            return moods_by_run(ratings, piece.series[rows] << 32 | ratings["time"] // HOUR * HOUR)

        keys, sums = summed(matched)
        if since % HOUR and self._has_rollups.any():
            earlier = time_slices.matched_by_segment(self._db, self._queries, since - since % HOUR, since)
            keys, parts = map(np.concatenate, zip((keys, sums), *map(summed, earlier), strict=True))
            keys, places = np.unique(keys, return_inverse=True)
            np.add.at(sums := np.zeros((len(keys), parts.shape[1]), np.int64), places, parts)
        return keys, sums


def tally_watches(db: Database, watched: Sequence[Watch], starts: Sequence[int]) -> None:
    """From each start to the end of its block."""
    if not starts:
        return
    every = [series for watch in watched for series in series_of(watch)]
    # A watch's rollups need its whole query, which is usually that of its first series.
    every += [Series(watch, "", query_of(watch), ()) for watch in watched if series_of(watch)[0].author]
    shares = Tallier(db, every).hits_a_post(starts[0])
    for _, batch in groupby(zip(shares.cumsum() // MOST_HITS_A_POST, every, strict=True), lambda pair: pair[0]):
        Tallier(db, [series for _, series in batch]).save(starts)
