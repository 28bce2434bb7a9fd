"""Keeps stored alerts in step with what the detectors find, and queues the ones that are news."""

import logging
import time
from collections import defaultdict
from hashlib import blake2b

from analyzers.series.changes import Change
from analyzers.series.columns import HOUR, MINUTE
from streamer.queries.alerts import alert_row
from streamer.queries.reasons import explain
from streamer.rows import Watch
from streamer.store import alerts, outbox
from streamer.store.alerts import StoredAlert
from streamer.store.database import Database
from streamer.watches.describe import headline
from streamer.watches.series import Series

# An alert is news if it is this recent by the clock. Anything older is history: stored, not sent.
NEWS_IF_OPEN, NEWS_IF_ENDED = 6 * HOUR, 15 * MINUTE
EXPLAINED_FOR = 24 * HOUR  # while an alert is open, later posts sharpen its terms and examples

log = logging.getLogger(__name__)


def alert_id(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=5).hexdigest()


def change_of(alert: StoredAlert) -> Change:
    ended = alert.ended_at // MINUTE if alert.ended_at else None
    return Change(
        alert.direction,
        alert.started_at // MINUTE,
        alert.detected_at // MINUTE,
        alert.before,
        alert.after,
        ended,
        alert.outcome,
    )


class Reconciler:
    def __init__(self, db: Database, targets: list[str], news_since: int) -> None:
        """What was detected well before `news_since` was found by going over history again, and pages nobody."""
        self._db, self._targets, self._news_since = db, targets, news_since - NEWS_IF_ENDED
        self._told: dict[tuple[str, str], list[str]] = defaultdict(list)
        for message in outbox.messages(db):
            self._told[message.alert, message.event].append(message.target)
        self.stored: dict[tuple[str, str, str], list[StoredAlert]] = defaultdict(list)
        for alert in alerts.listed(db):
            self.stored[alert.watch, alert.subject, alert.measure].append(alert)

    def known(self, series: Series, measure: str) -> tuple[list[Change], int]:
        """Its changes, and the time before which they stand for good, because someone has been told."""
        stored = self.stored[series.watch.name, series.author, measure]
        opened = [
            alert.detected_at for alert in stored if (alert.id, outbox.OPENED) in self._told or alert.acknowledged_at
        ]
        ended = [alert.ended_at or 0 for alert in stored if (alert.id, outbox.ENDED) in self._told]
        return [change_of(alert) for alert in stored], max([0, *opened, *ended])

    def record(self, series: Series, measure: str, changes: list[Change], until: int) -> None:
        key = (series.watch.name, series.author, measure)
        stored, found = {alert.id: alert for alert in self.stored[key]}, []
        for change in changes:
            ended = change.ended * MINUTE if change.ended else None
            times = (change.started * MINUTE, change.detected * MINUTE)
            alert = StoredAlert(
                alert_id(*key, change.detected),
                *key,
                change.direction,
                *times,
                round(change.before, 3),
                round(change.after, 3),
                ended,
                change.outcome,
            )
            old = stored.pop(alert.id, None)
            if old and old[:9] == alert[:9]:
                alert = alert._replace(acknowledged_at=old.acknowledged_at, reasons=old.reasons)
            whole_hours = (min(until, alert.detected_at + EXPLAINED_FOR) - alert.detected_at) // HOUR
            evidence_until = min(alert.detected_at + whole_hours * HOUR, ended or until)
            if alert.reasons.until != evidence_until:
                alert = alert._replace(reasons=explain(self._db, series, alert, evidence_until))
            if alert != old:
                found.append((alert, old))
        if found or stored:
            with self._db.writing():
                alerts.remove(self._db, list(stored))
                for alert, old in found:
                    self.save(series.watch, alert, is_new=old is None)

    def save(self, watch: Watch, alert: StoredAlert, *, is_new: bool) -> None:
        alerts.save(self._db, alert)
        is_recent = time.time() - alert.detected_at < (NEWS_IF_ENDED if alert.ended_at else NEWS_IF_OPEN)
        told = self._told.get((alert.id, outbox.OPENED), [])
        if is_new and is_recent and alert.detected_at > self._news_since:
            told = [target for target in self._targets if target in watch.targets or not watch.targets]
            outbox.queue(self._db, alert.id, told, outbox.OPENED)
            log.warning("alert %s: %s", alert.id, headline(alert_row(self._db, alert, [])))
        if alert.ended_at:
            outbox.queue(self._db, alert.id, told, outbox.ENDED)
