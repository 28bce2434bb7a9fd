"""Who hears of what. It follows from what is open and who has heard of it, so no timing can lose a message."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Protocol

from analyzers.errors import MoodwatchError
from analyzers.series.changes import ALERT_KINDS, DIRECTIONS, SEVERITIES
from analyzers.series.columns import MINUTE
from streamer.store import alerts, outbox, pauses, watches
from streamer.store.alerts import StoredAlert
from streamer.store.database import Database
from streamer.store.outbox import ENDED, FAILED, MERGED, OPENED, WORSE, OutboxMessage
from streamer.watches.severity import MUCH_WORSE, incident_size, severity_of

BRIEF_ALERT_SECONDS = 15 * MINUTE  # an alert detected this lately is sent even if it has already ended


class Choice(Protocol):
    """The alerts that a watch sends, or that a destination takes."""

    @property
    def kinds(self) -> Sequence[str]: ...
    @property
    def direction(self) -> str: ...
    @property
    def severity(self) -> str: ...


class Recipient(Choice, Protocol):
    name: str
    hears_incidents: bool  # or each alert


def check_choice(choice: Choice, owner: str) -> None:
    given = [choice.kinds] if isinstance(choice.kinds, str) else choice.kinds
    for setting, values, allowed in (
        ("kind", given, ALERT_KINDS),
        ("direction", [choice.direction] if choice.direction else [], DIRECTIONS),
        ("severity", [choice.severity], SEVERITIES),
    ):
        if unknown := [value for value in values if value not in allowed]:
            raise MoodwatchError(f"{owner} asks for the {setting} {unknown[0]!r:.40}; use {', '.join(allowed)}")
    if given is not choice.kinds:
        raise MoodwatchError(f'the kinds of {owner} are a tuple of names, such as ("mood",)')


def _is_chosen(alert: StoredAlert, choice: Choice) -> bool:
    return (
        (not choice.kinds or alert.kind in choice.kinds or alert.measure in choice.kinds)
        and choice.direction in ("", alert.direction_name)
        and SEVERITIES.index(severity_of(alert)) >= SEVERITIES.index(choice.severity)
    )


def queue_messages(db: Database, recipient: Recipient, *, is_live: bool) -> None:
    """Queues what the recipient has yet to hear. Unless the feed `is_live`, that is only the ends of alerts."""
    now, name = time.time(), recipient.name
    if name in pauses.current(db, "target"):
        return
    if not (current := alerts.current(db, name, int(now - BRIEF_ALERT_SECONDS))):
        return
    snoozed, by_name = pauses.current(db, "watch"), {watch.name: watch for watch in watches.listed(db)}

    def is_news(alert: StoredAlert) -> bool:
        watch = by_name[alert.watch]
        return (
            is_live
            and (not alert.ended_at or alert.detected_at > now - BRIEF_ALERT_SECONDS)
            and watch.name not in snoozed
            and (not watch.targets or name in watch.targets)
            and _is_chosen(alert, watch)
            and _is_chosen(alert, recipient)
        )

    groups: dict[str, list[StoredAlert]] = defaultdict(list)
    for alert in current:
        groups[alert.incident if recipient.hears_incidents else alert.id].append(alert)
    told = {(message.alert, message.event): message for message in outbox.messages(db, name)}
    due = [
        OutboxMessage(alert.id, name, event, now, now, state=state, size=incident_size(members))
        for group in groups.values()
        if (members := [alert for alert in group if (alert.id, OPENED) in told or is_news(alert)])
        for alert, event, state in _untold(
            members, told, may_worsen=recipient.hears_incidents and any(map(is_news, members))
        )
    ]
    if due:
        with db.writing():
            outbox.queue(db, due)


def _untold(
    members: list[StoredAlert], told: dict[tuple[str, str], OutboxMessage], *, may_worsen: bool
) -> Iterator[tuple[StoredAlert, str, str]]:
    """The events of one incident that are due, each with its state. One alert, the lead, carries all its messages."""
    unheard = [alert for alert in members if (alert.id, OPENED) not in told]
    leads = [
        alert
        for alert in members
        if alert not in unheard
        and told[alert.id, OPENED].state not in (MERGED, FAILED)
        and (alert.id, ENDED) not in told
    ]
    if leads:
        size = told[(lead := leads[0]).id, OPENED].size
        is_worse = size is not None and incident_size(members) >= size + MUCH_WORSE
        if may_worsen and is_worse and (lead.id, WORSE) not in told:
            yield lead, WORSE, outbox.WAITING
    elif unheard:
        unheard.remove(lead := most_telling(unheard))
        yield lead, OPENED, outbox.WAITING
    else:
        return
    yield from ((alert, OPENED, MERGED) for alert in unheard)
    if all(alert.ended_at for alert in members):
        yield lead, ENDED, outbox.WAITING


def most_telling(members: Sequence[StoredAlert]) -> StoredAlert:
    """The worst alert of an incident; of equals, that of the narrowest watch."""
    return max(members, key=lambda alert: (incident_size([alert]), alert.watch != "all"))
