"""Named numbers: running totals, and how far the jobs have come."""

import secrets
from typing import Literal

from streamer.store.database import Database

Counter = Literal[
    "store",
    "next_seq",
    "duplicates",
    "rejected",
    "late",
    "deleted",
    "lost",
    "pruned",
    "too_old",
    "watched_until",
    "tallied_seq",
    "phrases_found_at",
    "model",
    "rescoring",
    "format_1_seqs",
    "format_1_tallies",
    "format_1_alerts_until",
]


def get(db: Database, name: Counter) -> int:
    return int(db.value("SELECT value FROM counters WHERE name = ?", name) or 0)


def put(db: Database, name: Counter, value: int) -> None:
    db.insert("counters", "name, value", [(name, value)], "(name) DO UPDATE SET value = excluded.value")


def add(db: Database, name: Counter, amount: int) -> None:
    if amount:
        db.insert(
            "counters", "name, value", [(name, amount)], "(name) DO UPDATE SET value = counters.value + excluded.value"
        )


def take_seqs(db: Database, count: int) -> int:
    """The first of some numbers that have never been used."""
    first = get(db, "next_seq")
    add(db, "next_seq", count)
    return first


def consumer_group(db: Database) -> str:
    """The store's own Kafka group. A group shares a topic out among its members, so two stores must not be in one."""
    return f"moodwatch-{get(db, 'store'):x}"


def ensure_store_id(db: Database) -> None:
    """Gives the store a random id, if it has none."""
    if not get(db, "store"):
        put(db, "store", secrets.randbits(48) | 1 << 47)
