"""Rollups of the whole feed by minute and by hour, and of each watch by hour. They outlive the posts."""

import time
from collections.abc import Iterable, Sequence

import numpy as np

from analyzers.arrays import Array
from analyzers.series.columns import HOUR, LABELS, MINUTE, MOOD_COLUMNS
from streamer.store.database import Database, Row

_TABLES = {MINUTE: "minute_rollups", HOUR: "hour_rollups"}
_COLUMNS = ", ".join(("start", *MOOD_COLUMNS))
_POSTS = " + ".join(LABELS)


def add(db: Database, ratings: Array, sign: int = 1) -> None:
    from analyzers.series.sums import moods_by_run  # it loads numba, which readers of the rollups can do without

    ratings = ratings.take(np.argsort(ratings["time"], kind="stable"))
    for span, table in _TABLES.items():
        starts, sums = moods_by_run(ratings, ratings["time"].astype(np.int64) // span * span)
        additions = ", ".join(f"{name} = {table}.{name} + excluded.{name}" for name in MOOD_COLUMNS)
        rows = np.column_stack([starts, sign * sums]).tolist()
        db.insert(table, _COLUMNS, rows, f"(start) DO UPDATE SET {additions}")
        if sign < 0:
            db.execute_many(f"DELETE FROM {table} WHERE start = ? AND {_POSTS} = 0", starts[:, None].tolist())


def clear_watch_hours(db: Database, watches: Iterable[str], since: int, until: int) -> None:
    sql = "DELETE FROM watch_rollups WHERE watch = ? AND start >= ? AND start < ?"
    db.execute_many(sql, [(watch, since, until) for watch in watches])


def save_watch_hours(db: Database, watches: Sequence[str], starts: Array, sums: Array) -> None:
    """For each row, its watch, the start of its hour, and its MOOD_COLUMNS."""
    if len(watches):
        columns = dict(zip(MOOD_COLUMNS, sums.T.tolist(), strict=True))
        db.insert_new("watch_rollups", {"watch": watches, "start": starts.tolist(), **columns})


def sums(db: Database, span: int, since: int, until: int) -> tuple[Array, Array]:
    """The starts of the minutes or hours that have posts, and their MOOD_COLUMNS."""
    sql = f"SELECT {_COLUMNS} FROM {_TABLES[span]} WHERE start >= ? AND start < ? ORDER BY start"
    return _split(db.rows(sql, since, until))


def watch_sums(db: Database, watch: str, since: int, until: int) -> tuple[Array, Array]:
    """As `sums` by hour, for a named watch."""
    sql = f"SELECT {_COLUMNS} FROM watch_rollups WHERE watch = ? AND start >= ? AND start < ? ORDER BY start"
    return _split(db.rows(sql, watch, since, until))


def _split(found: list[Row]) -> tuple[Array, Array]:
    rows = np.array(found, np.int64).reshape(-1, 1 + len(MOOD_COLUMNS))
    return rows[:, 0], rows[:, 1:]


def total(db: Database) -> int:
    return int(db.value(f"SELECT sum({_POSTS}) FROM hour_rollups") or 0)


def extent(db: Database) -> tuple[int, int]:
    """The start of the first minute with posts and the end of the last; zeros for an empty store."""
    first, last = (db.value(f"SELECT {end}(start) FROM minute_rollups") for end in ("min", "max"))
    return (0, 0) if first is None else (first, last + MINUTE)


def latest(db: Database, span: int, until: int, count: int) -> list[tuple[int, int]]:
    """The last minutes or hours with posts, as (start, posts), newest first."""
    sql = f"SELECT start, {_POSTS} FROM {_TABLES[span]} WHERE start <= ? ORDER BY start DESC LIMIT ?"
    return [(start, posts) for start, posts in db.rows(sql, until, count)]


def latest_minute(db: Database) -> int:
    """The start of the last one that has posts and is not in the future; zero if there is none."""
    return next((start for start, _ in latest(db, MINUTE, int(time.time()) + MINUTE, 1)), 0)
