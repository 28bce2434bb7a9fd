"""The time-series job. It counts afresh each day whose posts have changed, so it can be stopped at any point."""

import time

from analyzers.series.columns import DAY
from streamer.ingest.watermark import is_reading_backlog, watermark
from streamer.jobs import upkeep
from streamer.jobs.phrases import discover_phrases
from streamer.queries import term_counts
from streamer.store import backlog, mood
from streamer.store.database import Database

IDLE_SHARE = 10  # slow work waits this many times as long as it took, so that the stream keeps the machine
SHORTEST_REST = 5


class TermJob:
    interval, finishes_last = 1.0, False

    def __init__(self, db: Database, keep: int | None = None) -> None:
        self._db, self._keep, self._rests_until = db, keep, 0.0

    def tick(self) -> None:
        with self._db.job_lock("terms", wait=False) as is_ours:
            if not is_ours:
                return
            upkeep.merge_small_segments(self._db)
            started = time.time()
            if started > self._rests_until and not is_reading_backlog(self._db, started):
                self._catch_up(most=4)
                self._rests_until = time.time() + max(SHORTEST_REST, IDLE_SHARE * (time.time() - started))

    def finish(self) -> None:
        with self._db.job_lock("terms", wait=True):
            upkeep.merge_small_segments(self._db)
            self._catch_up(most=None)

    def _catch_up(self, most: int | None) -> None:
        """`most` bounds the segments rebuilt and the groups of days counted."""
        db = self._db
        upkeep.erase_authors(db)
        upkeep.rebuild_stale_segments(db, most)
        discover_phrases(db)
        term_counts.count_days(db, backlog.pending(db, "terms"), most)
        if self._keep and mood.total(db):
            upkeep.prune(db, min(watermark(db, time.time()), int(time.time())) - max(self._keep, DAY))
