"""The upkeep job: compaction of the index, erasure of deleted accounts, the reasons of past alerts, and retention."""

import time

from analyzers.series.columns import DAY
from streamer.ingest.watermark import is_loading_history
from streamer.jobs.compaction import merge_small_segments, rebuild_stale_segments
from streamer.jobs.erasure import erase_pending
from streamer.jobs.pacing import Pacer
from streamer.jobs.retention import newest_time, prune
from streamer.jobs.runner import Job, Stage
from streamer.queries.explained import explained, unexplained
from streamer.store import alerts
from streamer.store.database import Database

REBUILDS_A_TICK, EXPLAINED_A_TICK = 4, 10


class UpkeepJob(Job):
    name, interval = "upkeep", 1.0
    stages = (Stage.BEFORE_COUNTING, Stage.AFTER_COUNTING)  # erased posts must not be counted, and pruned ones must

    def __init__(self, db: Database, keep_seconds: int | None = None) -> None:
        self._db, self._keep_seconds, self._pacer = db, keep_seconds, Pacer(db)

    def tick(self) -> None:
        with self._db.job_lock(self.name, wait=False) as is_ours:
            if is_ours:
                merge_small_segments(self._db)
                self._pacer.run_if_rested(self._do_some)

    def finish(self) -> None:
        with self._db.job_lock(self.name, wait=True):
            merge_small_segments(self._db)
            erase_pending(self._db)
            rebuild_stale_segments(self._db)
            self._apply_retention()

    def _do_some(self) -> None:
        erase_pending(self._db)
        rebuild_stale_segments(self._db, REBUILDS_A_TICK)
        self._explain_some()
        if not is_loading_history(self._db, time.time()):  # more of a day may be coming, and would be refused
            self._apply_retention()

    def _explain_some(self) -> None:
        """The latest first, so that they are ready when someone asks."""
        due = unexplained(self._db, every := alerts.listed(self._db))
        explained(self._db, [alert for alert in reversed(every) if alert.id in due][:EXPLAINED_A_TICK])

    def _apply_retention(self) -> None:
        if self._keep_seconds:
            prune(self._db, newest_time(self._db) - max(self._keep_seconds, DAY))
