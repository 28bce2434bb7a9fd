"""Watches, and the tallies by minute that their detectors read."""

from collections.abc import Collection, Mapping
from itertools import pairwise

import numpy as np
from msgspec import json, structs

from analyzers.arrays import Array, run_starts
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


def save_tallies(db: Database, tallies: Mapping[tuple[str, str], Array], since: int, until: int) -> None:
    """Replaces the minutes of a span, for each watch and subject. They are stored a block to a row."""
    first, rows = since - since % TALLY_BLOCK_SECONDS, list[tuple[str, str, int, bytes]]()
    for key, minutes in tallies.items():
        if first < since or until % TALLY_BLOCK_SECONDS:
            old = tally(db, *key, first, until)
            before, after = old["minute"].searchsorted([since // MINUTE, until // MINUTE])
            minutes = np.frombuffer(old[:before].tobytes() + minutes.tobytes() + old[after:].tobytes(), TALLY)
        starts, data = minutes["minute"] // (TALLY_BLOCK_SECONDS // MINUTE), minutes.tobytes()
        cuts = np.flatnonzero(run_starts(starts))
        places = pairwise([*(cuts * TALLY.itemsize).tolist(), len(data)])
        rows += [
            (*key, block * TALLY_BLOCK_SECONDS, data[start:end])
            for block, (start, end) in zip(starts[cuts].tolist(), places, strict=True)
        ]
    sql = "DELETE FROM tallies WHERE watch = ? AND subject = ? AND start >= ? AND start < ?"
    db.execute_many(sql, [(*key, first, until) for key in tallies])
    if rows:
        db.insert_new(
            "tallies", dict(zip(("watch", "subject", "start", "minutes"), zip(*rows, strict=True), strict=True))
        )


def tally(db: Database, watch: str, subject: str, since: int, until: int) -> Array:
    rows = db.rows(
        "SELECT minutes FROM tallies WHERE watch = ? AND subject = ? AND start >= ? AND start < ? ORDER BY start",
        watch,
        subject,
        since,
        until,
    )
    return np.frombuffer(b"".join(minutes for (minutes,) in rows), TALLY)
