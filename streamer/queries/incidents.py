"""Alerts gathered into their incidents."""

from collections import defaultdict
from typing import NamedTuple

from analyzers.series.changes import SEVERITIES
from streamer.model.paging import Page
from streamer.model.ranges import Window
from streamer.queries.alerts import alert_row
from streamer.queries.explained import explained
from streamer.rows import Incident, moment
from streamer.store import alerts, outbox
from streamer.store.alerts import StoredAlert
from streamer.store.database import Database
from streamer.store.outbox import OutboxMessage
from streamer.watches.routing import most_telling
from streamer.watches.severity import severity_of


class Wanted(NamedTuple):
    """None is any."""

    state: str | None = None
    acknowledged: bool | None = None
    watch: str | None = None
    kind: str | None = None
    severity: str | None = None  # the least

    def takes(self, members: list[StoredAlert]) -> bool:
        return (
            self.state in (None, _state(members))
            and self.acknowledged in (None, any(alert.acknowledged_at for alert in members))
            and any(self.watch in (None, alert.watch) and self.kind in (None, alert.kind) for alert in members)
            and SEVERITIES.index(_severity(members)) >= SEVERITIES.index(self.severity or SEVERITIES[0])
        )


def _state(members: list[StoredAlert]) -> str:
    return "ended" if all(alert.ended_at for alert in members) else "open"


def _severity(members: list[StoredAlert]) -> str:
    return max(map(severity_of, members), key=SEVERITIES.index)


def incident_row(db: Database, members: list[StoredAlert], messages: list[OutboxMessage]) -> Incident:
    members = explained(db, members)
    lead = most_telling([alert for alert in members if not alert.ended_at] or members)
    rows = [alert_row(db, alert, messages) for alert in sorted(members, key=lambda alert: alert is not lead)]
    seen = sorted((row.acknowledged_at, row.note) for row in rows if row.acknowledged_at)
    return Incident(
        id=rows[0].incident,
        state=_state(members),
        severity=_severity(members),
        started_at=min(row.started_at for row in rows),
        ended_at=moment(max(alert.ended_at or 0 for alert in members)) if lead.ended_at else None,
        acknowledged_at=seen[0][0] if seen else None,
        note=next((note for _, note in seen if note), ""),
        alerts=rows,
    )


def listed(db: Database, window: Window, wanted: Wanted, page: Page) -> list[Incident]:
    groups: dict[str, list[StoredAlert]] = defaultdict(list)
    for alert in alerts.of_incidents_within(db, window.since, window.until):
        groups[alert.incident or alert.id].append(alert)
    chosen = [members for members in reversed(groups.values()) if wanted.takes(members)]
    chosen.sort(key=lambda members: _state(members) != "open")
    messages = outbox.messages(db)
    return [incident_row(db, members, messages) for members in page.of(chosen)]
