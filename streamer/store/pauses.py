"""Times until which nothing is sent: a snoozed watch or target, or a target that could not take a message."""

import time
from typing import Literal

from streamer.store.database import Database

Kind = Literal["watch", "target", "backoff"]


def current(db: Database, kind: Kind) -> dict[str, float]:
    return dict(
        db.rows("SELECT name, ends_at FROM pauses WHERE kind = ? AND ends_at > ? ORDER BY name", kind, time.time())
    )


def put(db: Database, kind: Kind, name: str, ends_at: float) -> None:
    on_conflict = "(kind, name) DO UPDATE SET ends_at = excluded.ends_at"
    db.insert("pauses", "kind, name, ends_at", [(kind, name, ends_at)], on_conflict)
