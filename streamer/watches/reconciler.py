"""Keeps stored alerts in step with what the detectors find, and queues the ones that are news."""

import time
from collections import defaultdict
from collections.abc import Callable
from hashlib import blake2b

from analyzers.series.changes import Change
from analyzers.series.columns import HOUR, MINUTE
from streamer.rows import Watch
from streamer.store import alerts, outbox
from streamer.store.alerts import Reasons, StoredAlert
from streamer.store.database import Database
from streamer.watches.series import Series

# An alert is news if it is this recent by the clock. Anything older is history: stored, not sent.
NEWS_IF_OPEN, NEWS_IF_ENDED = 6 * HOUR, 15 * MINUTE
EXPLAINED_FOR = 24 * HOUR  # while an alert is open, later posts sharpen its terms and examples

Explain = Callable[[Database, Series, StoredAlert, int], Reasons]


def alert_id(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=5).hexdigest()


class Reconciler:
    def __init__(self, db: Database, destinations: list[str], news_since: int) -> None:
        """An alert detected well before `news_since` comes from examining history again, and is not sent."""
        self._db, self._destinations, self._news_since = db, destinations, news_since - NEWS_IF_ENDED
        self.news: list[StoredAlert] = []
        self._sent_to: dict[tuple[str, str], list[str]] = defaultdict(list)
        for message in outbox.messages(db):
            self._sent_to[message.alert, message.event].append(message.target)
        self.stored: dict[tuple[str, str, str], list[StoredAlert]] = defaultdict(list)
        for alert in alerts.listed(db):
            self.stored[alert.watch, alert.subject, alert.measure].append(alert)

    def known(self, series: Series, measure: str) -> tuple[list[Change], int]:
        """Stored changes, and the time of the last one that was sent. Nothing before that time is revised."""
        stored = self.stored[series.watch.name, series.author, measure]
        opened = [
            alert.detected_at for alert in stored if (alert.id, outbox.OPENED) in self._sent_to or alert.acknowledged_at
        ]
        ended = [alert.ended_at or 0 for alert in stored if (alert.id, outbox.ENDED) in self._sent_to]
        return [alert.as_change() for alert in stored], max([0, *opened, *ended])

    def record(self, series: Series, measure: str, changes: list[Change], until: int, explain: Explain) -> None:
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
        recipients = self._sent_to.get((alert.id, outbox.OPENED), [])
        if is_new and is_recent and alert.detected_at > self._news_since:
            recipients = [name for name in self._destinations if name in watch.targets or not watch.targets]
            outbox.queue(self._db, alert.id, recipients, outbox.OPENED)
            self.news.append(alert)
        if alert.ended_at:
            outbox.queue(self._db, alert.id, recipients, outbox.ENDED)
