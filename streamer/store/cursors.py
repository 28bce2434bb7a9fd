"""How far each partition of each source has been read."""

import time
from collections.abc import Collection
from typing import NamedTuple

from msgspec import structs

from streamer.model.events import Cursor
from streamer.store.database import Database

GAP_MEMORY_SECONDS = 7 * 86400  # the longest gap between arrivals decays over this time
WARM_UP_ARRIVALS = 30  # before which the usual gap is unknown
_COLUMNS = (
    "source, part, position, fingerprint, latest, behind, event_time, arrived_at, seen_at, problem, moved_at, usual_gap"
)


class CursorConflictError(Exception):
    """A cursor is not where the batch began: another run has stored from there on."""


class Health(NamedTuple):
    cursor: Cursor
    moved_at: float
    usual_gap: float  # the longest recent one between arrivals; negative during the warm-up


def health(db: Database) -> list[Health]:
    rows = db.rows(f"SELECT {_COLUMNS} FROM cursors ORDER BY source, part")
    return [Health(structs.replace(Cursor(*row[:-2]), behind=bool(row[5])), *row[-2:]) for row in rows]


def saved(db: Database, source: str) -> dict[str, Cursor]:
    return {cursor.partition: cursor for cursor, _, _ in health(db) if cursor.source == source}


def move(db: Database, previous: int, cursor: Cursor) -> None:
    found = db.rows(
        "SELECT position, arrived_at, moved_at, usual_gap FROM cursors WHERE source = ? AND part = ?",
        cursor.source,
        cursor.partition,
    )
    position, arrived_at, moved_at, usual_gap = found[0] if found else (previous, 0, time.time(), -WARM_UP_ARRIVALS)
    if position != previous:
        raise CursorConflictError
    if position != cursor.position or not cursor.behind:
        moved_at = time.time()
    if 0 < arrived_at < cursor.arrived_at:
        gap = cursor.arrived_at - arrived_at
        usual_gap = usual_gap + 1 if usual_gap < 0 else max(gap, usual_gap * (1 - gap / GAP_MEMORY_SECONDS))
    db.execute("DELETE FROM cursors WHERE source = ? AND part = ?", cursor.source, cursor.partition)
    values = [int(value) if isinstance(value, bool) else value for value in structs.astuple(cursor)]
    db.insert("cursors", _COLUMNS, [(*values, moved_at, usual_gap)])


def cluster_source(db: Database, cluster_id: str, address: str, topic_ids: Collection[str]) -> str:
    """The source under which a Kafka cluster's cursors are kept: the address by which it was first reached.

    Cursors of these topics that store format 1 kept under other addresses move to it.
    """
    source: str | None = db.value("SELECT source FROM clusters WHERE id = ?", cluster_id)
    if source is None:
        is_taken = db.value("SELECT 1 FROM clusters WHERE source = ?", address)
        source = f"{address} ({cluster_id})" if is_taken else address
        db.insert("clusters", "id, source", [(cluster_id, source)])
    for cursor, _, _ in health(db):
        if cursor.source != source and cursor.fingerprint.partition(" ")[0] in topic_ids:
            own = saved(db, source).get(cursor.partition)
            db.execute("DELETE FROM cursors WHERE source = ? AND part = ?", cursor.source, cursor.partition)
            if not own or own.position < cursor.position:
                move(db, own.position if own else 0, structs.replace(cursor, source=source))
    return source
