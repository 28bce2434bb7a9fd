"""Messages waiting to go to targets. A target is only a name here: its address and secret stay in the config."""

import time
from typing import NamedTuple

from streamer.store.database import Database

OPENED, ENDED = "opened", "ended"
WAITING, SENT, FAILED = "waiting", "sent", "failed"


class Letter(NamedTuple):
    alert: str
    target: str
    event: str
    queued_at: float
    due_at: float
    attempts: int = 0
    state: str = WAITING
    problem: str = ""


def queue(db: Database, alert: str, targets: list[str], event: str) -> None:
    letters = [Letter(alert, target, event, time.time(), time.time()) for target in targets]
    db.execute_many("INSERT INTO outbox VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", letters)


def letters(db: Database) -> list[Letter]:
    return [Letter(*row) for row in db.rows("SELECT * FROM outbox ORDER BY queued_at, event DESC")]


def next_for(db: Database, target: str) -> Letter | None:
    """A target gets its letters in order, so that no alert ends before it has opened."""
    rows = db.rows(
        "SELECT * FROM outbox WHERE target = ? AND state = ? ORDER BY queued_at, event DESC LIMIT 1", target, WAITING
    )
    return Letter(*rows[0]) if rows else None


def update(db: Database, letter: Letter) -> None:
    db.execute(
        "UPDATE outbox SET due_at = ?, attempts = ?, state = ?, problem = ? WHERE alert = ? AND target = "
        "? AND event = ?",
        *letter[4:],
        *letter[:3],
    )
