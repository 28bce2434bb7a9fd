"""Gives alerts their reasons when they are first needed, and keeps them. Most alerts of history are never read."""

import logging
from collections.abc import Sequence

from msgspec import structs

from analyzers.errors import MoodwatchError
from analyzers.series.columns import HOUR
from streamer.store import alerts, counters, deletions, pruned, watches
from streamer.store.alerts import StoredAlert
from streamer.store.database import Database, TooSlowError

SHARPENING_SECONDS = HOUR  # the posts of this long after its detection sharpen an alert's terms and examples
NOTICEABLE_ALERTS = 50

log = logging.getLogger(__name__)


def unexplained(db: Database, some: Sequence[StoredAlert]) -> dict[str, int]:
    """The ids of those whose reasons are missing or could be sharper, each with the end of the posts to read."""
    watched, horizon, found = counters.get(db, "watched_until"), pruned.horizon(db), {}
    for alert in some:
        later = min(alert.detected_at + SHARPENING_SECONDS, alert.ended_at or 2**33)
        until = later if later <= watched else alert.detected_at
        is_final = alert.reasons.until and alert.started_at < horizon  # its posts may be gone
        if alert.measure in ("mood", "volume") and alert.reasons.until < until and not is_final:
            found[alert.id] = until
    return found


def explained(db: Database, some: Sequence[StoredAlert]) -> list[StoredAlert]:
    """Within `db.reading()` their reasons are not kept, so call it outside."""
    if not (due := unexplained(db, some)):
        return list(some)
    from streamer.queries.reasons import explain  # these load numba, which listing alerts can do without
    from streamer.watches.series import series_of

    if len(due) >= NOTICEABLE_ALERTS:
        log.info("working out the reasons of %s alerts, which is done only once", f"{len(due):,}")
    names = {alert.watch for alert in some}
    series = {one.key: one for watch in watches.listed(db) if watch.name in names for one in series_of(watch)}

    def with_reasons(alert: StoredAlert) -> StoredAlert:
        if alert.id not in due:
            return alert
        erased, until = deletions.count_erased(db), due[alert.id]
        if own := series.get(alert.series[:2]):
            alert = alert._replace(reasons=explain(db, own, alert, until))
        else:  # its watch no longer names this author
            alert = alert._replace(reasons=structs.replace(alert.reasons, until=until))
        _keep(db, alert, erased)
        return alert

    return list(map(with_reasons, some))


def _keep(db: Database, alert: StoredAlert, erased: int) -> None:
    """If that can be done. A reader may have no right to write, and a snapshot must not hold up the run."""
    if db.in_transaction:
        return
    try:
        with db.writing():
            if deletions.count_erased(db) == erased:  # or the reasons might bring erased words back
                alerts.save_reasons(db, alert)
    except TooSlowError:
        raise
    except (MoodwatchError, OSError) as error:
        log.debug("the reasons of alert %s were not saved: %s", alert.id, error)
