"""Adding and removing watches."""

import re
from collections.abc import Sequence

from msgspec import structs

from analyzers.errors import MoodwatchError
from streamer.rows import EVERYTHING, Watch
from streamer.store import alerts, counters, pruned, watches
from streamer.store.database import Database
from streamer.watches.routing import check_choice
from streamer.watches.series import series_of

MOST_WATCHES = 1000
CLOSED = "closed"


def completed(watch: Watch) -> Watch:
    """A watch with names and no query follows the posts that have any of the names."""
    if isinstance(watch.names, str) or not all(name.strip() and '"' not in name for name in watch.names):
        raise MoodwatchError('a watch\'s names are a tuple of words or phrases, such as ("@united", "united airlines")')
    quoted = (name if re.fullmatch(r"[@#]?\w+", name) and not name.isupper() else f'"{name}"' for name in watch.names)
    return (
        watch
        if watch.query.strip() or watch.name == EVERYTHING.name
        else structs.replace(watch, query=" OR ".join(quoted))
    )


def check(watch: Watch) -> None:
    watch = completed(watch)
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
    check_choice(watch, f"the watch {watch.name}")
    series_of(watch)  # which parses its query, and is kept for the run


def add_watches(db: Database, added: Sequence[Watch]) -> None:
    """All or none. A watch of the same name is replaced.

    If it matches other posts than before, its history is worked out anew around the alerts that people have seen.
    """
    for watch in (added := list(map(completed, added))):
        check(watch)
    with db.job_lock("alerts", wait=True), db.writing():
        existing, unready = {known.name: known for known in watches.listed(db)}, set(watches.awaiting_backfill(db))
        if len(existing.keys() | {watch.name for watch in added}) > MOST_WATCHES:
            raise MoodwatchError(f"a store can have {MOST_WATCHES:,} watches; remove one first")
        # Before anything has been watched, all the history is still in the backlog.
        watched_until, horizon = counters.get(db, "watched_until"), pruned.horizon(db)
        for watch in {watch.name: watch for watch in added}.values():
            old = existing.get(watch.name)
            is_same = (
                old is not None
                and (old.query, old.muted, old.names) == (watch.query, watch.muted, watch.names)
                and old not in unready
            )
            watches.save(db, watch, ready=is_same or not watched_until)
            if not is_same:
                watches.restart(db, watch.name, horizon)
                _close_unwatched(db, watch, watched_until)


def _close_unwatched(db: Database, watch: Watch, now: int) -> None:
    """No detector would ever end the alerts of an author whom the watch no longer names."""
    subjects = {series.author for series in series_of(watch)}
    for alert in alerts.listed(db, watch.name):
        if not alert.ended_at and alert.measure != "partition" and alert.subject not in subjects:
            alerts.save(db, alert._replace(ended_at=now, outcome=CLOSED))


def differences(old: Watch, new: Watch) -> list[str]:
    """Each setting that differs, in words."""

    def shown(value: object) -> str:
        return (", ".join(value) if isinstance(value, tuple) else str(value)) or "none"

    settings = zip(Watch.__struct_fields__, structs.astuple(old), structs.astuple(completed(new)), strict=True)
    return [f"{name} was {shown(was)}, and is now {shown(now)}" for name, was, now in settings if was != now]


def remove_watch(db: Database, name: str) -> None:
    if name == EVERYTHING.name:
        raise MoodwatchError("the watch `all` always exists")
    with db.job_lock("alerts", wait=True), db.writing():
        if not watches.remove(db, name):
            raise MoodwatchError(f"there is no watch {name!r:.80}")
