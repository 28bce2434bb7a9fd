"""Rollups of the whole feed by minute and by hour, and of each watch by hour. They outlive the posts."""

import time

import numpy as np

from analyzers.arrays import Array
from analyzers.series.columns import HOUR, LABELS, MINUTE, MOOD_COLUMNS, TALLY_BLOCK_SECONDS
from streamer.store.database import Database, Row

_TABLES = {MINUTE: "minute_rollups", HOUR: "hour_rollups"}
_COLUMNS = ", ".join(("start", *MOOD_COLUMNS))
_POSTS = " + ".join(LABELS)


def _summed(ratings: Array, span: int) -> tuple[Array, Array]:
    from analyzers.series.sums import add_moods  # it loads numba, which readers of the rollups can do without

    starts = np.unique(ratings["time"] // span).astype(np.int64) * span
    sums = np.zeros((len(starts), len(MOOD_COLUMNS)), np.int64)
    add_moods(ratings, np.ones(len(ratings), bool), starts[1:].copy(), sums)
    return starts, sums


def add(db: Database, ratings: Array, sign: int = 1) -> None:
    for span, table in _TABLES.items():
        starts, sums = _summed(ratings, span)
        additions = ", ".join(f"{name} = {table}.{name} + excluded.{name}" for name in MOOD_COLUMNS)
        db.insert(
            table, _COLUMNS, np.column_stack([starts, sign * sums]).tolist(), f"(start) DO UPDATE SET {additions}"
        )
        if sign < 0:
            db.execute_many(f"DELETE FROM {table} WHERE start = ? AND {_POSTS} = 0", starts[:, None].tolist())


def save_watch_hours(db: Database, watch: str, blocks: list[int], ratings: Array) -> None:
    """Replaces a watch's rollups in the blocks that start at these times, given its posts there."""
    db.execute_many(
        "DELETE FROM watch_rollups WHERE watch = ? AND start >= ? AND start < ?",
        [(watch, start, start + TALLY_BLOCK_SECONDS) for start in blocks],
    )
    starts, sums = _summed(ratings, HOUR)
    rows = np.column_stack([starts, sums])[np.isin(starts - starts % TALLY_BLOCK_SECONDS, blocks)]
    db.insert("watch_rollups", f"watch, {_COLUMNS}", [(watch, *row) for row in rows.tolist()])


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
