"""Incidents: alerts with one cause. They began at about the same time, and are about the same posts."""

from collections import defaultdict

import numpy as np

from analyzers.search.query import Query
from analyzers.search.query_set import QuerySet
from analyzers.series.columns import HOUR, MINUTE
from streamer.rows import EVERYTHING
from streamer.store import alerts, pruned, time_slices, watches
from streamer.store.alerts import StoredAlert
from streamer.store.database import Database
from streamer.watches.series import series_of

# Two watches are about the same posts if they share this much of the narrower one, and of the wider.
NARROWER_SHARE, WIDER_SHARE = 1 / 3, 1 / 10
MOST_COMPARED, MOST_READ = 20, 100_000  # earlier alerts and posts, for one new alert

SeriesKey = tuple[str, str]


def group_alerts(db: Database) -> None:
    """Gives each new alert an incident, named after its first alert.

    Later alerts are grouped again with it, so that the order in which they were found leaves no trace. An incident
    that has been sent keeps its alerts, and so does one whose posts are pruned.
    """
    if (since := alerts.first_ungrouped(db)) is None:
        return
    stored, sent = alerts.lasting_until(db, since), alerts.sent_incidents(db)
    is_pruned = pruned.includes(db, np.array([alert.detected_at for alert in stored]))
    placed: list[StoredAlert] = []
    loose: list[StoredAlert] = []
    for alert, has_no_posts in zip(stored, is_pruned, strict=True):
        is_placed = alert.incident and (alert.detected_at < since or alert.incident in sent or has_no_posts)
        (placed if is_placed else loose).append(alert)
    queries = {series.key: series.query for watch in watches.listed(db) for series in series_of(watch)}
    incidents = {}
    for alert in loose:
        placed = [other for other in placed if (other.ended_at or alert.detected_at) >= alert.detected_at]
        incidents[alert.id] = _incident_of(db, alert, placed, queries) or alert.id
        placed.append(alert._replace(incident=incidents[alert.id]))
    with db.writing():
        alerts.set_incidents(db, incidents)


def _incident_of(db: Database, alert: StoredAlert, others: list[StoredAlert], queries: dict[SeriesKey, Query]) -> str:
    """That of one of the others, which are still open; or nothing."""
    if alert.kind == "silence" or alert.measure == "silence":
        return ""
    opposed = {other.incident for other in others if _are_opposed(alert, other)}
    others = [other for other in others if other.measure in ("mood", "volume") and other.incident not in opposed]
    for other in others:
        goes_further = other.series == alert.series and other.ended_at == alert.detected_at
        if goes_further or (other.series[:2] == alert.series[:2] and _began_together(alert, other)):
            return other.incident

    # The whole feed holds the posts of every cause, so it speaks for an incident only if no other watch does.
    members: dict[str, list[StoredAlert]] = defaultdict(list)
    for other in others:
        members[other.incident].append(other)
    compared = [
        other
        for group in members.values()
        for other in [one for one in group if one.watch != EVERYTHING.name] or group
        if _began_together(alert, other) and other.series[:2] in queries
    ]
    return _first_sharing_posts(db, alert, compared[-MOST_COMPARED:], queries) if compared else ""


def _are_opposed(one: StoredAlert, other: StoredAlert) -> bool:
    return one.measure == other.measure == "mood" and one.direction != other.direction


def _began_together(one: StoredAlert, other: StoredAlert) -> bool:
    """An onset is known only to within the time that its evidence took."""
    slack = max(HOUR, *(alert.detected_at - alert.started_at for alert in (one, other)))
    return max(one.started_at, other.started_at) - min(one.detected_at, other.detected_at) <= slack


def _first_sharing_posts(
    db: Database, alert: StoredAlert, others: list[StoredAlert], queries: dict[SeriesKey, Query]
) -> str:
    if alert.series[:2] not in queries:
        return ""
    since = time_slices.start_of_last(db, MOST_READ, alert.started_at, alert.detected_at - MINUTE)
    compared = QuerySet([queries[one.series[:2]] for one in (alert, *others)])
    found = time_slices.matched(db, compared, since, alert.detected_at)
    own, *theirs = np.split(found.identities["seq"], found.series.searchsorted(np.arange(1, compared.size)))
    for other, posts in zip(others, theirs, strict=True):
        shared, (fewer, more) = len(np.intersect1d(own, posts, assume_unique=True)), sorted((len(own), len(posts)))
        if shared >= max(NARROWER_SHARE * fewer, WIDER_SHARE * more, 1):
            return other.incident
    return ""
