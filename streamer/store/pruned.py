"""The UTC days whose posts have been dropped. Their rollups are final."""

from collections.abc import Iterable

import numpy as np

from analyzers.arrays import Array, is_among
from analyzers.series.columns import DAY
from streamer.store.database import Database


def days(db: Database) -> Array:
    return np.array([start for (start,) in db.rows("SELECT start FROM pruned_days ORDER BY start")], np.int64)


def includes(db: Database, times: Array) -> Array:
    """Marks the times that fall on such a day."""
    return is_among(times - times % DAY, days(db))


def add(db: Database, starts: Iterable[int]) -> None:
    db.insert("pruned_days", "start", [(start,) for start in starts], "DO NOTHING")


def horizon(db: Database) -> int:
    """The end of the last such day, or 0."""
    return int(days(db).max(initial=-DAY)) + DAY
