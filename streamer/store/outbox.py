"""Messages waiting to be sent. A destination is only a name here: its address and secret stay in the config."""

import time
from typing import NamedTuple

from streamer.store.database import Database

OPENED, ENDED = "opened", "ended"
WAITING, SENT, FAILED = "waiting", "sent", "failed"


class OutboxMessage(NamedTuple):
    alert: str
    target: str
    event: str
    queued_at: float
    due_at: float
    attempts: int = 0
    state: str = WAITING
    problem: str = ""


_COLUMNS = ", ".join(OutboxMessage._fields)


def queue(db: Database, alert: str, targets: list[str], event: str) -> None:
    messages = [OutboxMessage(alert, target, event, time.time(), time.time()) for target in targets]
    db.insert("outbox", _COLUMNS, messages, "DO NOTHING")


def messages(db: Database) -> list[OutboxMessage]:
    return [OutboxMessage(*row) for row in db.rows(f"SELECT {_COLUMNS} FROM outbox ORDER BY queued_at, event DESC")]


def next_for(db: Database, target: str) -> OutboxMessage | None:
    """A destination gets its messages in order, so that no alert ends before it has opened."""
    rows = db.rows(
        f"SELECT {_COLUMNS} FROM outbox WHERE target = ? AND state = ? ORDER BY queued_at, event DESC LIMIT 1",
        target,
        WAITING,
    )
    return OutboxMessage(*rows[0]) if rows else None


def update(db: Database, message: OutboxMessage) -> None:
    db.execute(
        "UPDATE outbox SET due_at = ?, attempts = ?, state = ?, problem = ? WHERE alert = ? AND target = "
        "? AND event = ?",
        *message[4:],
        *message[:3],
    )
