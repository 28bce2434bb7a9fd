"""Messages, sent and waiting. A destination is only a name here: its address and secret stay in the config."""

from collections.abc import Iterable
from typing import NamedTuple

from streamer.store.database import Database

OPENED, WORSE, ENDED = "opened", "worse", "ended"
TEST = "test"  # the event of a made-up alert, and its id
WAITING, SENT, FAILED = "waiting", "sent", "failed"
MERGED = "merged"  # its news goes in another message of the same incident


class OutboxMessage(NamedTuple):
    alert: str
    target: str
    event: str
    queued_at: float
    due_at: float
    attempts: int = 0
    state: str = WAITING
    problem: str = ""
    size: float | None = None  # of the incident, when this was queued; unknown in store format 1


_COLUMNS = ", ".join(OutboxMessage._fields)
_IN_ORDER = f"ORDER BY queued_at, event = '{ENDED}', event, alert"


def queue(db: Database, messages: Iterable[OutboxMessage]) -> None:
    db.insert("outbox", _COLUMNS, messages, "DO NOTHING")


def queue_test(db: Database, target: str, now: float) -> None:
    db.execute("DELETE FROM outbox WHERE alert = ? AND target = ?", TEST, target)
    queue(db, [OutboxMessage(TEST, target, TEST, now, now)])


def retry(db: Database, alert: str, target: str, now: float) -> bool:
    """Makes an alert's unsent messages due at once, with another day to get through. Says whether there were any."""
    sql = "UPDATE outbox SET state = ?, queued_at = ?, due_at = ? WHERE alert = ? AND target = ? AND state IN (?, ?)"
    return bool(db.execute(sql, WAITING, now, now, alert, target, WAITING, FAILED))


def messages(db: Database, target: str | None = None) -> list[OutboxMessage]:
    sql = f"SELECT {_COLUMNS} FROM outbox WHERE target = coalesce(CAST(? AS TEXT), target) {_IN_ORDER}"
    return [OutboxMessage(*row) for row in db.rows(sql, target)]


def next_for(db: Database, target: str) -> OutboxMessage | None:
    """The one that is due first. An alert's own messages keep their order, so that it never ends before it opens."""
    firsts: dict[str, OutboxMessage] = {}
    for row in db.rows(f"SELECT {_COLUMNS} FROM outbox WHERE state = '{WAITING}' AND target = ? {_IN_ORDER}", target):
        firsts.setdefault(row[0], OutboxMessage(*row))
    return min(firsts.values(), key=lambda message: message.due_at, default=None)


def update(db: Database, message: OutboxMessage) -> None:
    db.execute(
        "UPDATE outbox SET due_at = ?, attempts = ?, state = ?, problem = ? WHERE alert = ? AND target = "
        "? AND event = ?",
        *message[4:8],
        *message[:3],
    )
