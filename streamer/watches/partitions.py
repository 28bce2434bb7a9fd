"""Silence of one partition while the rest of a live feed goes on."""

import time

from analyzers.series.changes import RECOVERED
from analyzers.series.columns import MINUTE
from streamer.store import cursors, watches
from streamer.store.alerts import StoredAlert
from streamer.store.database import Database
from streamer.watches.reconciler import Reconciler, alert_id

# A partition is silent after this long, and after this many times its usual longest gap between arrivals.
SHORTEST_SILENCE_SECONDS, GAPS_MISSED = 10 * MINUTE, 5


def partition_alerts(db: Database, reconciler: Reconciler, until: int) -> None:
    now, everything = time.time(), watches.listed(db)[0]
    live = [health for health in cursors.health(db) if health.cursor.is_active(now) and health.cursor.is_live]
    last_arrival = max((cursor.arrived_at for cursor, _, _ in live), default=0)
    for cursor, _, usual_gap in live:
        key = (everything.name, f"{cursor.source}/{cursor.partition}".rstrip("/"), "partition")
        last = reconciler.stored[key][-1] if reconciler.stored[key] else None
        is_silent = usual_gap >= 0 and last_arrival - cursor.arrived_at > max(
            SHORTEST_SILENCE_SECONDS, GAPS_MISSED * usual_gap
        )
        if last and not last.ended_at:
            if cursor.event_time > last.started_at:
                reconciler.save(everything, last._replace(ended_at=until, outcome=RECOVERED), is_new=False)
        elif is_silent:
            reconciler.save(
                everything, StoredAlert(alert_id(*key, until), *key, -1, cursor.event_time, until, 0, 0), is_new=True
            )
