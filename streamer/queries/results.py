"""A page of matching posts with their total, which holds still while more posts arrive."""

from dataclasses import dataclass

import numpy as np

from analyzers.arrays import Array
from analyzers.search.query import All, Query, Searchable
from streamer.model.paging import Page
from streamer.model.ranges import Window
from streamer.queries.orders import sorted_posts
from streamer.queries.parsing import parse_query
from streamer.queries.posts import post_row
from streamer.rows import Results
from streamer.store import counters, segments
from streamer.store.database import Database


@dataclass
class _StoredBefore:
    """Matches the posts that were there when the store's next number was `seq`."""

    seq: int

    def matches(self, posts: Searchable) -> Array:
        if isinstance(posts, segments.Segment) and posts.header.last_seq < self.seq:
            return np.ones(posts.size, bool)
        return np.asarray(posts.identities["seq"] < self.seq)


def pinned(db: Database, text: str, as_of: int | None) -> tuple[Query, int]:
    """A query for the matching posts that were there at `as_of`, which is by default now."""
    as_of = counters.get(db, "next_seq") if as_of is None else as_of
    return All([parse_query(db, text) or All([]), _StoredBefore(as_of)]), as_of  # type: ignore[list-item]


def _count(db: Database, query: Query, window: Window) -> int:
    return sum(
        int(np.count_nonzero(marked & segment.within(window.since, window.until)))
        for segment in segments.overlapping(db, window.since, window.until)
        if (marked := query.matches(segment)).any()
    )


def results(
    db: Database, text: str, window: Window, sort: str, page: Page, as_of: int | None, *, fold: bool
) -> Results:
    query, as_of = pinned(db, text, as_of)
    found = sorted_posts(db, query, window, page, None, sort, fold=fold)
    return Results(_count(db, query, window), as_of, list(found))


def opinions(
    db: Database, text: str, window: Window, term: str, page: Page, as_of: int | None, *, is_praise: bool
) -> Results:
    """The posts that `targets` counts as having praised or blamed a term."""
    from streamer.queries.targets import posts_about

    query, as_of = pinned(db, text, as_of)
    found = posts_about(db, query, window, term, is_praise=is_praise)
    return Results(len(found), as_of, list(map(post_row, page.of(found))))
