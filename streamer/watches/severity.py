"""How bad an alert is. Its size is on one scale for all kinds: from 1 it is of medium severity, and from 2 high."""

from collections.abc import Sequence
from math import log, log10

from analyzers.series.changes import SEVERITIES
from streamer.store.alerts import StoredAlert

MOOD_A_STEP = 0.25
RATIO_A_STEP = 4  # of a surge's rate to the usual one
FEW_POSTS = 3  # a surge needs ten times as many above the usual for each step, however thin its watch
MUCH_WORSE = 1  # steps


def size_of(alert: StoredAlert) -> float:
    if alert.measure == "mood":
        return abs(alert.peak - alert.before) / MOOD_A_STEP
    if alert.measure == "volume":
        excess = (alert.peak - alert.before) * max((alert.detected_at - alert.started_at) / 3600, 1)
        return min(log(max(alert.peak / max(alert.before, 0.001), 1), RATIO_A_STEP), log10(max(excess / FEW_POSTS, 1)))
    if alert.measure == "partition":
        return 1
    return 0 if alert.subject else 2  # an author may just be away, but a silent feed hides all else


def severity_of(alert: StoredAlert) -> str:
    return SEVERITIES[min(int(size_of(alert)), len(SEVERITIES) - 1)]


def incident_size(alerts: Sequence[StoredAlert]) -> float:
    """That of its worst alert, oldest first. A mood that has moved further is measured from where it began."""
    levels: dict[tuple[str, str, str], float] = {}
    return max(size_of(alert._replace(before=levels.setdefault(alert.series, alert.before))) for alert in alerts)
