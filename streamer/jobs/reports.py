"""Sends a report of each day or week. After a long stop it sends only the latest."""

import logging
import time
import zlib
from collections.abc import Sequence
from datetime import datetime, timedelta

from analyzers.errors import MoodwatchError, UsageError
from analyzers.search.query_parser import parse
from streamer.ingest.watermark import is_loading_history, is_reading_backlog
from streamer.jobs.runner import Job, Stage
from streamer.model.ranges import Window
from streamer.model.zones import zone_of
from streamer.queries.reports import report
from streamer.rows import Schedule
from streamer.sinks.destinations import Destination
from streamer.sinks.errors import Fault, SendError
from streamer.sinks.messages import ReportNotice
from streamer.sinks.senders import send
from streamer.store import counters, mood, reports
from streamer.store.database import Database

SETTLING_SECONDS = 60  # after a run starts, so that its sources can fetch what they missed

log = logging.getLogger(__name__)


def destination_of(schedule: Schedule, destinations: Sequence[Destination]) -> Destination:
    """Checks the schedule too."""
    zone_of(schedule.tz)
    parse(schedule.query)
    if schedule.every not in ("day", "week") or schedule.hour not in range(24):
        raise UsageError(f"the report {schedule.name} goes out every day or week, at an hour from 0 to 23")
    if not (found := [one for one in destinations if one.name == schedule.target]):
        raise UsageError(f"the report {schedule.name} goes to the target {schedule.target}, and there is none")
    return found[0]


def last_due(schedule: Schedule, now: float) -> Window:
    zone = zone_of(schedule.tz)
    today = (datetime.fromtimestamp(now, zone) - timedelta(hours=schedule.hour)).replace(hour=0, minute=0, second=0)
    until = today - timedelta(today.weekday() * (schedule.every == "week"))
    since = until - timedelta(7 if schedule.every == "week" else 1)
    return Window(int(since.timestamp()), int(until.timestamp()), zone)


class ReportJob(Job):
    interval, stages = 5, (Stage.AFTER_COUNTING,)

    def __init__(self, db: Database, schedule: Schedule, destination: Destination, dashboard_url: str = "") -> None:
        self._db, self._schedule, self._destination, self._link = db, schedule, destination, dashboard_url
        self.name, self._settled_at = f"{schedule.name} report", time.time() + SETTLING_SECONDS
        self._refusal: tuple[float, SendError] | None = None  # and until when the destination asked to be left alone

    def tick(self) -> None:
        db, now = self._db, time.time()
        if now > self._settled_at and not (is_reading_backlog(db, now) or is_loading_history(db, now)):
            self.finish()

    def finish(self) -> None:
        db, name, window = self._db, self._schedule.name, last_due(self._schedule, time.time())
        first, last = mood.extent(db)
        if reports.sent_until(db, name) >= window.until or last <= window.since or first >= window.until:
            return
        if self._refusal and time.time() < self._refusal[0]:
            raise MoodwatchError(str(self._refusal[1]))
        with db.job_lock(self.name, wait=False) as is_ours:
            if is_ours and reports.sent_until(db, name) < window.until:
                self._send(window)

    def _send(self, window: Window) -> None:
        db, schedule = self._db, self._schedule
        made = report(db, schedule.query, window, schedule.tz)
        message_id = f"msg_{counters.get(db, 'store'):x}_report_{zlib.crc32(schedule.name.encode()):x}_{window.until}"
        try:
            send(self._destination, ReportNotice(message_id, made, self._link))
            log.info("sent to %s: the report %s", schedule.target, schedule.name)
        except SendError as error:
            if error.fault is not Fault.PERMANENT:
                self._refusal = time.time() + error.wait, error
                raise MoodwatchError(str(error)) from None
            log.error("the report %s was refused by %s for good: %s", schedule.name, schedule.target, error)
        with db.writing():
            reports.note_sent(db, schedule.name, window.until)
