"""Rebuilds segments: small ones are merged, and removed posts are dropped from the index.

Only the holder of the `upkeep` lock replaces segments, so the slow part needs no lock on the store.
"""

from collections import defaultdict

import numpy as np

from analyzers.text.language import language_numbers
from analyzers.text.tokenizer import tokenize
from streamer.ingest.batches import columns_of
from streamer.model.batch_size import batch_slices
from streamer.model.events import Posts
from streamer.model.limits import BATCH_POSTS
from streamer.store import backlog, posts, segments
from streamer.store.database import Database
from streamer.store.posts import StoredPost
from streamer.store.segments import Columns, Segment, SegmentHeader

FAN_IN = 8  # this many segments of similar size are merged into one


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
    for header in segments.stale(db)[:most]:
        rebuild(db, [header])


def rebuild(db: Database, headers: list[SegmentHeader]) -> None:
    with db.reading():
        old = [Segment(db, header) for header in headers]
        kept = [post for segment in old for post in posts.by_seq(db, segment.seqs_within().tolist())]
        changed = {seq for segment in old for seq in segment.changed}
    new = [_columns(kept[part]) for part in batch_slices([post.text for post in kept])]
    with db.writing():
        segments.replace(db, old, new)
        # Watches may match the fields that these have gained.
        backlog.note(db, np.array([post.created_at for post in kept if post.seq in changed]), ("alerts",))


def _columns(some: list[StoredPost]) -> Columns:
    batch, languages = tokenize([post.text for post in some]), language_numbers([post.language for post in some])
    authors, fields, sources = zip(*((post.author, post.fields, post.source) for post in some), strict=True)
    described = Posts(author=list(authors), fields=list(fields), source=list(sources))
    columns = columns_of(batch, posts.ratings_of(some), described, languages)
    columns.identities["seq"] = [post.seq for post in some]
    return columns
