"""Silence of one partition while the rest of a live feed goes on."""

import time

from analyzers.series.changes import RECOVERED
from analyzers.series.columns import MINUTE
from streamer.rows import EVERYTHING
from streamer.store import alerts, cursors
from streamer.store.alerts import StoredAlert
from streamer.store.database import Database
from streamer.watches.reconciler import alert_id

# A partition is silent after this long, and after this many times its usual longest gap between arrivals.
SHORTEST_SILENCE_SECONDS, GAPS_MISSED = 10 * MINUTE, 5


def partition_alerts(db: Database, until: int) -> list[StoredAlert]:
    """Opens and ends them, and returns the new ones."""
    now, latest, new = time.time(), {alert.series: alert for alert in alerts.of_partitions(db)}, []
    live = [health for health in cursors.health(db) if health.cursor.is_active(now) and health.cursor.is_live]
    last_arrival = max((cursor.arrived_at for cursor, _, _ in live), default=0)
    for cursor, _, usual_gap in live:
        key = (EVERYTHING.name, f"{cursor.source}/{cursor.partition}".rstrip("/"), "partition")
        last = latest.get(key)
        is_silent = usual_gap >= 0 and last_arrival - cursor.arrived_at > max(
            SHORTEST_SILENCE_SECONDS, GAPS_MISSED * usual_gap
        )
        if last and not last.ended_at:
            if cursor.event_time > last.started_at:
                alerts.save(db, last._replace(ended_at=until, outcome=RECOVERED))
        elif is_silent:
            new.append(StoredAlert(alert_id(*key, until), *key, -1, cursor.event_time, until, 0, 0))
            alerts.save(db, new[-1])
    return new
