"""Segments: batches of posts as columns and an inverted index, which is what every query and job reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array, is_among
from analyzers.search.fields import FieldColumn
from analyzers.search.index import Index
from analyzers.series.columns import ABSENT, IDENTITY, RATING
from streamer.store import counters, fields
from streamer.store.database import Database, Row

MANY_KEYS = 400  # are in nearly every block, which one statement fetches sooner
_BLOCK = "SELECT last_key, keys, counts, postings, names FROM postings WHERE segment = ?"


class Columns(NamedTuple):
    """A segment that is not stored yet."""

    ratings: Array
    identities: Array
    blocks: list[Index]
    fields: dict[str, FieldColumn]

    def only(self, kept: Array) -> "Columns":
        """With no trace of the posts that a mask leaves out."""
        if kept.all():
            return self
        blocks = list(Index.joined(self.blocks).only(kept).blocks())
        own = {name: column.only(kept) for name, column in self.fields.items()}
        return Columns(self.ratings[kept], self.identities[kept], blocks, own)


class SegmentHeader(NamedTuple):
    id: int
    first_seq: int
    last_seq: int
    first_time: int
    last_time: int
    size: int
    present: int  # less than the size only in store format 1, whose segments held duplicates too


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

    @cached_property
    def changed(self) -> list[int]:
        """Posts that have been given their fields since it was stored."""
        sql = "SELECT seq FROM changed WHERE seq BETWEEN ? AND ?"
        seqs = np.array([seq for (seq,) in self.db.rows(sql, self.header.first_seq, self.header.last_seq)], np.int64)
        return list(map(int, np.intersect1d(seqs, self.identities["seq"])))

    def within(self, since: int = 0, until: int = 2**32) -> Array:
        """Marks the posts that are still there and lie in the range."""
        is_whole = self.header.present == self.size and not self._removed
        there = np.ones(self.size, bool) if is_whole else self.ratings["label"] != ABSENT
        if since > self.header.first_time or until <= self.header.last_time:
            there &= (self.ratings["time"] >= since) & (self.ratings["time"] < until)
        return np.asarray(there)

    def seqs_within(self, since: int = 0, until: int = 2**32) -> Array:
        return np.asarray(self.identities["seq"][self.within(since, until)])

    def field(self, key: str) -> list[FieldColumn]:
        if key not in self._fields:
            self._fields[key] = fields.columns(self.db, self.header.id, key)
        return self._fields[key]

    @cached_property
    def _fields(self) -> dict[str, list[FieldColumn]]:
        return {}

    def index(self, key_ranges: list[tuple[int, int]]) -> Index:
        if len(key_ranges) > MANY_KEYS:
            return self.whole_index()
        blocks: dict[int, Row] = {}
        covered = -1  # the keys from the last range's up to this one are in hand
        for low, high in sorted(key_ranges):
            if high <= covered:
                continue
            rows = self.db.rows(f"{_BLOCK} AND last_key >= ? ORDER BY last_key LIMIT 1", self.header.id, high)
            covered = rows[0][0] if rows else 2**63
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
    if not (size := len(columns.ratings)):
        return
    times, seqs, number = columns.ratings["time"], columns.identities["seq"], counters.take_seqs(db, 1)
    header = SegmentHeader(number, int(seqs.min()), int(seqs.max()), int(times.min()), int(times.max()), size, size)
    row = (*header, columns.ratings.tobytes(), columns.identities.tobytes())
    db.insert("segments", ", ".join((*SegmentHeader._fields, "ratings", "identities")), [row])
    blocks = [
        (number, int(keys[-1]), keys.tobytes(), counts.tobytes(), postings.tobytes(), names)
        for keys, counts, postings, names in columns.blocks
    ]
    db.insert("postings", "segment, last_key, keys, counts, postings, names", blocks)
    fields.save(db, number, columns.fields)


def replace(db: Database, old: list[Segment], new: list[Columns]) -> None:
    """The new segments hold the posts of the old as they were when their `ratings` and `changed` were read."""
    removed = np.concatenate([segment.identities["seq"][segment.ratings["label"] == ABSENT] for segment in old])
    db.execute_among("DELETE FROM gone WHERE seq IN", removed.tolist())
    db.execute_among("DELETE FROM changed WHERE seq IN", [seq for segment in old for seq in segment.changed])
    for table, column in (("segments", "id"), ("postings", "segment"), ("field_columns", "segment")):
        db.execute_many(f"DELETE FROM {table} WHERE {column} = ?", [(segment.header.id,) for segment in old])
    for columns in new:
        save(db, columns)


def rerate(db: Database, seq: int, rating: Array) -> None:
    for segment in overlapping(db, int(rating["time"]), int(rating["time"]) + 1):
        if segment.header.first_seq <= seq <= segment.header.last_seq:
            ratings = np.frombuffer(
                db.value("SELECT ratings FROM segments WHERE id = ?", segment.header.id), RATING
            ).copy()
            ratings[segment.identities["seq"] == seq] = rating
            db.execute("UPDATE segments SET ratings = ? WHERE id = ?", ratings.tobytes(), segment.header.id)


def save_columns(db: Database, header: SegmentHeader, ratings: Array, identities: Array) -> None:
    """For the same posts, scored again."""
    sql = "UPDATE segments SET ratings = ?, identities = ? WHERE id = ?"
    db.execute(sql, ratings.tobytes(), identities.tobytes(), header.id)


def stale(db: Database) -> list[SegmentHeader]:
    """Segments that may still hold the words of deleted posts, or lack fields that their posts have gained."""
    within = "WHERE seq BETWEEN first_seq AND last_seq"
    sql = (
        f"SELECT id FROM segments WHERE EXISTS (SELECT 1 FROM gone {within}) OR EXISTS (SELECT 1 FROM changed {within})"
    )
    found = {number for (number,) in db.rows(sql)}
    return [header for header in headers(db) if header.id in found]
