"""Adding and removing watches."""

import re

from analyzers.errors import MoodwatchError
from analyzers.search.query_parser import parse
from streamer.rows import EVERYTHING, Watch
from streamer.store import counters, watches
from streamer.store.database import Database

MOST_WATCHES = 1000


def check(watch: Watch) -> None:
    if not re.fullmatch(r"\w[\w .-]{0,63}", watch.name):
        raise MoodwatchError(
            f"{watch.name!r:.80} cannot name a watch; use up to 64 letters, digits, spaces, dots and hyphens"
        )
    if (watch.name == EVERYTHING.name) == bool(watch.query.strip()):
        raise MoodwatchError(
            "the watch `all` takes no query" if watch.query.strip() else f"the watch {watch.name} needs a query"
        )
    if re.search(" (OR|AND|NOT) ", watch.name):
        raise MoodwatchError(f"{watch.name!r} looks like a query; the watch's name comes first")
    if isinstance(watch.muted, str) or isinstance(watch.targets, str):
        raise MoodwatchError('a watch\'s muted authors and targets are tuples of names, such as ("newsbot",)')
    if not 0 < watch.false_alarms <= 100:
        raise MoodwatchError("false alarms a month must be above 0 and at most 100")
    parse(watch.query)


def add_watch(db: Database, watch: Watch) -> None:
    """A watch of the same name is replaced. If it matches other posts than before, its history is worked out anew."""
    check(watch)
    with db.job_lock("alerts", wait=True), db.writing():
        existing = {known.name: known for known in watches.listed(db)}
        old = existing.get(watch.name)
        if not old and len(existing) >= MOST_WATCHES:
            raise MoodwatchError(f"a store can have {MOST_WATCHES:,} watches; remove one first")
        is_same = (
            old is not None
            and (old.query, old.muted) == (watch.query, watch.muted)
            and old not in watches.awaiting_backfill(db)
        )
        if not is_same:
            watches.forget_history(db, watch.name)
        # Before anything has been watched, all the history is still in the backlog.
        watches.save(db, watch, ready=is_same or not counters.get(db, "watched_until"))


def remove_watch(db: Database, name: str) -> None:
    if name == EVERYTHING.name:
        raise MoodwatchError("the watch `all` always exists")
    with db.job_lock("alerts", wait=True), db.writing():
        if not watches.remove(db, name):
            raise MoodwatchError(f"there is no watch {name!r:.80}; see `moodwatch watch list`")
