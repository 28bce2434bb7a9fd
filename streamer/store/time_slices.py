"""The posts of a slice of time, read from segments as columns in event order."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from analyzers.arrays import Array
from analyzers.search.query import Query
from analyzers.series.columns import HOUR, IDENTITY, LABELS, RATING, event_keys
from analyzers.series.voices import originals, voices
from streamer.store import mood, pruned, segments
from streamer.store.database import Database

SLICE_POSTS = 300_000


class TimeSlice:
    """`matches` has, for each query, the numbers of the posts that match it, in order."""

    def __init__(
        self, db: Database, since: int, until: int, queries: Sequence[Query], *, matching_only: bool = False
    ) -> None:
        ratings, identities, count = [np.empty(0, RATING)], [np.empty(0, IDENTITY)], 0
        matches: list[list[Array]] = [[np.empty(0, np.int32)] for _ in queries]
        with db.reading():
            for segment in segments.overlapping(db, since, until):
                found = [query.matches(segment) for query in queries]
                if matching_only and not any(marked.any() for marked in found):
                    continue
                places = np.flatnonzero(
                    segment.within(since, until) & (np.any(found, axis=0) if matching_only else True)
                )
                for numbers, marked in zip(matches, found, strict=True):
                    numbers.append(count + np.flatnonzero(marked[places]).astype(np.int32))
                ratings.append(segment.ratings.take(places))
                identities.append(segment.identities.take(places))
                count += len(places)
        self.ratings, self.identities = joined(ratings), joined(identities)
        order = np.argsort(event_keys(self.ratings, self.identities))
        self.ratings, self.identities = self.ratings.take(order), self.identities.take(order)
        ranks = np.empty(count, np.int32)
        ranks[order] = np.arange(count)
        self.matches = [np.sort(ranks[np.concatenate(numbers)]) for numbers in matches]

    @cached_property
    def is_original(self) -> Array:
        return originals(self.ratings, self.identities)

    @cached_property
    def is_voice(self) -> Array:
        return voices(self.ratings, self.identities, self.is_original)


def joined(arrays: list[Array]) -> Array:
    """`np.concatenate` would copy records field by field."""
    return np.frombuffer(b"".join(array.tobytes() for array in arrays), arrays[0].dtype)


def grouped(db: Database, starts: Sequence[int], span: int, most_posts: int) -> Iterator[list[int]]:
    """Some periods in groups that fit in memory together with whatever lies between them."""
    if not starts:
        return
    hours, sums = mood.sums(db, HOUR, starts[0], starts[-1] + span)
    totals = np.append(0, sums[:, : len(LABELS)].sum(axis=1).cumsum())
    before, through = (totals[hours.searchsorted(np.add(starts, shift))] for shift in (0, span))
    first = 0
    while first < len(starts):
        last = max(int(through.searchsorted(before[first] + most_posts, "right")), first + 1)
        yield list(starts[first:last])
        first = last


def periods_with_posts(db: Database, span: int, since: int = 0) -> list[int]:
    """Leaving out pruned days."""
    hours, _ = mood.sums(db, HOUR, since, 2**33)
    return sorted(set((hours - hours % span)[~pruned.includes(db, hours)].tolist()))


def spread(count: int, most: int) -> Array:
    """Up to `most` of the numbers below `count`, evenly spaced: a sample that is the same every time."""
    return np.arange(min(count, most)) * count // max(min(count, most), 1)
