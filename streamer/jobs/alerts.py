"""The alerts job. Alerts are a function of the tallies, so when old posts change, their time is examined again."""

import logging
import time
from collections.abc import Sequence

from analyzers.series.columns import TALLY_BLOCK_SECONDS
from streamer.ingest.watermark import watermark
from streamer.jobs.runner import Job
from streamer.queries.alerts import alert_row
from streamer.queries.parsing import note_unknown_fields
from streamer.queries.reasons import explain
from streamer.rows import EVERYTHING, Watch
from streamer.store import backlog, counters, models, mood, watches
from streamer.store.database import Database
from streamer.store.time_slices import SLICE_POSTS, TimeSlice, grouped, periods_with_posts
from streamer.watches.describe import headline
from streamer.watches.partitions import partition_alerts
from streamer.watches.reconciler import Reconciler
from streamer.watches.series import EPOCH_SECONDS, HISTORY_SECONDS, Series, query_of, series_of

REVISION_SECONDS = 60  # between passes over old changes, such as deletions, which must not hold up the present


log = logging.getLogger(__name__)


class AlertJob(Job):
    name, interval = "alerts", 0.25

    def __init__(self, db: Database, destinations: Sequence[str] = ()) -> None:
        self._db, self._destinations, self._revised_at = db, list(destinations), 0.0
        self._has_checked_fields = False

    def tick(self) -> None:
        db, now = self._db, time.time()
        with db.reading():
            until, watched = watermark(db, now), counters.get(db, "watched_until")
            since = 0 if now > self._revised_at + REVISION_SECONDS else watched - 2 * TALLY_BLOCK_SECONDS
            is_due = (
                until > watched
                or watches.awaiting_backfill(db)
                or any(block.start >= since for block in backlog.pending(db, "alerts", until))
            )
        if is_due and until >= watched:
            self._catch_up(until, since, wait=False)
            self._revised_at = self._revised_at if since else now

    def finish(self) -> None:
        self._catch_up(watermark(self._db, time.time(), ended=True), 0, wait=True)

    def revise(self) -> None:
        """Examines changed history, sends nothing and leaves the watermark. The caller holds the `alerts` lock."""
        watched = counters.get(self._db, "watched_until")
        self._advance(watched, 0, news_since=watched + TALLY_BLOCK_SECONDS)

    def _catch_up(self, until: int, since: int, *, wait: bool) -> None:
        with self._db.job_lock("alerts", wait=wait) as is_ours:
            if is_ours:
                watched = counters.get(self._db, "watched_until")
                self._advance(max(until, watched), since, news_since=watched)

    def _advance(self, until: int, since: int, news_since: int) -> None:
        db = self._db
        if not until:
            return
        self._note_unknown_fields()
        new = watches.awaiting_backfill(db)
        changed = [block for block in backlog.pending(db, "alerts", until) if block.start >= since]
        self._watch(
            [watch for watch in watches.listed(db) if watch not in new],
            [block.start for block in changed],
            until,
            news_since,
        )
        with db.writing():
            # A block with posts beyond the watermark is tallied whole, so it needs no second look.
            backlog.clear(db, "alerts", changed)
            counters.put(db, "watched_until", until)
            partition_alerts(db, reconciler := Reconciler(db, self._destinations, news_since), until)
        self._log(reconciler)
        self.backfill(new)

    def backfill(self, new: list[Watch]) -> None:
        """Tallies stored history for new watches. Alerts found there are not sent.

        The caller holds the `alerts` lock.
        """
        if new:
            until = counters.get(self._db, "watched_until")
            self._watch(
                new, periods_with_posts(self._db, TALLY_BLOCK_SECONDS), until, news_since=until + TALLY_BLOCK_SECONDS
            )
            with self._db.writing():
                for watch in new:
                    watches.save(self._db, watch, ready=True)

    def _watch(self, watched: list[Watch], starts: list[int], until: int, news_since: int) -> None:
        """Tallies some blocks afresh, then detects from the first of them."""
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
        since = min([*starts[:1], counters.get(db, "watched_until") or mood.extent(db)[0] or until])
        reconciler, breaks = Reconciler(db, self._destinations, news_since), models.changes(db)
        for series in every:
            self._detect(series, reconciler, since, until, breaks)
        self._log(reconciler)

    def _note_unknown_fields(self) -> None:
        """Once, when the first posts are in."""
        if not self._has_checked_fields and mood.extent(self._db)[1]:
            self._has_checked_fields = True
            note_unknown_fields(self._db, watches.listed(self._db))

    def _log(self, reconciler: Reconciler) -> None:
        for alert in reconciler.news:
            log.warning("alert %s: %s", alert.id, headline(alert_row(self._db, alert, [])))

    def _detect(self, series: Series, reconciler: Reconciler, since: int, until: int, breaks: list[int]) -> None:
        tally = watches.tally(
            self._db, series.watch.name, series.author, since - since % EPOCH_SECONDS - HISTORY_SECONDS, until
        )
        for measure in series.measures:
            known, sent_until = reconciler.known(series, measure)
            changes = series.changes(measure, tally, known, max(since, sent_until), until, breaks)
            reconciler.record(series, measure, changes, until, explain)
