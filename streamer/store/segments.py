"""Segments: batches of posts as columns and an inverted index, which is what every query and job reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array, is_among
from analyzers.search.index import Index
from analyzers.series.columns import ABSENT, IDENTITY, RATING
from streamer.store import counters
from streamer.store.database import Database, Row

_BLOCK = "SELECT last_key, keys, counts, postings, names FROM postings WHERE segment = ?"


class Columns(NamedTuple):
    """A segment that is not stored yet."""

    ratings: Array
    identities: Array
    blocks: list[Index]


class SegmentHeader(NamedTuple):
    id: int
    first_seq: int
    last_seq: int
    first_time: int
    last_time: int
    size: int
    present: int  # posts that were new when it was stored


@dataclass
class Segment:
    """Reads only what is asked of it. Use it within one `db.reading()`."""

    db: Database
    header: SegmentHeader

    @property
    def size(self) -> int:
        return self.header.size

    @cached_property
    def identities(self) -> Array:
        return np.frombuffer(self.db.value("SELECT identities FROM segments WHERE id = ?", self.header.id), IDENTITY)

    @cached_property
    def ratings(self) -> Array:
        ratings = np.frombuffer(self.db.value("SELECT ratings FROM segments WHERE id = ?", self.header.id), RATING)
        if self._removed:
            ratings = ratings.copy()
            ratings["label"][is_among(self.identities["seq"], np.array(self._removed))] = ABSENT
        return ratings

    @cached_property
    def _removed(self) -> list[int]:
        """Posts that have been removed since it was stored."""
        sql = "SELECT seq FROM gone WHERE seq BETWEEN ? AND ? ORDER BY seq"
        return [seq for (seq,) in self.db.rows(sql, self.header.first_seq, self.header.last_seq)]

    def within(self, since: int = 0, until: int = 2**32) -> Array:
        """Marks the posts that are still there and lie in the range."""
        is_whole = self.header.present == self.size and not self._removed
        there = np.ones(self.size, bool) if is_whole else self.ratings["label"] != ABSENT
        if since > self.header.first_time or until <= self.header.last_time:
            there &= (self.ratings["time"] >= since) & (self.ratings["time"] < until)
        return np.asarray(there)

    def seqs_within(self, since: int = 0, until: int = 2**32) -> Array:
        return np.asarray(self.identities["seq"][self.within(since, until)])

    def index(self, key_ranges: list[tuple[int, int]]) -> Index:
        blocks: dict[int, Row] = {}
        for low, high in dict.fromkeys(key_ranges):
            rows = self.db.rows(f"{_BLOCK} AND last_key >= ? ORDER BY last_key LIMIT 1", self.header.id, high)
            if low < high:
                rows += self.db.rows(f"{_BLOCK} AND last_key >= ? AND last_key < ?", self.header.id, low, high)
            blocks |= {row[0]: row for row in rows}
        return Index.joined(
            [
                Index(np.frombuffer(keys, "<i8"), np.frombuffer(counts, "<u4"), np.frombuffer(postings, "<u4"), names)
                for _, keys, counts, postings, names in sorted(blocks.values())
            ]
        )

    def whole_index(self) -> Index:
        return self.index([(0, 2**63 - 1)])


def headers(db: Database, since: int = 0, until: int = 2**33) -> list[SegmentHeader]:
    sql = f"SELECT {', '.join(SegmentHeader._fields)} FROM segments WHERE last_time >= ? AND first_time < ? ORDER BY id"
    return [SegmentHeader(*row) for row in db.rows(sql, since, until)]


def overlapping(db: Database, since: int = 0, until: int = 2**33) -> Iterator[Segment]:
    return (Segment(db, header) for header in headers(db, since, until))


def save(db: Database, columns: Columns) -> None:
    ratings, seqs, number = columns.ratings, columns.identities["seq"], counters.take_seqs(db, 1)
    times = ratings["time"][ratings["label"] != ABSENT]
    if not len(times):
        return
    header = SegmentHeader(
        number, int(seqs.min()), int(seqs.max()), int(times.min()), int(times.max()), len(ratings), len(times)
    )
    db.execute(
        "INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *header,
        ratings.tobytes(),
        columns.identities.tobytes(),
    )
    db.execute_many(
        "INSERT INTO postings VALUES (?, ?, ?, ?, ?, ?)",
        [
            (
                number,
                int(block.keys[-1]),
                block.keys.tobytes(),
                block.counts.tobytes(),
                block.postings.tobytes(),
                block.names,
            )
            for block in columns.blocks
        ],
    )


def replace(db: Database, old: list[Segment], new: list[Columns]) -> None:
    """The new segments hold those posts of the old that were there when they were read."""
    seqs = np.concatenate([segment.identities["seq"][segment.ratings["label"] == ABSENT] for segment in old])
    db.execute_many("DELETE FROM gone WHERE seq = ?", [(seq,) for seq in seqs.tolist()])
    for table, column in (("segments", "id"), ("postings", "segment")):
        db.execute_many(f"DELETE FROM {table} WHERE {column} = ?", [(segment.header.id,) for segment in old])
    for columns in new:
        save(db, columns)


def with_removed_posts(db: Database) -> list[SegmentHeader]:
    """Segments whose index may still hold the words of deleted posts."""
    found = db.rows(
        "SELECT id FROM segments WHERE EXISTS (SELECT 1 FROM gone WHERE seq BETWEEN first_seq AND last_seq)"
    )
    return [header for header in headers(db) if (header.id,) in found]
