"""The upkeep job: compaction of the index, erasure of deleted accounts, and retention."""

import time
from functools import partial

import numpy as np

from analyzers.arrays import is_among
from analyzers.series.columns import DAY
from streamer.ingest.watermark import watermark
from streamer.jobs.compaction import merge_small_segments, rebuild, rebuild_stale_segments
from streamer.jobs.pacing import Pacer
from streamer.jobs.runner import Job, Stage
from streamer.jobs.terms import count_pending
from streamer.store import backlog, counters, mood, posts, segments
from streamer.store.database import Database
from streamer.store.segments import Segment

REBUILDS_A_TICK = 4


class UpkeepJob(Job):
    name, interval = "upkeep", 1.0
    stages = (Stage.BEFORE_COUNTING, Stage.AFTER_COUNTING)  # erased posts must not be counted, and pruned ones must

    def __init__(self, db: Database, keep_seconds: int | None = None) -> None:
        self._db, self._keep_seconds, self._pacer = db, keep_seconds, Pacer(db)

    def tick(self) -> None:
        with self._db.job_lock(self.name, wait=False) as is_ours:
            if is_ours:
                merge_small_segments(self._db)
                self._pacer.run_if_rested(partial(self._remove_posts, REBUILDS_A_TICK))

    def finish(self) -> None:
        with self._db.job_lock(self.name, wait=True):
            merge_small_segments(self._db)
            self._remove_posts(most_rebuilds=None)

    def _remove_posts(self, most_rebuilds: int | None) -> None:
        db, now = self._db, int(time.time())
        erase_authors(db)
        rebuild_stale_segments(db, most_rebuilds)
        if self._keep_seconds and mood.total(db):
            prune(db, min(watermark(db, now), now) - max(self._keep_seconds, DAY))


def erase_authors(db: Database, *, whatever_the_time: bool = False) -> int:
    if not (erased := posts.pending_erasures(db)):
        return 0
    authors, limits = np.array(sorted(erased.items())).T
    seqs: list[int] = []
    with db.reading():
        for segment in segments.overlapping(db):
            theirs = np.flatnonzero(is_among(segment.identities["author"], authors))
            if len(theirs):
                in_time = (
                    segment.ratings["time"][theirs]
                    <= limits[authors.searchsorted(segment.identities["author"][theirs])]
                )
                seqs += segment.identities["seq"][theirs[in_time | whatever_the_time]].tolist()
    with db.writing():
        return posts.finish_erasures(db, erased, seqs)


def prune(db: Database, before: int) -> int:
    """Drops the posts of whole UTC days before a time, once their rollups are final. Returns how many."""
    before = min(before, int(time.time()))
    # Posts older than the horizon are refused from then on, so it goes no further than it must.
    last = mood.latest_minutes(db, before - before % DAY - 1, 1)
    before = last[0][0] - last[0][0] % DAY + DAY if last else 0
    while before > counters.get(db, "pruned_before"):
        if backlog.pending(db, "alerts", before):
            return 0  # the alerts job has yet to see them
        with db.job_lock("terms", wait=True):
            count_pending(db, before)
            with db.writing():
                if not any(backlog.pending(db, job, before) for job in backlog.PERIODS):
                    counters.put(db, "pruned_before", before)
    dropped, horizon = 0, counters.get(db, "pruned_before")
    for header in segments.headers(db, until=horizon):
        with db.writing():
            count = posts.drop(db, Segment(db, header).seqs_within(until=horizon).tolist())
            counters.add(db, "pruned", count)
        rebuild(db, [header])
        dropped += count
    return dropped
