"""Rollups of the whole feed by minute and by hour. They outlive the posts."""

import numpy as np

from analyzers.arrays import Array
from analyzers.series.columns import HOUR, LABELS, MINUTE, MOOD_COLUMNS
from streamer.store.database import Database

_POSTS = " + ".join(LABELS)
_ADD = f"""
    INSERT INTO mood VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (span, start)
    DO UPDATE SET {", ".join(f"{name} = mood.{name} + excluded.{name}" for name in MOOD_COLUMNS)}
"""


def add(db: Database, ratings: Array, sign: int = 1) -> None:
    from analyzers.series.sums import add_moods  # it loads numba, which readers of the rollups can do without

    for span in (MINUTE, HOUR):
        numbers = np.unique(ratings["time"] // span).astype(np.int64)
        sums = np.zeros((len(numbers), len(MOOD_COLUMNS)), np.int64)
        add_moods(ratings, np.ones(len(ratings), bool), numbers[1:] * span, sums)
        rows = np.column_stack([np.full(len(numbers), span), numbers * span, sign * sums])
        db.execute_many(_ADD, rows.tolist())
        if sign < 0:
            db.execute_many(f"DELETE FROM mood WHERE span = ? AND start = ? AND {_POSTS} = 0", rows[:, :2].tolist())


def sums(db: Database, span: int, since: int, until: int) -> tuple[Array, Array]:
    """The starts of the minutes or hours that have posts, and their MOOD_COLUMNS."""
    sql = (
        f"SELECT start, {', '.join(MOOD_COLUMNS)} FROM mood WHERE span = ? AND start >= ? AND start < ? ORDER BY start"
    )
    rows = np.array(db.rows(sql, span, since, until), np.int64).reshape(-1, 1 + len(MOOD_COLUMNS))
    return rows[:, 0], rows[:, 1:]


def total(db: Database) -> int:
    return int(db.value(f"SELECT sum({_POSTS}) FROM mood WHERE span = ?", HOUR) or 0)


def extent(db: Database) -> tuple[int, int]:
    """The start of the first minute with posts and the end of the last; zeros for an empty store."""
    first, last = (db.value(f"SELECT {end}(start) FROM mood WHERE span = ?", MINUTE) for end in ("min", "max"))
    return (0, 0) if first is None else (first, last + MINUTE)


def latest_minutes(db: Database, until: int, count: int) -> list[tuple[int, int]]:
    """(start, posts), newest first."""
    rows = db.rows(
        f"SELECT start, {_POSTS} FROM mood WHERE span = ? AND start <= ? ORDER BY start DESC LIMIT ?",
        MINUTE,
        until,
        count,
    )
    return [(start, posts) for start, posts in rows]
