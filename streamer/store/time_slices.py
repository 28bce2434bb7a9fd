"""The posts of a slice of time, read from segments as columns in event order."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from analyzers.arrays import Array
from analyzers.search.query_set import QuerySet
from analyzers.series.columns import HOUR, IDENTITY, LABELS, MINUTE, RATING, TALLY_BLOCK_SECONDS, event_keys
from analyzers.series.voices import Matched
from streamer.store import mood, pruned, segments
from streamer.store.database import Database


def matched_by_segment(db: Database, queries: QuerySet, since: int, until: int) -> Iterator[Matched]:
    """Use it within `db.reading()`."""
    for segment in segments.overlapping(db, since, until) if since < until else ():
        if len((hits := queries.hits(segment)).posts):
            hits = hits.among(segment.within(since, until))
            yield Matched(hits.queries, segment.ratings.take(hits.posts), segment.identities.take(hits.posts))


def matched(db: Database, queries: QuerySet, since: int, until: int) -> Matched:
    """Query by query, and in event order within each."""
    with db.reading():
        pieces = list(matched_by_segment(db, queries, since, until))
    nothing = np.empty(0, np.int64), np.empty(0, RATING), np.empty(0, IDENTITY)
    numbers, ratings, identities = map(joined, zip(nothing, *pieces, strict=True))
    order = np.argsort(event_keys(ratings, identities))
    if queries.size > 1:
        order = order[np.argsort(numbers.astype(np.min_scalar_type(queries.size))[order], kind="stable")]
    return Matched(numbers[order], ratings.take(order), identities.take(order))


def joined(arrays: Sequence[Array]) -> Array:
    """`np.concatenate` would copy records field by field."""
    return np.concatenate([array.view(np.uint8) for array in arrays]).view(arrays[0].dtype)


def slices(db: Database, starts: Sequence[int], most_posts: int) -> Iterator[tuple[int, int]]:
    """Spans of whole minutes that cover from each start to the end of its block, and no pruned day.

    A block has at most one of the starts. Only a single minute may have more than `most_posts`.
    """
    first_of = {start - start % TALLY_BLOCK_SECONDS: start - start % MINUTE for start in starts}
    for _, blocks in groupby(first_of, pruned.days(db).searchsorted):
        for group in grouped(db, list(blocks), TALLY_BLOCK_SECONDS, most_posts):
            since, until = first_of[group[0]], group[-1] + TALLY_BLOCK_SECONDS
            if len(group) > 1:
                yield since, until
            else:
                for minutes in grouped(db, range(since, until, MINUTE), MINUTE, most_posts):
                    yield minutes[0], minutes[-1] + MINUTE


def grouped(db: Database, starts: Sequence[int], span: int, most_posts: int) -> Iterator[list[int]]:
    """Some periods in groups that fit in memory together with whatever lies between them."""
    if not starts:
        return
    periods, sums = mood.sums(db, min(span, HOUR), starts[0], starts[-1] + span)
    totals = np.append(0, sums[:, : len(LABELS)].sum(axis=1).cumsum())
    before, through = (totals[periods.searchsorted(np.add(starts, shift))] for shift in (0, span))
    first = 0
    while first < len(starts):
        last = max(int(through.searchsorted(before[first] + most_posts, "right")), first + 1)
        yield list(starts[first:last])
        first = last


def start_of_last(db: Database, count: int, since: int, until: int) -> int:
    """The earliest minute from `since` on after which at most `count` posts come before `until`."""
    minutes, sums = mood.sums(db, MINUTE, since, until)
    is_too_early = sums[::-1, : len(LABELS)].sum(axis=1).cumsum()[::-1] > count
    return int((minutes[is_too_early] + MINUTE).max(initial=since))


def periods_with_posts(db: Database, span: int, since: int = 0) -> list[int]:
    """Leaving out pruned days."""
    hours, _ = mood.sums(db, HOUR, since, 2**33)
    return sorted(set((hours - hours % span)[~pruned.includes(db, hours)].tolist()))


def spread(count: int, most: int) -> Array:
    """Up to `most` of the numbers below `count`, evenly spaced: a sample that is the same every time."""
    return np.arange(min(count, most)) * count // max(min(count, most), 1)
