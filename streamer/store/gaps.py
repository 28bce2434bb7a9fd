"""Spans of time whose posts a live source could not give."""

from collections.abc import Sequence

from streamer.model.events import SourceGap
from streamer.store.database import Database

_COLUMNS = "source, started_at, ended_at, reason"


def save(db: Database, gaps: Sequence[SourceGap]) -> None:
    """One that is reported again has grown."""
    for gap in gaps:
        db.insert("gaps", _COLUMNS, [gap], "(source, started_at) DO UPDATE SET ended_at = excluded.ended_at")


def latest(db: Database, most: int) -> list[SourceGap]:
    return list(map(SourceGap._make, db.rows(f"SELECT {_COLUMNS} FROM gaps ORDER BY ended_at DESC LIMIT ?", most)))
