"""Keeps the index tidy: merges small segments, and rids it of posts that were deleted, erased or pruned."""

import time
from collections import defaultdict

import numpy as np

from analyzers.arrays import is_among
from analyzers.series.columns import DAY
from analyzers.text.language import language_numbers
from analyzers.text.tokenizer import tokenize
from streamer.ingest.batches import columns_of
from streamer.model.batch_size import batch_slices
from streamer.model.limits import BATCH_POSTS
from streamer.queries.term_counts import count_days
from streamer.store import backlog, counters, mood, posts, segments
from streamer.store.database import Database
from streamer.store.posts import StoredPost
from streamer.store.segments import Columns, Segment, SegmentHeader

FAN_IN = 8  # this many segments of like size become one


def merge_small_segments(db: Database) -> None:
    tiers: dict[int, list[SegmentHeader]] = defaultdict(list)
    for header in segments.headers(db):
        if header.present < BATCH_POSTS // 4:
            tiers[header.present.bit_length() // 3].append(header)
    for tier in tiers.values():
        while len(tier) >= FAN_IN:
            count = int(np.cumsum([header.present for header in tier[:500]]).searchsorted(BATCH_POSTS)) + 1
            rebuild(db, tier[:count])
            del tier[:count]


def rebuild_stale_segments(db: Database, most: int | None = None) -> None:
    for header in segments.with_removed_posts(db)[:most]:
        rebuild(db, [header])


def rebuild(db: Database, headers: list[SegmentHeader]) -> None:
    """Only the holder of the `track` turn replaces segments, so the slow part needs no lock on the store."""
    with db.reading():
        old = [Segment(db, header) for header in headers]
        kept = [post for segment in old for post in posts.by_seq(db, segment.seqs_within().tolist())]
    new = [_columns(kept[part]) for part in batch_slices([post.text for post in kept])]
    with db.writing():
        segments.replace(db, old, new)


def _columns(some: list[StoredPost]) -> Columns:
    batch, languages = tokenize([post.text for post in some]), language_numbers([post.language for post in some])
    columns = columns_of(batch, posts.ratings_of(some), [post.author for post in some], languages)
    columns.identities["seq"] = [post.seq for post in some]
    return columns


def erase_authors(db: Database, *, whatever_the_time: bool = False) -> int:
    if not (erased := posts.pending_erasures(db)):
        return 0
    authors, limits = np.array(sorted(erased.items())).T
    seqs: list[int] = []
    with db.reading():
        for segment in segments.overlapping(db):
            theirs = np.flatnonzero(is_among(segment.identities["author"], authors))
            if len(theirs):
                in_time = (
                    segment.ratings["time"][theirs]
                    <= limits[authors.searchsorted(segment.identities["author"][theirs])]
                )
                seqs += segment.identities["seq"][theirs[in_time | whatever_the_time]].tolist()
    with db.writing():
        return posts.finish_erasures(db, erased, seqs)


def prune(db: Database, before: int) -> int:
    """Drops the posts of whole UTC days before a time, once their rollups are final. Returns how many."""
    before = min(before, int(time.time()))
    # Posts older than the horizon are refused from then on, so it goes no further than it must.
    last = mood.latest_minutes(db, before - before % DAY - 1, 1)
    before = last[0][0] - last[0][0] % DAY + DAY if last else 0
    while before > counters.get(db, "pruned_before"):
        count_days(db, backlog.pending(db, "terms", before))
        with db.writing():
            if backlog.pending(db, "alerts", before):
                return 0  # the alert job has yet to see them
            if not backlog.pending(db, "terms", before):
                counters.put(db, "pruned_before", before)
    dropped, horizon = 0, counters.get(db, "pruned_before")
    for header in segments.headers(db, until=horizon):
        with db.writing():
            count = posts.drop(db, Segment(db, header).seqs_within(until=horizon).tolist())
            counters.add(db, "pruned", count)
        rebuild(db, [header])
        dropped += count
    return dropped
