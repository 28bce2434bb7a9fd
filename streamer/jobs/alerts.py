"""The alerts job. Alerts are a function of the tallies, so when old posts change, their time is examined again."""

import logging
import time
from collections.abc import Sequence
from functools import cache

from analyzers.series.columns import DAY, HOUR, TALLY_BLOCK_SECONDS
from streamer.ingest.watermark import is_reading_backlog, watermark
from streamer.jobs.pacing import REST_RATIO
from streamer.jobs.runner import Job
from streamer.queries.alerts import alert_row
from streamer.queries.explained import explained
from streamer.queries.parsing import note_unknown_fields
from streamer.rows import Watch
from streamer.store import alerts, backlog, counters, mood, watches
from streamer.store.alerts import StoredAlert
from streamer.store.database import Database
from streamer.store.time_slices import periods_with_posts, start_of_last
from streamer.watches.describe import headline
from streamer.watches.history import History, history_start
from streamer.watches.incidents import group_alerts
from streamer.watches.partitions import partition_alerts
from streamer.watches.reconciler import Reconciler
from streamer.watches.routing import BRIEF_ALERT_SECONDS, Recipient, queue_messages
from streamer.watches.series import series_of
from streamer.watches.tallies import tally_watches

# Late and deleted posts must not hold up the present. While the job rests from them, it still takes in the latest.
RECENT_SECONDS, RECENT_POSTS = 2 * TALLY_BLOCK_SECONDS, 100_000  # whichever is less
CATCHING_UP_SECONDS_A_WATCH = 0.05  # between passes while history is read, since each runs every detector again
ROUTING_SECONDS = 5  # between looks for due messages while no post comes, as when a snooze runs out
LIVE_SECONDS = DAY  # a feed whose last post is older is history, and pages nobody
LOGGED_SECONDS = 6 * HOUR  # a new alert that is older than this is not logged

log = logging.getLogger(__name__)


class AlertJob(Job):
    name, interval = "alerts", 0.25

    def __init__(self, db: Database, recipients: Sequence[Recipient] = ()) -> None:
        self._db, self._recipients = db, recipients
        self._advanced_at, self._rests_until, self._routed_at = time.time(), 0.0, 0.0
        self._has_checked_fields = False

    def tick(self) -> None:
        db, now = self._db, time.time()
        with db.reading():
            until, watched = watermark(db, now), counters.get(db, "watched_until")
            is_revising = now > self._rests_until and any(backlog.pending(db, "alerts", min(until, watched)))
            is_due = until >= watched and (until > watched or is_revising or watches.awaiting_backfill(db))
            if is_due and is_reading_backlog(db, now):
                is_due = now > self._advanced_at + CATCHING_UP_SECONDS_A_WATCH * len(watches.listed(db))
        if is_due or (self._recipients and now > self._routed_at + ROUTING_SECONDS):
            with db.job_lock("alerts", wait=False) as is_ours:
                if is_ours and is_due:
                    self._advance(until, 0 if is_revising else self._recent(watched))
                    self._advanced_at = time.time()
                    if is_revising:
                        self._rests_until = self._advanced_at + REST_RATIO * (self._advanced_at - now)
                if is_ours:
                    self._route()
                    self._explain_live()

    def finish(self) -> None:
        with self._db.job_lock("alerts", wait=True):
            self._advance(watermark(self._db, time.time(), ended=True), 0)
            self._route()
            self._explain_live()

    def revise(self) -> None:
        """Examines changed history, and leaves the watermark. The caller holds the `alerts` lock."""
        self._advance(0, 0)

    def backfill(self) -> None:
        """Tallies stored history for new and changed watches, and finds their alerts. The caller holds the lock."""
        db = self._db
        if new := watches.awaiting_backfill(db):
            until = counters.get(db, "watched_until")
            tally_watches(db, new, starts := periods_with_posts(db, TALLY_BLOCK_SECONDS))
            self._detect(new, min([*starts[:1], until]), until, afresh=True)
            with db.writing():
                for watch in new:
                    watches.save(db, watch, ready=True)
            group_alerts(db)

    def _advance(self, until: int, since: int) -> None:
        """Tallies what has changed since a time, then detects from the first such block."""
        db, watched = self._db, counters.get(self._db, "watched_until")
        if not (until := max(until, watched)):
            return
        self._note_unknown_fields()
        self.backfill()
        every = watches.listed(db)
        if counters.get(db, "format_1_tallies"):
            tally_watches(db, every, periods_with_posts(db, TALLY_BLOCK_SECONDS, history_start(watched)))
        changed = [block for block in backlog.take_up(db, "alerts", until) if block.start + TALLY_BLOCK_SECONDS > since]
        tally_watches(db, every, [max(block.earliest, since) for block in changed])
        new = self._detect(
            every, min([*(block.start for block in changed), watched or mood.extent(db)[0] or until]), until
        )
        with db.writing():
            # A block is tallied to its end, so posts beyond the watermark need no second look.
            backlog.clear(db, "alerts", [block for block in changed if block.earliest >= since])
            counters.put(db, "watched_until", until)
            counters.put(db, "format_1_tallies", 0)
            new += partition_alerts(db, until)
        group_alerts(db)
        for alert in new:
            if time.time() - alert.detected_at < (BRIEF_ALERT_SECONDS if alert.ended_at else LOGGED_SECONDS):
                log.warning("alert %s: %s", alert.id, headline(alert_row(db, alert, [])))

    def _recent(self, watched: int) -> int:
        return start_of_last(self._db, RECENT_POSTS, max(watched - RECENT_SECONDS, 0), watched)

    def _explain_live(self) -> None:
        """Those of history are left until they are asked for, or the upkeep job has time."""
        explained(self._db, alerts.listed(self._db, since=int(time.time()) - LIVE_SECONDS))

    def _detect(self, watched: list[Watch], since: int, until: int, *, afresh: bool = False) -> list[StoredAlert]:
        """Returns the new alerts."""
        db, horizons, reconciler = self._db, watches.horizons(self._db), Reconciler(self._db)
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
