"""Alerts."""

from typing import NamedTuple

from msgspec import Struct, json

from analyzers.series.changes import Change
from analyzers.series.columns import MINUTE
from streamer.rows import Driver, TargetShift
from streamer.store.database import Database


class Reasons(Struct):
    """Why an alert was raised. Examples are ids, so that a deleted post is gone from here too."""

    until: int = 0  # the posts up to this time went into them; zero while only `posts` is known
    posts: int = 0
    authors: int = 0
    drivers: list[Driver] = []
    examples: list[str] = []
    campaign: bool = False
    targets: list[TargetShift] = []
    mood_toward: float | None = None
    campaign_post: str = ""  # a post of the text that many accounts repeated
    campaign_accounts: int = 0
    themes: list[str] = []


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
    peak: float = 0  # the furthest that `after` has gone
    incident: str = ""  # empty until it has been grouped
    note: str = ""  # of its acknowledgement
    reasons: Reasons = Reasons()

    @classmethod
    def of(cls, alert_id: str, series: tuple[str, str, str], change: Change) -> "StoredAlert":
        times, ended = (change.started * MINUTE, change.detected * MINUTE), change.ended and change.ended * MINUTE
        levels = round(change.before, 3), round(change.after, 3)
        return cls(alert_id, *series, change.direction, *times, *levels, ended, change.outcome)

    @property
    def series(self) -> tuple[str, str, str]:
        return self.watch, self.subject, self.measure

    @property
    def kind(self) -> str:
        return "silence" if self.measure == "partition" else "author" if self.subject else self.measure

    @property
    def direction_name(self) -> str:
        return direction_name(self.direction)

    def as_change(self) -> Change:
        """As its detector found it, with times in minutes."""
        ended = self.ended_at // MINUTE if self.ended_at else None
        times = self.started_at // MINUTE, self.detected_at // MINUTE
        return Change(self.direction, *times, self.before, self.after, ended, self.outcome)


_COLUMNS = ", ".join(StoredAlert._fields)
_SENT_INCIDENTS = "SELECT incident FROM alerts WHERE id IN (SELECT alert FROM outbox)"


def direction_name(direction: int) -> str:
    return "up" if direction > 0 else "down"


def _where(db: Database, condition: str, *values: object) -> list[StoredAlert]:
    """Oldest first."""
    sql = f"SELECT {_COLUMNS} FROM alerts WHERE {condition} ORDER BY detected_at, watch, measure, subject"
    return [StoredAlert._make((*row[:-1], json.decode(row[-1], type=Reasons))) for row in db.rows(sql, *values)]


def listed(db: Database, watch: str | None = None, since: int = 0, until: int = 2**33) -> list[StoredAlert]:
    """Those detected in the range."""
    condition = "watch = coalesce(CAST(? AS TEXT), watch) AND detected_at >= ? AND detected_at < ?"
    return _where(db, condition, watch, since, until)


def by_id(db: Database, alert_id: str) -> StoredAlert | None:
    return next(iter(_where(db, "id = ?", alert_id)), None)


def latest_version(db: Database, alert_id: str) -> StoredAlert | None:
    """The alert, or the one that took its place when its posts changed."""
    return by_id(db, alert_id) or by_id(
        db, db.value("SELECT successor FROM revised_alerts WHERE id = ?", alert_id) or ""
    )


def note_successor(db: Database, old_id: str, new_id: str) -> None:
    db.execute("UPDATE revised_alerts SET successor = ? WHERE successor = ?", new_id, old_id)
    db.insert(
        "revised_alerts", "id, successor", [(old_id, new_id)], "(id) DO UPDATE SET successor = excluded.successor"
    )


def of_incident(db: Database, incident: str) -> list[StoredAlert]:
    """An alert that has not been grouped yet is an incident of its own."""
    return _where(db, "incident = ? OR (id = ? AND incident = '')", incident, incident)


def of_incidents_within(db: Database, since: int, until: int) -> list[StoredAlert]:
    """The alerts of each incident that is open, or that lasted into the range."""
    within = "ended_at IS NULL OR (ended_at >= ? AND started_at < ?)"
    incidents = f"SELECT incident FROM alerts WHERE incident <> '' AND ({within})"
    return _where(db, f"{within} OR incident IN ({incidents})", since, until, since, until)


def of_partitions(db: Database) -> list[StoredAlert]:
    return _where(db, "measure = 'partition'")


def lasting_until(db: Database, time: int) -> list[StoredAlert]:
    return _where(db, "ended_at IS NULL OR ended_at >= ?", time)


def current(db: Database, target: str, since: int) -> list[StoredAlert]:
    """The alerts of each incident that is open, has an alert since the time, or whose end the target has not heard."""
    unended = """
        SELECT alert FROM outbox WHERE target = ? GROUP BY alert
        HAVING count(*) FILTER (WHERE event = 'ended' OR (event = 'opened' AND state IN ('merged', 'failed'))) = 0
    """
    incidents = f"SELECT incident FROM alerts WHERE ended_at IS NULL OR detected_at > ? OR id IN ({unended})"
    return _where(db, f"incident <> '' AND incident IN ({incidents})", since, target)


def first_ungrouped(db: Database) -> int | None:
    """When the first alert with no incident was detected."""
    first: int | None = db.value("SELECT min(detected_at) FROM alerts WHERE incident = ''")
    return first


def sent_incidents(db: Database) -> set[str]:
    return {incident for (incident,) in db.rows(_SENT_INCIDENTS)}


def set_incidents(db: Database, incidents: dict[str, str]) -> None:
    db.execute_many("UPDATE alerts SET incident = ? WHERE id = ?", [pair[::-1] for pair in incidents.items()])


def count_open(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM alerts WHERE ended_at IS NULL"))


def save(db: Database, alert: StoredAlert) -> None:
    """An acknowledgement that came meanwhile is kept."""
    updates = ", ".join(
        f"{name} = excluded.{name}" for name in StoredAlert._fields[1:] if name not in ("acknowledged_at", "note")
    )
    row = (*alert[:-1], json.encode(alert.reasons).decode())
    db.insert("alerts", _COLUMNS, [row], f"(id) DO UPDATE SET {updates}")


def save_reasons(db: Database, alert: StoredAlert) -> None:
    """Unless the alert has been revised meanwhile."""
    sql = "UPDATE alerts SET reasons = ? WHERE id = ? AND started_at = ? AND direction = ?"
    db.execute(sql, json.encode(alert.reasons).decode(), alert.id, alert.started_at, alert.direction)


def remove(db: Database, ids: list[str]) -> None:
    """The rest of their incidents are to be grouped again, unless they have been sent."""
    rows = [(alert_id,) for alert_id in ids]
    db.execute_many(
        "UPDATE alerts SET incident = '' WHERE incident = (SELECT incident FROM alerts WHERE id = ?) "
        f"AND incident NOT IN ({_SENT_INCIDENTS})",
        rows,
    )
    db.execute_many("DELETE FROM alerts WHERE id = ?", rows)


def acknowledge(db: Database, alert_id: str, at: int, note: str) -> None:
    """One that is repeated keeps its first time, and its note unless another is given."""
    db.execute(
        "UPDATE alerts SET acknowledged_at = coalesce(acknowledged_at, ?), "
        "note = coalesce(nullif(CAST(? AS TEXT), ''), note) WHERE id = ?",
        *(at, note, alert_id),
    )


def unacknowledge(db: Database, alert_id: str) -> None:
    db.execute("UPDATE alerts SET acknowledged_at = NULL, note = '' WHERE id = ?", alert_id)
