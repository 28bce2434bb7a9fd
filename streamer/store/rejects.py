"""Records that could not be read. Each is kept whole, until it is read, pruned or erased."""

import time
import zlib
from collections.abc import Iterator, Sequence

from streamer.model.events import FailedRecord
from streamer.rows import Reject
from streamer.store import counters
from streamer.store.database import Database

MOST_LISTED = 10_000
LISTED_CHARACTERS = 100_000  # of a record
RECORDS_A_PAGE = 500


def _identity(reject: Reject) -> tuple[str, str, int, int]:
    return reject.source, reject.partition, reject.position, zlib.crc32(reject.record.encode())


def save(db: Database, failed: Sequence[FailedRecord]) -> None:
    if not failed:
        return
    first, now = int(db.value("SELECT max(number) FROM rejects") or 0) + 1, int(time.time())
    rows = [
        (
            number,
            *_identity(one),
            one.reason,
            one.record,
            one.address,
            one.options,
            one.timestamp,
            one.key,
            one.raw,
            now,
        )
        for number, one in enumerate(failed, first)
    ]
    columns = (
        "number, source, part, position, checksum, reason, record, address, options, timestamp, key, raw, rejected_at"
    )
    counters.add(db, "rejected", db.insert("rejects", columns, rows, "DO NOTHING"))


def latest(db: Database, limit: int, offset: int) -> list[Reject]:
    """A page of the latest MOST_LISTED, or of as many more as it takes, oldest first."""
    sql = "SELECT number FROM rejects ORDER BY number DESC LIMIT 1 OFFSET ?"
    before = db.value(sql, max(MOST_LISTED, limit)) or 0
    sql = (
        f"SELECT source, part, position, reason, substr(record, 1, {LISTED_CHARACTERS}) FROM rejects "
        "WHERE number > ? ORDER BY number LIMIT ? OFFSET ?"
    )
    return [Reject(*row) for row in db.rows(sql, before, limit, offset)]


def pages(db: Database, address: str | None = None, other_options_than: int = -1) -> Iterator[dict[int, FailedRecord]]:
    """Oldest first, by number. Each page is fetched when it is wanted, so the caller may remove them as it goes."""
    sql = """
        SELECT number, source, part, position, reason, record, address, options, timestamp, key, raw FROM rejects
        WHERE number > ? AND address = coalesce(CAST(? AS TEXT), address) AND options <> ? ORDER BY number LIMIT ?
    """
    last = 0
    while rows := db.rows(sql, last, address, other_options_than, RECORDS_A_PAGE):
        yield {row[0]: FailedRecord(*row[1:-2], key=row[-2] or b"", raw=row[-1] or b"") for row in rows}  # type: ignore[misc]
        last = rows[-1][0]


def note_tried(db: Database, numbers: Sequence[int], options: int) -> None:
    db.execute_many("UPDATE rejects SET options = ? WHERE number = ?", [(options, number) for number in numbers])


def remove(db: Database, numbers: Sequence[int]) -> None:
    removed = db.execute_many("DELETE FROM rejects WHERE number = ?", [(number,) for number in numbers])
    counters.add(db, "rejected", -removed)


def remove_from(db: Database, source: str, position: int) -> None:
    counters.add(
        db, "rejected", -db.execute("DELETE FROM rejects WHERE source = ? AND position >= ?", source, position)
    )


def prune(db: Database, before: int) -> None:
    """By when they were rejected. They still count in the total."""
    db.execute("DELETE FROM rejects WHERE rejected_at < ?", before)
