"""Keeps stored alerts in step with what the detectors find."""

from collections import defaultdict
from hashlib import blake2b

from analyzers.arrays import Array
from analyzers.series.changes import Change
from analyzers.series.columns import MINUTE
from analyzers.series.peaks import peak_of
from streamer.store import alerts, counters, outbox
from streamer.store.alerts import Reasons, StoredAlert
from streamer.store.database import Database
from streamer.watches.history import History
from streamer.watches.series import Series


def alert_id(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=5).hexdigest()


class Reconciler:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.new: list[StoredAlert] = []
        self._told = {(message.alert, message.event) for message in outbox.messages(db)}
        self._upgraded_at = counters.get(db, "format_1_alerts_until")  # other detectors found those before it
        self._stored: dict[tuple[str, str, str], list[StoredAlert]] = defaultdict(list)
        for alert in alerts.listed(db):
            self._stored[alert.series].append(alert)

    def examine(self, series: Series, measure: str, tally: Array, history: History) -> None:
        """Detects from the history's start. Nothing before the last alert or end that was sent is revised."""
        stored = self._stored[*series.key, measure]
        opened = [one.detected_at for one in stored if (one.id, outbox.OPENED) in self._told or one.acknowledged_at]
        ended = [one.ended_at or 0 for one in stored if (one.id, outbox.ENDED) in self._told]
        inherited = [
            time for one in stored for time in (one.detected_at, one.ended_at or 0) if time <= self._upgraded_at
        ]
        since = max([history.since, *opened, *ended, *inherited])
        changes = series.changes(measure, tally, history, [alert.as_change() for alert in stored], since)
        self._record(series, measure, changes, tally, since, history.until)

    def examine_afresh(self, series: Series, measure: str, tally: Array, history: History) -> None:
        """For a new or changed watch. The alerts that it has kept stand, and those found go between them."""
        kept, changes = self._stored[*series.key, measure], series.changes(measure, tally, history, [])
        since = max((alert.ended_at or alert.detected_at for alert in kept), default=0)
        if known := [alert.as_change() for alert in kept]:
            known += [
                change for change in changes if change.is_over_by(since // MINUTE) and change.is_apart_from(known)
            ]
            changes = series.changes(measure, tally, history, sorted(known, key=lambda one: one.detected), since)
        self._record(series, measure, changes, tally, since, history.until)

    def _record(
        self, series: Series, measure: str, changes: list[Change], tally: Array, since: int, until: int
    ) -> None:
        key = (*series.key, measure)
        stored, changed = {alert.id: alert for alert in self._stored[key]}, []
        for change in changes:
            alert = StoredAlert.of(alert_id(*key, change.detected), key, change)
            old = stored.pop(alert.id, None)
            if old and old.as_change().as_known_at(0) == alert.as_change().as_known_at(0):
                alert = old._replace(ended_at=alert.ended_at, outcome=alert.outcome)
                if alert == old and change.is_over_by(since // MINUTE):
                    continue
            else:
                evidence = tally[slice(*tally["minute"].searchsorted([change.started, change.detected]))]
                alert = alert._replace(
                    reasons=Reasons(posts=int(evidence["voices" if measure == "mood" else "posts"].sum()))
                )
            alert = alert._replace(peak=round(peak_of(change, measure, tally, until // MINUTE), 3))
            if alert != old:
                changed.append(alert)
            if not old:
                self.new.append(alert)
        if changed or stored:
            with self._db.writing():
                alerts.remove(self._db, list(stored))
                for alert in changed:
                    alerts.save(self._db, alert)
                    for old in stored.values():
                        if old.direction == alert.direction and not old.as_change().is_apart_from([alert.as_change()]):
                            alerts.note_successor(self._db, old.id, alert.id)
