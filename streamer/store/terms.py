"""Each day's term counts, which outlive the posts, and the phrases that are counted along with words."""

from collections.abc import Iterator

import numpy as np
import zstandard

from analyzers.vocabulary.counts import TermCounts
from analyzers.vocabulary.phrases import Phrase
from streamer.store.database import Database

DAYS_A_QUERY = 32
_COLUMNS = "start, floor, names, sums, hours"


def save_day(db: Database, start: int, counts: TermCounts) -> None:
    db.execute("DELETE FROM term_days WHERE start = ?", start)
    if counts.names:
        blobs = (
            "\n".join(counts.names).encode(),
            counts.sums.astype("<i8").transpose(1, 2, 0).tobytes(),
            counts.hours.astype("<u4").tobytes(),
        )
        db.insert("term_days", _COLUMNS, [(start, counts.floor, *(zstandard.compress(blob, 1) for blob in blobs))])


def days(db: Database, since: int, until: int) -> Iterator[tuple[int, TermCounts]]:
    """The days that start in the range and have posts, oldest first."""
    while rows := db.rows(
        f"SELECT {_COLUMNS} FROM term_days WHERE start >= ? AND start < ? ORDER BY start LIMIT ?",
        since,
        until,
        DAYS_A_QUERY,
    ):
        for start, floor, *blobs in rows:
            names, sums, hours = map(zstandard.decompress, blobs)
            by_term = np.frombuffer(sums, "<i8").reshape(2, 3, -1).transpose(2, 0, 1)
            yield (
                start,
                TermCounts(names.decode().split("\n"), by_term, np.frombuffer(hours, "<u4").reshape(-1, 24), floor),
            )
        since = rows[-1][0] + 1


def phrases(db: Database) -> list[Phrase]:
    return [
        Phrase(*row)
        for row in db.rows("SELECT term, count, cohesion FROM phrases ORDER BY count * cohesion * cohesion DESC, term")
    ]


def save_phrases(db: Database, found: list[Phrase]) -> None:
    db.execute("DELETE FROM phrases")
    db.insert("phrases", "term, count, cohesion", found)
