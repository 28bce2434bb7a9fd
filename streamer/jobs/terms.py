"""The terms job: each day's counts of words and phrases. A day whose posts have changed is counted afresh."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from analyzers.series.columns import DAY, MINUTE
from streamer.jobs.pacing import Pacer
from streamer.jobs.phrases import discover_phrases
from streamer.jobs.runner import Job
from streamer.queries.mood import posts_in
from streamer.queries.term_counts import count_periods
from streamer.store import backlog, mood, pruned, terms
from streamer.store.backlog import NEVER, Pending
from streamer.store.database import Database
from streamer.store.time_slices import grouped

GROUP_POSTS = 100_000  # days are counted together up to this many posts, which bounds memory
GROUPS_A_TICK = 4
RECOUNTED_GROWTH = 1.25


class TermJob(Job):
    name, interval = "terms", 1.0

    def __init__(self, db: Database, *, may_wait: bool = False) -> None:
        """With `may_wait`, a busy day that has grown only a little is left for later when the sources end."""
        self._db, self._pacer, self._may_wait = db, Pacer(db), may_wait

    def tick(self) -> None:
        with self._db.job_lock(self.name, wait=False) as is_ours:
            if is_ours:
                self._pacer.run_if_rested(partial(count_pending, self._db, most_groups=GROUPS_A_TICK))

    def finish(self) -> None:
        with self._db.job_lock(self.name, wait=True):
            count_pending(self._db, _end_of_due_days(self._db) if self._may_wait else NEVER)


def _end_of_due_days(db: Database) -> int:
    """Counting a day costs all of its posts, so the latest waits until it has grown. `rising` counts it if asked."""
    if not (days := backlog.pending(db, "terms")) or days[-1].start + DAY <= mood.extent(db)[1]:
        return NEVER
    minutes, sums = mood.sums(db, MINUTE, days[-1].start, days[-1].start + DAY)
    posts = posts_in(sums)
    unchanged = posts[minutes + MINUTE <= days[-1].earliest].sum()
    return days[-1].start if unchanged > GROUP_POSTS and posts.sum() < RECOUNTED_GROWTH * unchanged else NEVER


def count_pending(db: Database, before: int = NEVER, most_groups: int | None = None) -> None:
    """The latest days first, since those are what people are looking at. The caller holds the `terms` lock."""
    discover_phrases(db)
    days = backlog.take_up(db, "terms", before)
    starts = sorted({day.start for day in days} - set(pruned.days(db).tolist()))
    groups = list(grouped(db, starts, DAY, GROUP_POSTS))[::-1][:most_groups]
    if len(groups) > 1 and most_groups is None:
        with ThreadPoolExecutor(2, "count") as threads:
            list(threads.map(partial(_count_group, db, days), groups))
    else:
        for group in groups:
            _count_group(db, days, group)


def _count_group(db: Database, days: list[Pending], group: list[int]) -> None:
    counts = count_periods(db, np.array(group), np.add(group, DAY))
    with db.writing():
        for start, counted in zip(group, counts, strict=True):
            terms.save_day(db, start, counted)
        backlog.clear(db, "terms", [day for day in days if group[0] <= day.start <= group[-1]])
