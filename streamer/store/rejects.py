"""Records that could not be read. The latest are kept; all are counted."""

import zlib

from msgspec import structs

from streamer.rows import Reject
from streamer.store import counters
from streamer.store.database import Database

MOST_KEPT = 10_000


def save(db: Database, rejects: list[Reject]) -> None:
    if not rejects:
        return
    first = int(db.value("SELECT max(number) FROM rejects") or 0) + 1
    rows = (
        (number, *structs.astuple(reject), zlib.crc32(reject.record.encode()))
        for number, reject in enumerate(rejects, first)
    )
    sql = (
        "INSERT INTO rejects (number, source, part, position, reason, record, checksum) VALUES (?, ?, ?, ?, "
        "?, ?, ?) ON CONFLICT DO NOTHING"
    )
    counters.add(db, "rejected", db.execute_many(sql, rows))
    db.execute(
        "DELETE FROM rejects WHERE number <= (SELECT number FROM rejects ORDER BY number DESC LIMIT 1 OFFSET ?)",
        MOST_KEPT,
    )


def kept(db: Database, limit: int = MOST_KEPT, offset: int = 0) -> list[Reject]:
    return [
        Reject(*row)
        for row in db.rows(
            "SELECT source, part, position, reason, record FROM rejects ORDER BY number LIMIT ? OFFSET ?", limit, offset
        )
    ]


def remove(db: Database, rejects: list[Reject]) -> None:
    rows = [
        (reject.source, reject.partition, reject.position, zlib.crc32(reject.record.encode())) for reject in rejects
    ]
    counters.add(
        db,
        "rejected",
        -db.execute_many("DELETE FROM rejects WHERE source = ? AND part = ? AND position = ? AND checksum = ?", rows),
    )
