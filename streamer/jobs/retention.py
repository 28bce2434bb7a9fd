"""Drops the posts of whole UTC days, once every job has counted them and their alerts have their reasons."""

import time
from itertools import accumulate, pairwise

import numpy as np

from analyzers.series.columns import DAY, HOUR, MINUTE
from streamer.jobs.compaction import rebuild
from streamer.jobs.terms import count_pending
from streamer.queries.explained import explained
from streamer.queries.reasons import LONGEST_REFERENCE_SECONDS
from streamer.store import alerts, backlog, counters, mood, posts, pruned, rejects, segments, sinks, watches
from streamer.store.database import Database
from streamer.store.segments import Segment
from streamer.store.time_slices import periods_with_posts

# The newest posts are strays if they are this few, and lie this far beyond all the rest.
MOST_STRAYS, STRAY_SHARE = 100, 0.05
STRAY_GAP_SECONDS, STRAY_GAP_RATIO = DAY, 2  # the ratio is to a long gap among the hours before


def newest_time(db: Database) -> int:
    """What retention counts back from. A few stray times must not move it, since what is dropped is gone for good."""
    now, most = int(time.time()), max(min(MOST_STRAYS, STRAY_SHARE * (mood.total(db) - counters.get(db, "pruned"))), 1)
    if not (hours := mood.latest(db, HOUR, now, 3 * MOST_STRAYS)):
        return 0
    gaps, last = [later - earlier for (later, _), (earlier, _) in pairwise(hours)], 0
    for number, (gap, newer_posts) in enumerate(zip(gaps, accumulate(count for _, count in hours), strict=False)):
        usual = np.percentile(gaps[number + 1 :] or [0], 90)
        if newer_posts <= most and gap > max(STRAY_GAP_SECONDS, STRAY_GAP_RATIO * usual):
            last = number + 1
    return min(mood.latest(db, MINUTE, hours[last][0] + HOUR - 1, 1)[0][0] + MINUTE, now)


def prune(db: Database, before: int) -> int:
    """Returns how many posts were dropped. The caller holds the `upkeep` lock."""
    before -= before % DAY
    if _ready_days(db, before):
        explained(db, [alert for alert in alerts.listed(db) if alert.started_at < before + LONGEST_REFERENCE_SECONDS])
        with db.job_lock("terms", wait=True):
            count_pending(db, before)
            with db.writing():
                pruned.add(db, _ready_days(db, before) - {day.start for day in backlog.pending(db, "terms")})
                rejects.prune(db, before)
    dropped = 0
    for header in segments.headers(db, until=int(pruned.days(db).max(initial=-DAY)) + DAY):
        with db.writing():
            segment = Segment(db, header)
            seqs = segment.identities["seq"][segment.within() & pruned.includes(db, segment.ratings["time"])]
            counters.add(db, "pruned", count := posts.drop(db, seqs.tolist()))
        if count:
            rebuild(db, [header])
        dropped += count
    return dropped


def _ready_days(db: Database, before: int) -> set[int]:
    """Those that have posts, and that the alerts job and the sinks have finished with."""
    days = {day for day in periods_with_posts(db, DAY) if day < before}
    if not days or watches.awaiting_backfill(db):
        return set()
    unwatched = {block.start - block.start % DAY for block in backlog.pending(db, "alerts")}
    return days - unwatched - sinks.unsent_days(db, before)
