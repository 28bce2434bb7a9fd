"""Matching posts in any order, and with copies folded. All but the plain newest first need every match at once."""

from collections.abc import Iterator

import numpy as np
from msgspec import structs

from analyzers.arrays import Array, run_starts
from analyzers.errors import UsageError
from analyzers.search.fields import Kinds, field_key
from analyzers.search.query import Query
from analyzers.series.columns import LABELS, SCORE_UNIT, UNRATED, event_keys
from streamer.model.paging import FOLDING_ORDERS, ORDERS, Page
from streamer.model.ranges import Window
from streamer.queries.matches import Matches
from streamer.queries.posts import post_row, search
from streamer.rows import FoldedPost, PostRow
from streamer.store import fields, posts
from streamer.store.database import Database

NEUTRAL_REACH = 0.45 * SCORE_UNIT  # about the score at which a neutral post becomes positive or negative
REPOST_FIELDS = ("reposts", "retweets", "retweet_count", "retweets_count", "retweetcount")


def sorted_posts(
    db: Database, query: Query | None, window: Window, page: Page, label: str | None, sort: str, *, fold: bool
) -> Iterator[PostRow]:
    if sort == "newest" and not fold:
        return search(db, query, window, page, label)
    name, _, direction = sort.removesuffix(":desc").partition(":")
    with db.reading():
        kinds = {field_key(field): kind for field, kind in fields.catalog(db).items()} if sort not in ORDERS[:4] else {}
        if sort not in ORDERS and (field_key(name) not in kinds or direction not in ("", "asc")):
            raise UsageError(f"there is no order {sort!r:.60}; use {', '.join([*ORDERS, *kinds]):.300}")
        keys = (
            [key for key in REPOST_FIELDS if key in kinds]
            if sort == "reposted"
            else [field_key(name)] * (sort not in ORDERS)
        )
        found = Matches.of(db, query, window, keys[:1])
        if label or sort == "unsure":
            found = found.only(
                found.ratings["label"] == LABELS.index(label) if label else found.ratings["label"] != UNRATED
            )
        fold, copies = fold or sort in FOLDING_ORDERS, np.ones(len(found), np.int64)
        if fold:
            _, groups, counts = np.unique(found.identities["text_key"], return_inverse=True, return_counts=True)
            copies = counts[groups]
        if sort in ORDERS:
            ranks = _ranks(found, sort, copies)
        else:
            is_text = (
                kinds[keys[0]] & (Kinds.TEXT | Kinds.BOOLEAN) and np.isnan(found.numbers[found.keys != 0]).mean() > 0.5
            )
            values = _places_in_alphabet(db, found, keys[0]) if is_text else found.numbers
            ranks = values if direction else -values
        newest = -event_keys(found.ratings, found.identities)
        candidates = np.arange(len(found))
        if fold:  # each text stands as its original, or else as its first copy in this order
            (candidates := np.empty(len(counts), np.int64))[groups] = np.arange(len(found))
            copied = np.flatnonzero(copies > 1)
            order = copied[np.lexsort([key[copied] for key in (-newest, ranks, found.ratings["repost"], groups)])]
            firsts = order[run_starts(groups[order])]
            candidates[groups[firsts]] = firsts
        if page.end and page.end < len(candidates):
            last = np.partition(ranks[candidates], page.end - 1)[page.end - 1]
            candidates = candidates[~(ranks[candidates] > last)]
        chosen = candidates[np.lexsort((newest[candidates], ranks[candidates]))][page.offset : page.end]
    return _rows(db, found.identities["seq"][chosen], copies[chosen] if fold else None)


def _ranks(found: Matches, sort: str, copies: Array) -> Array:
    """The lowest comes first, and NaN last."""
    ratings = found.ratings
    scores = np.where(ratings["label"] == UNRATED, np.nan, ratings["score"])
    if sort in ("newest", "oldest"):
        return np.asarray(ratings["time"] * (1.0 if sort == "oldest" else -1.0))
    if sort in ("negative", "positive"):
        return scores if sort == "negative" else -scores
    if sort == "reposted":
        return np.asarray(-np.fmax(copies - 1, found.numbers))
    return np.where(ratings["label"] == LABELS.index("neutral"), 2 * NEUTRAL_REACH - np.abs(scores), np.abs(scores))


def _places_in_alphabet(db: Database, found: Matches, key: str) -> Array:
    values, firsts, groups = np.unique(found.keys, return_index=True, return_inverse=True)
    names = found.values(db, key, firsts)
    places = np.argsort(sorted(range(len(names)), key=lambda number: names[number].casefold()))
    return np.where(values == 0, np.nan, places)[groups]


def _rows(db: Database, seqs: Array, copies: Array | None) -> Iterator[PostRow]:
    counts = {} if copies is None else dict(zip(seqs.tolist(), copies.tolist(), strict=True))
    for first in range(0, len(seqs), posts.ROWS_A_PAGE):
        for post in posts.by_seq(db, seqs[first : first + posts.ROWS_A_PAGE].tolist()):
            yield FoldedPost(*structs.astuple(post_row(post)), counts[post.seq]) if counts else post_row(post)  # type: ignore[call-arg]
