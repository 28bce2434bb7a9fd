"""A range beside the period before it, which is as long."""

from dataclasses import dataclass

from analyzers.series.columns import DAY, MINUTE
from streamer.model.ranges import Window
from streamer.queries.timeline import Timeline
from streamer.store import mood, pruned
from streamer.store.database import Database

MOST_UNCOVERED = 0.05  # of the period before, for it still to be compared with


@dataclass(frozen=True)
class Periods:
    before: int  # the same as `since` if the store does not cover a period before
    since: int
    until: int

    @classmethod
    def of(cls, db: Database, window: Window) -> "Periods":
        """A range that runs past the last post is cut there, so that like is compared with like."""
        first, last = mood.extent(db)
        since = first if window.start is None else window.since
        until = max(min(window.until, last), since + MINUTE)
        before, days = 2 * since - until, pruned.days(db)
        is_covered = (
            before + MOST_UNCOVERED * (until - since) >= first and not ((days > before - DAY) & (days < since)).any()
        )
        return cls(max(before, 0) if is_covered else since, since, until)

    @property
    def has_before(self) -> bool:
        return self.before < self.since

    @property
    def timeline(self) -> Timeline:
        return Timeline.between(self.before, self.since, self.until)

    @property
    def current(self) -> Timeline:
        return Timeline.between(self.since, self.until)


def growth(before: int, now: int) -> float | None:
    return round(now / before - 1, 4) if before else None


def difference(before: float | None, now: float | None) -> float | None:
    return None if before is None or now is None else round(now - before, 4)
