"""Watches, and the tallies by minute that their detectors read."""

from collections.abc import Collection

import numpy as np
from msgspec import json, structs

from analyzers.arrays import Array
from analyzers.series.columns import MINUTE, TALLY, TALLY_BLOCK_SECONDS
from streamer.rows import EVERYTHING, Watch
from streamer.store.database import Database

_COLUMNS = ", ".join(Watch.__struct_fields__)


def listed(db: Database) -> list[Watch]:
    """`all` comes first, and is there even before it is saved."""
    rows = db.rows(f"SELECT {_COLUMNS} FROM watches ORDER BY name")
    saved = {
        name: Watch(
            name, query, rate, _names(muted), _names(targets), _names(kinds), direction, severity, _names(names)
        )
        for name, query, rate, muted, targets, kinds, direction, severity, names in rows
    }
    return list(({EVERYTHING.name: EVERYTHING} | saved).values())


def _names(stored: str) -> tuple[str, ...]:
    return tuple(json.decode(stored))


def horizons(db: Database) -> dict[str, int]:
    """For each watch, the time before which days had been pruned when its history was tallied."""
    return dict(db.rows("SELECT name, horizon FROM watches"))


def from_config(db: Database) -> set[str]:
    return {name for (name,) in db.rows("SELECT name FROM watches WHERE from_config = 1")}


def mark_from_config(db: Database, names: Collection[str]) -> None:
    db.execute("UPDATE watches SET from_config = 0")
    db.execute_many("UPDATE watches SET from_config = 1 WHERE name = ?", [(name,) for name in names])


def awaiting_backfill(db: Database) -> list[Watch]:
    """New watches, for which stored history has yet to be tallied."""
    names = {name for (name,) in db.rows("SELECT name FROM watches WHERE ready = 0")}
    return [watch for watch in listed(db) if watch.name in names] if names else []


def save(db: Database, watch: Watch, *, ready: bool) -> None:
    row = [
        json.encode(value).decode() if isinstance(value, tuple | list) else value for value in structs.astuple(watch)
    ]
    updates = ", ".join(f"{name} = excluded.{name}" for name in (*Watch.__struct_fields__[1:], "ready"))
    db.insert("watches", f"{_COLUMNS}, ready", [(*row, int(ready))], f"(name) DO UPDATE SET {updates}")


def restart(db: Database, name: str, horizon: int) -> None:
    """Forgets what was counted for a watch, and those of its alerts that nobody has been sent or has acknowledged."""
    db.execute(
        "DELETE FROM alerts WHERE watch = ? AND acknowledged_at IS NULL AND id NOT IN (SELECT alert FROM outbox)", name
    )
    for table in ("tallies", "watch_rollups"):
        db.execute(f"DELETE FROM {table} WHERE watch = ?", name)
    db.execute("UPDATE watches SET horizon = ? WHERE name = ?", horizon, name)


def remove(db: Database, name: str) -> bool:
    db.execute("DELETE FROM outbox WHERE alert IN (SELECT id FROM alerts WHERE watch = ?)", name)
    db.execute("DELETE FROM pauses WHERE kind = 'watch' AND name = ?", name)
    for table in ("alerts", "tallies", "watch_rollups"):
        db.execute(f"DELETE FROM {table} WHERE watch = ?", name)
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
