"""The jobs whose last try failed, kept in the store so that `status` and `/healthz` see them from other processes."""

import time

from analyzers.series.columns import DAY
from streamer.rows import JobFailure, moment
from streamer.store.database import Database

SHOWN_FOR_SECONDS = DAY  # after its last try; a job that no run has any more, such as a removed target's, fades out


def current(db: Database) -> list[JobFailure]:
    sql = "SELECT job, problem, since FROM job_failures WHERE tried_at > ? ORDER BY job"
    rows = db.rows(sql, int(time.time()) - SHOWN_FOR_SECONDS)
    return [JobFailure(job, problem, moment(since)) for job, problem, since in rows]


def record(db: Database, job: str, problem: str) -> None:
    now = int(time.time())
    db.execute(
        "INSERT INTO job_failures (job, problem, since, tried_at) VALUES (?, ?, ?, ?) "
        "ON CONFLICT (job) DO UPDATE SET problem = excluded.problem, tried_at = excluded.tried_at",
        *(job, problem, now, now),
    )


def clear(db: Database, job: str) -> None:
    db.execute("DELETE FROM job_failures WHERE job = ?", job)
