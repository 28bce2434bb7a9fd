"""Matching posts, newest first."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from analyzers.arrays import Array
from analyzers.series.columns import LABELS, event_keys
from streamer.model.paging import Page
from streamer.model.ranges import Window
from streamer.rows import PostRow, moment
from streamer.store import posts, segments
from streamer.store.database import Database
from streamer.store.posts import StoredPost

if TYPE_CHECKING:
    from analyzers.search.query import Query


def post_row(post: StoredPost) -> PostRow:
    return PostRow(
        post.id,
        moment(post.created_at),
        post.author or None,
        post.text,
        post.label,
        post.score,
        post.language,
        post.repost_of or None,
        post.source_name or None,
        post.url or None,
        None if post.score is None else post.scored_by,
        post.fields,
    )


def search(
    db: Database, query: "Query | None", window: Window, page: Page, label: str | None = None
) -> Iterator[PostRow]:
    """Posts of the same second are ordered by content, so that two stores of one feed list them alike."""
    wanted, found = page.end, [np.empty((2, 0), np.int64)]
    with db.reading():
        for header in sorted(segments.headers(db, window.since, window.until), key=lambda header: -header.last_time):
            segment = segments.Segment(db, header)
            if wanted and found[0].shape[1] == wanted and header.last_time < found[0][0, -1] >> 31:
                break
            if (marked := query.matches(segment) if query else np.ones(segment.size, bool)).any():
                marked &= segment.within(window.since, window.until)
                marked &= segment.ratings["label"] == LABELS.index(label) if label else True
                ratings, identities = segment.ratings.compress(marked), segment.identities.compress(marked)
                found.append(np.array([event_keys(ratings, identities), identities["seq"]]))
                if wanted:
                    found = [_newest(found, wanted)]
    yield from _rows(db, _newest(found, wanted)[1, page.offset :])


def in_stored_order(db: Database, query: "Query | None", window: Window) -> Iterator[PostRow]:
    """A segment at a time, so that memory does not grow with the result. Use it within `db.reading()`."""
    for header in sorted(segments.headers(db, window.since, window.until), key=lambda header: header.first_seq):
        segment = segments.Segment(db, header)
        marked = segment.within(window.since, window.until) & (query.matches(segment) if query else True)
        yield from _rows(db, np.sort(segment.identities["seq"][marked]))


def _rows(db: Database, seqs: Array) -> Iterator[PostRow]:
    for first in range(0, len(seqs), posts.ROWS_A_PAGE):
        yield from map(post_row, posts.by_seq(db, seqs[first : first + posts.ROWS_A_PAGE].tolist()))


def _newest(found: list[Array], most: int | None) -> Array:
    together = np.hstack(found)
    return together[:, np.argsort(-together[0], kind="stable")[:most]]
