"""The periods whose posts have changed since a job last looked.

It is written with the posts, so a job misses nothing, whatever order transactions commit in.
"""

from typing import Literal, NamedTuple

import numpy as np

from analyzers.arrays import Array, run_starts
from analyzers.series.columns import DAY, TALLY_BLOCK_SECONDS
from streamer.store.database import Database

Job = Literal["alerts", "terms"]
PERIODS: dict[Job, int] = {"alerts": TALLY_BLOCK_SECONDS, "terms": DAY}
NEVER = 2**33


class Pending(NamedTuple):
    start: int
    earliest: int  # the time of the first post in it that has changed


def note(db: Database, times: Array, jobs: tuple[Job, ...] = ("alerts", "terms")) -> None:
    """Posts of these times have come, gone or changed."""
    times = np.sort(times).astype(np.int64)
    for job in jobs:
        earliest = times[run_starts(times // PERIODS[job])].tolist()
        db.execute_many(
            """
            INSERT INTO backlog (job, start, earliest, earliest_unseen) VALUES (?, ?, ?, ?)
            ON CONFLICT (job, start) DO UPDATE SET
            earliest = CASE WHEN excluded.earliest < backlog.earliest THEN excluded.earliest ELSE backlog.earliest END,
            earliest_unseen = CASE WHEN backlog.earliest_unseen < excluded.earliest
                THEN backlog.earliest_unseen ELSE excluded.earliest END
            """,
            [(job, time - time % PERIODS[job], time, time) for time in earliest],
        )


def pending(db: Database, job: Job, before: int = NEVER) -> list[Pending]:
    return [
        Pending(*row)
        for row in db.rows(
            "SELECT start, earliest FROM backlog WHERE job = ? AND earliest < ? ORDER BY start", job, before
        )
    ]


def take_up(db: Database, job: Job, before: int = NEVER) -> list[Pending]:
    """The pending periods, for the job that holds their lock and is about to read them. They stay until cleared."""
    if not pending(db, job, before):
        return []
    with db.writing():
        db.execute("UPDATE backlog SET earliest_unseen = ? WHERE job = ? AND earliest < ?", NEVER, job, before)
        return pending(db, job, before)


def clear(db: Database, job: Job, done: list[Pending]) -> None:
    """A period that has changed again since it was taken up stays, from the earliest of those changes."""
    rows = [(job, period.start) for period in done]
    db.execute_many(f"DELETE FROM backlog WHERE job = ? AND start = ? AND earliest_unseen = {NEVER}", rows)
    db.execute_many("UPDATE backlog SET earliest = earliest_unseen WHERE job = ? AND start = ?", rows)
