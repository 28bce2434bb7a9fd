"""Watches, and the tallies by minute that their detectors read."""

import numpy as np
from msgspec import json

from analyzers.arrays import Array
from analyzers.series.columns import MINUTE, TALLY, TALLY_BLOCK_SECONDS
from streamer.rows import EVERYTHING, Watch
from streamer.store.database import Database


def listed(db: Database) -> list[Watch]:
    """`all` comes first, and is there even before it is saved."""
    rows = db.rows("SELECT name, query, false_alarms, muted, targets FROM watches ORDER BY name")
    saved = {
        name: Watch(name, query, rate, tuple(json.decode(muted)), tuple(json.decode(targets)))
        for name, query, rate, muted, targets in rows
    }
    return list(({EVERYTHING.name: EVERYTHING} | saved).values())


def awaiting_backfill(db: Database) -> list[Watch]:
    """New watches, for which stored history has yet to be tallied."""
    names = {name for (name,) in db.rows("SELECT name FROM watches WHERE ready = 0")}
    return [watch for watch in listed(db) if watch.name in names] if names else []


def save(db: Database, watch: Watch, *, ready: bool) -> None:
    db.execute("DELETE FROM watches WHERE name = ?", watch.name)
    lists = (json.encode(names).decode() for names in (watch.muted, watch.targets))
    row = (watch.name, watch.query, watch.false_alarms, *lists, int(ready))
    db.insert("watches", "name, query, false_alarms, muted, targets, ready", [row])


def forget_history(db: Database, name: str) -> None:
    db.execute("DELETE FROM outbox WHERE alert IN (SELECT id FROM alerts WHERE watch = ?)", name)
    for table in ("alerts", "tallies", "watch_rollups"):
        db.execute(f"DELETE FROM {table} WHERE watch = ?", name)


def remove(db: Database, name: str) -> bool:
    forget_history(db, name)
    return bool(db.execute("DELETE FROM watches WHERE name = ?", name))


def save_tally(db: Database, watch: str, subject: str, starts: list[int], tally: Array) -> None:
    """Replaces the blocks that begin at `starts`."""
    bounds = tally["minute"].searchsorted(np.array([starts, np.add(starts, TALLY_BLOCK_SECONDS)]) // MINUTE).T.tolist()
    db.execute_many(
        "DELETE FROM tallies WHERE watch = ? AND subject = ? AND start = ?",
        [(watch, subject, start) for start in starts],
    )
    rows = [
        (watch, subject, start, tally[first:last].tobytes())
        for start, (first, last) in zip(starts, bounds, strict=True)
        if last > first
    ]
    db.insert("tallies", "watch, subject, start, minutes", rows)


def tally(db: Database, watch: str, subject: str, since: int, until: int) -> Array:
    rows = db.rows(
        "SELECT minutes FROM tallies WHERE watch = ? AND subject = ? AND start >= ? AND start < ? ORDER BY start",
        watch,
        subject,
        since,
        until,
    )
    return np.frombuffer(b"".join(minutes for (minutes,) in rows), TALLY)
