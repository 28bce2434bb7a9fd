"""The periods whose posts have changed since a job last looked.

It is written with the posts, so a job misses nothing, whatever order transactions commit in.
"""

from typing import Literal, NamedTuple

import numpy as np

from analyzers.arrays import Array, run_starts
from analyzers.series.columns import DAY, TALLY_BLOCK_SECONDS
from streamer.store import counters
from streamer.store.database import Database

Job = Literal["alerts", "terms"]
PERIODS: dict[Job, int] = {"alerts": TALLY_BLOCK_SECONDS, "terms": DAY}


class Pending(NamedTuple):
    start: int
    version: int


def note(db: Database, times: Array, jobs: tuple[Job, ...] = ("alerts", "terms")) -> None:
    """Posts of these times have come, gone or changed."""
    times, version = np.sort(times).astype(np.int64), counters.take_seqs(db, 1)
    for job in jobs:
        earliest = times[run_starts(times // PERIODS[job])].tolist()
        db.execute_many(
            """
            INSERT INTO backlog (job, start, earliest, version) VALUES (?, ?, ?, ?)
            ON CONFLICT (job, start) DO UPDATE SET version = excluded.version,
            earliest = CASE WHEN excluded.earliest < backlog.earliest THEN excluded.earliest ELSE backlog.earliest END
            """,
            [(job, time - time % PERIODS[job], time, version) for time in earliest],
        )


def pending(db: Database, job: Job, before: int = 2**33) -> list[Pending]:
    return [
        Pending(*row)
        for row in db.rows(
            "SELECT start, version FROM backlog WHERE job = ? AND earliest < ? ORDER BY start", job, before
        )
    ]


def clear(db: Database, job: Job, done: list[Pending]) -> None:
    """A period that has changed again meanwhile stays."""
    db.execute_many(
        "DELETE FROM backlog WHERE job = ? AND start = ? AND version = ?", [(job, *period) for period in done]
    )
