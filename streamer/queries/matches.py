"""The posts that match a query, as columns, for questions that rank or group them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analyzers.arrays import Array
from analyzers.search.fields import SOURCE, field_key
from analyzers.search.query import Query
from analyzers.series.columns import IDENTITY, RATING
from streamer.model.ranges import Window
from streamer.store import posts, segments
from streamer.store.database import Database
from streamer.store.time_slices import joined


@dataclass
class Matches:
    ratings: Array
    identities: Array
    keys: Array  # of one field: a hash of each post's value, or zero
    numbers: Array  # and that value as a number, or NaN

    @classmethod
    def of(cls, db: Database, query: Query | None, window: Window, field_keys: Sequence[str] = ()) -> "Matches":
        """Use it within `db.reading()`."""
        parts = [(np.empty(0, RATING), np.empty(0, IDENTITY), np.empty(0, np.int64), np.empty(0))]
        for segment in segments.overlapping(db, window.since, window.until):
            if query and not (marked := query.matches(segment)).any():
                continue
            rows = np.flatnonzero(segment.within(window.since, window.until) & (marked if query else True))
            keys, numbers = np.zeros(segment.size, np.int64), np.full(segment.size, np.nan)
            for column in (column for key in field_keys for column in segment.field(key)):
                keys[column.posts], numbers[column.posts] = column.keys[column.codes], column.numbers[column.codes]
            parts.append((segment.ratings.take(rows), segment.identities.take(rows), keys[rows], numbers[rows]))
        return cls(*map(joined, zip(*parts, strict=True)))

    def __len__(self) -> int:
        return len(self.ratings)

    def only(self, rows: Array) -> "Matches":
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Matches(self.ratings.take(rows), self.identities.take(rows), self.keys[rows], self.numbers[rows])

    def values(self, db: Database, key: str, rows: Array) -> list[str]:
        """A field's values as some of these posts spell them, since the columns hold only hashes."""
        return [
            post.source_name
            if key == SOURCE
            else next((str(value) for name, value in post.fields.items() if field_key(name) == key), "")
            for post in posts.by_seq(db, self.identities["seq"][rows].tolist())
        ]
