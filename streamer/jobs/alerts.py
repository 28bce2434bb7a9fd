"""The alerts job. Alerts are a function of the tallies, so when old posts change, their time is examined again."""

import logging
import time
from collections.abc import Sequence
from functools import cache

from analyzers.series.columns import DAY, HOUR, TALLY_BLOCK_SECONDS
from streamer.ingest.watermark import is_reading_backlog, watermark
from streamer.jobs.runner import Job
from streamer.queries.alerts import alert_row
from streamer.queries.parsing import note_unknown_fields
from streamer.queries.reasons import explain
from streamer.rows import EVERYTHING, Watch
from streamer.store import backlog, counters, mood, watches
from streamer.store.alerts import StoredAlert
from streamer.store.database import Database
from streamer.store.time_slices import SLICE_POSTS, TimeSlice, grouped, periods_with_posts
from streamer.watches.describe import headline
from streamer.watches.history import History, history_start
from streamer.watches.incidents import group_alerts
from streamer.watches.partitions import partition_alerts
from streamer.watches.reconciler import Reconciler
from streamer.watches.routing import BRIEF_ALERT_SECONDS, Recipient, queue_messages
from streamer.watches.series import query_of, series_of

REVISION_SECONDS = 60  # between passes over old changes, such as deletions, which must not hold up the present
ROUTING_SECONDS = 5  # between looks for due messages while no post comes, as when a snooze runs out
LIVE_SECONDS = DAY  # a feed whose last post is older is history, and pages nobody
LOGGED_SECONDS = 6 * HOUR  # a new alert that is older than this is not logged

log = logging.getLogger(__name__)


class AlertJob(Job):
    name, interval = "alerts", 0.25

    def __init__(self, db: Database, recipients: Sequence[Recipient] = ()) -> None:
        self._db, self._recipients, self._revised_at, self._routed_at = db, recipients, 0.0, 0.0
        self._has_checked_fields = False

    def tick(self) -> None:
        db, now = self._db, time.time()
        with db.reading():
            until, watched = watermark(db, now), counters.get(db, "watched_until")
            since = 0 if now > self._revised_at + REVISION_SECONDS else watched - 2 * TALLY_BLOCK_SECONDS
            is_due = until >= watched and (
                until > watched
                or watches.awaiting_backfill(db)
                or any(block.start >= since for block in backlog.pending(db, "alerts", until))
            )
        if is_due or (self._recipients and now > self._routed_at + ROUTING_SECONDS):
            with db.job_lock("alerts", wait=False) as is_ours:
                if is_ours and is_due:
                    self._advance(until, since)
                    self._revised_at = self._revised_at if since else now
                if is_ours:
                    self._route()

    def finish(self) -> None:
        with self._db.job_lock("alerts", wait=True):
            self._advance(watermark(self._db, time.time(), ended=True), 0)
            self._route()

    def revise(self) -> None:
        """Examines changed history, and leaves the watermark. The caller holds the `alerts` lock."""
        self._advance(0, 0)

    def backfill(self) -> None:
        """Tallies stored history for new and changed watches, and finds their alerts. The caller holds the lock."""
        db = self._db
        if new := watches.awaiting_backfill(db):
            until = counters.get(db, "watched_until")
            self._tally(new, starts := periods_with_posts(db, TALLY_BLOCK_SECONDS))
            self._detect(new, min([*starts[:1], until]), until, afresh=True)
            with db.writing():
                for watch in new:
                    watches.save(db, watch, ready=True)
            group_alerts(db)

    def _advance(self, until: int, since: int) -> None:
        """Tallies the blocks that have changed since a time, then detects from the first of them."""
        db, watched = self._db, counters.get(self._db, "watched_until")
        if not (until := max(until, watched)):
            return
        self._note_unknown_fields()
        self.backfill()
        every = watches.listed(db)
        if counters.get(db, "format_1_tallies"):
            self._tally(every, periods_with_posts(db, TALLY_BLOCK_SECONDS, history_start(watched)))
        changed = [block for block in backlog.pending(db, "alerts", until) if block.start >= since]
        self._tally(every, starts := [block.start for block in changed])
        new = self._detect(every, min([*starts[:1], watched or mood.extent(db)[0] or until]), until)
        with db.writing():
            # A block with posts beyond the watermark is tallied whole, so it needs no second look.
            backlog.clear(db, "alerts", changed)
            counters.put(db, "watched_until", until)
            counters.put(db, "format_1_tallies", 0)
            new += partition_alerts(db, until)
        group_alerts(db)
        for alert in new:
            if time.time() - alert.detected_at < (BRIEF_ALERT_SECONDS if alert.ended_at else LOGGED_SECONDS):
                log.warning("alert %s: %s", alert.id, headline(alert_row(db, alert, [])))

    def _tally(self, watched: list[Watch], starts: list[int]) -> None:
        db, every = self._db, [series for watch in watched for series in series_of(watch)]
        # A watch's rollups need its whole query, which is usually that of its first series.
        apart = [watch for watch in watched if series_of(watch)[0].author]
        queries = [*(series.query for series in every), *map(query_of, apart)]
        names = [*(None if series.author else series.watch.name for series in every), *(watch.name for watch in apart)]
        for group in grouped(db, starts, TALLY_BLOCK_SECONDS, SLICE_POSTS):
            time_slice = TimeSlice(db, group[0], group[-1] + TALLY_BLOCK_SECONDS, queries)
            tallies = [
                series.tally(time_slice, posts) for series, posts in zip(every, time_slice.matches, strict=False)
            ]
            with db.writing():
                for series, tally in zip(every, tallies, strict=True):
                    watches.save_tally(db, series.watch.name, series.author, group, tally)
                for name, posts in zip(names, time_slice.matches, strict=True):
                    if name and name != EVERYTHING.name:
                        mood.save_watch_hours(db, name, group, time_slice.ratings.take(posts))

    def _detect(self, watched: list[Watch], since: int, until: int, *, afresh: bool = False) -> list[StoredAlert]:
        """Returns the new alerts."""
        db, horizons, reconciler = self._db, watches.horizons(self._db), Reconciler(self._db, explain)
        history_of = cache(lambda horizon: History.load(db, since, until, horizon))
        examine = reconciler.examine_afresh if afresh else reconciler.examine
        for watch in watched:
            for series in series_of(watch):
                tally = watches.tally(db, *series.key, history_start(since), until)
                for measure in series.measures:
                    examine(series, measure, tally, history_of(horizons.get(watch.name, 0)))
        return reconciler.new

    def _route(self) -> None:
        """Under the lock, so that no alert is revised between being chosen and being queued."""
        db, self._routed_at = self._db, time.time()
        lag = self._routed_at - counters.get(db, "watched_until")
        is_live = lag < BRIEF_ALERT_SECONDS or (lag < LIVE_SECONDS and not is_reading_backlog(db, self._routed_at))
        group_alerts(db)
        for recipient in self._recipients:
            queue_messages(db, recipient, is_live=is_live)

    def _note_unknown_fields(self) -> None:
        """Once, when the first posts are in."""
        if not self._has_checked_fields and mood.extent(self._db)[1]:
            self._has_checked_fields = True
            note_unknown_fields(self._db, watches.listed(self._db))
