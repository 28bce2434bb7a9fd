"""Alerts."""

from typing import NamedTuple

from msgspec import Struct, json

from analyzers.series.changes import Change
from analyzers.series.columns import MINUTE
from streamer.rows import Driver, TargetShift
from streamer.store.database import Database, Row


class Reasons(Struct):
    """Why an alert was raised. Examples are ids, so that a deleted post is gone from here too."""

    until: int = 0  # the posts up to this time went into the terms and examples
    posts: int = 0
    authors: int = 0
    drivers: list[Driver] = []
    examples: list[str] = []
    campaign: bool = False
    targets: list[TargetShift] = []
    mood_toward: float | None = None


class StoredAlert(NamedTuple):
    id: str
    watch: str
    subject: str  # an author, a partition, or nothing
    measure: str  # mood, volume, silence or partition
    direction: int
    started_at: int
    detected_at: int
    before: float
    after: float
    ended_at: int | None = None
    outcome: str | None = None
    acknowledged_at: int | None = None
    reasons: Reasons = Reasons()

    def as_change(self) -> Change:
        """As its detector found it, with times in minutes."""
        ended = self.ended_at // MINUTE if self.ended_at else None
        times = self.started_at // MINUTE, self.detected_at // MINUTE
        return Change(self.direction, *times, self.before, self.after, ended, self.outcome)


_COLUMNS = ", ".join(StoredAlert._fields)


def _alert(row: Row) -> StoredAlert:
    return StoredAlert._make((*row[:-1], json.decode(row[-1], type=Reasons)))


def listed(db: Database, watch: str | None = None, since: int = 0, until: int = 2**33) -> list[StoredAlert]:
    """Those detected in the range, oldest first."""
    sql = (
        f"SELECT {_COLUMNS} FROM alerts WHERE watch = coalesce(CAST(? AS TEXT), watch) AND detected_at >= ? AND "
        "detected_at < ? ORDER BY detected_at, watch, measure, subject"
    )
    return [_alert(row) for row in db.rows(sql, watch, since, until)]


def by_id(db: Database, alert_id: str) -> StoredAlert | None:
    return next(map(_alert, db.rows(f"SELECT {_COLUMNS} FROM alerts WHERE id = ?", alert_id)), None)


def count_open(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM alerts WHERE ended_at IS NULL"))


def save(db: Database, alert: StoredAlert) -> None:
    """An acknowledgement that came meanwhile is kept."""
    updates = ", ".join(f"{name} = excluded.{name}" for name in StoredAlert._fields[1:] if name != "acknowledged_at")
    row = (*alert[:-1], json.encode(alert.reasons).decode())
    db.insert("alerts", _COLUMNS, [row], f"(id) DO UPDATE SET {updates}")


def remove(db: Database, ids: list[str]) -> None:
    db.execute_many("DELETE FROM alerts WHERE id = ?", [(alert_id,) for alert_id in ids])


def acknowledge(db: Database, alert_id: str, at: int) -> bool:
    return bool(
        db.execute("UPDATE alerts SET acknowledged_at = coalesce(acknowledged_at, ?) WHERE id = ?", at, alert_id)
    )
