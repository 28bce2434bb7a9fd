"""The watermark: the event time up to which the feed is complete enough for alerts."""

from itertools import pairwise
from statistics import median

from analyzers.series.columns import HOUR, MINUTE
from streamer.model.events import ACTIVE_SECONDS, LIVE_DELAY_SECONDS, Cursor
from streamer.store import counters, cursors, mood
from streamer.store.database import Database

GRACE_SECONDS = 0.5  # for the posts of a minute that has just ended


def _active(db: Database, now: float) -> list[Cursor]:
    return [cursor for cursor, _, _ in cursors.health(db) if cursor.is_active(now)]


def is_reading_backlog(db: Database, now: float) -> bool:
    """Whether a run is in the middle of a file or of a topic's history."""
    return any(cursor.behind and cursor.event_time < now - LIVE_DELAY_SECONDS for cursor in _active(db, now))


def is_loading_history(db: Database, now: float) -> bool:
    """Whether old posts have just come from any source. Unlike a backlog, this spans the gap between two files."""
    return any(
        now - cursor.arrived_at < ACTIVE_SECONDS and not cursor.is_live if cursor.arrived_at else cursor.is_file
        for cursor in _active(db, now)
    )


def watermark(db: Database, now: float, *, ended: bool = False) -> int:
    """A whole minute. It may run ahead of late posts, since their time is examined again when they come."""
    active = [] if ended else _active(db, now)
    if backlogs := [cursor.event_time for cursor in active if cursor.behind]:
        return min(backlogs) // MINUTE * MINUTE
    # On a live feed, event time passes with the clock even when nothing comes.
    live = [now - (cursor.arrived_at - cursor.event_time) - GRACE_SECONDS for cursor in active if cursor.is_live]
    reached = int(max(live)) if live else _end_of_posts(db, int(now))
    return max(reached // MINUTE * MINUTE, counters.get(db, "watched_until"))


def _end_of_posts(db: Database, now: int) -> int:
    """The end of the last minute with posts, leaving out a few strays dated far ahead of the rest."""
    minutes = mood.latest(db, MINUTE, now, 30)
    gaps = [later - earlier for (later, _), (earlier, _) in pairwise(minutes)]
    last = 0
    for number, gap in enumerate(gaps[:3] if len(gaps) > 10 else []):
        if gap > max(HOUR, 30 * median(gaps)) and sum(posts for _, posts in minutes[: number + 1]) <= 3:
            last = number + 1
    return minutes[last][0] + MINUTE if minutes else 0
