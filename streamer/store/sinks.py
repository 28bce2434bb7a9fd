"""How far each sink has come: through the posts in the order of storing, and through later changes to them."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from analyzers.series.columns import DAY
from streamer.store import counters
from streamer.store.database import Database

ABANDONED_SECONDS = 7 * DAY  # a sink that no run has had for this long no longer holds up pruning


class Progress(NamedTuple):
    address: str
    topic_id: str = ""
    next_seq: int = 0
    next_change: int = 0


def progress(db: Database) -> list[Progress]:
    return [Progress(*row) for row in db.rows(f"SELECT {', '.join(Progress._fields)} FROM sinks")]


def save(db: Database, sink: Progress) -> None:
    """It replaces that of any other address of the same topic."""
    db.execute("DELETE FROM sinks WHERE address = ? OR (topic_id = ? AND topic_id <> '')", *sink[:2])
    db.insert("sinks", ", ".join((*Progress._fields, "seen_at")), [(*sink, int(time.time()))])
    db.execute("DELETE FROM sink_changes WHERE number < (SELECT min(next_change) FROM sinks)")


def note_changes(db: Database, ids: Sequence[str]) -> None:
    """These posts were removed or altered, so each sink must hear of them again."""
    if ids and db.value("SELECT 1 FROM sinks LIMIT 1"):
        db.insert("sink_changes", "number, id", enumerate(ids, counters.take_seqs(db, len(ids))))


def changes(db: Database, first: int, most: int) -> list[tuple[int, str]]:
    sql = "SELECT number, id FROM sink_changes WHERE number >= ? ORDER BY number LIMIT ?"
    return [(number, post_id) for number, post_id in db.rows(sql, first, most)]


def unsent_days(db: Database, before: int) -> set[int]:
    """The days before a time that have posts which a sink has yet to send, or to send again."""
    first = db.value("SELECT min(next_seq) FROM sinks WHERE seen_at > ?", int(time.time()) - ABANDONED_SECONDS)
    if first is None:
        return set()
    days = f"SELECT DISTINCT created_at / {DAY} * {DAY} FROM posts WHERE created_at < ?"
    rows = db.rows(f"{days} AND (seq >= ? OR id IN (SELECT id FROM sink_changes))", before, first)
    return {start for (start,) in rows}
