"""Ranges of time as users give them, and their division into periods in a time zone."""

import re
import time
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import get_args

import numpy as np

from analyzers.arrays import Array
from analyzers.errors import UsageError
from analyzers.series.columns import DAY, HOUR, MINUTE
from streamer.model.zones import zone_of
from streamer.rows import Period
from streamer.store import mood
from streamer.store.database import Database

When = datetime | date | timedelta | str | None
END_OF_TIME = 2**32
MOST_PERIODS, COMFORTABLE_PERIODS = 1_000_000, 100
LENGTHS: dict[str, int] = {"minute": MINUTE, "hour": HOUR, "day": DAY, "week": 7 * DAY, "month": 30 * DAY}
_UNITS = {"m": MINUTE, "min": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY, "mo": 30 * DAY, "y": 365 * DAY}


def span_of(text: str) -> int | None:
    """Seconds in a span such as 7d."""
    found = re.fullmatch(r"(\d{1,9}) ?(m|min|h|d|w|mo|y)", text.strip())
    return int(found[1]) * _UNITS[found[2]] if found else None


def seconds_of(when: When, zone: tzinfo) -> int | None:
    """A span is counted back from now. A time without a zone is in `zone`."""
    if when is None:
        return None
    span = (
        int(when.total_seconds()) if isinstance(when, timedelta) else span_of(when) if isinstance(when, str) else None
    )
    if span is not None:
        return max(int(time.time() - span) // MINUTE * MINUTE, 0)
    text = str(when).strip()
    try:
        moment = datetime.fromisoformat(text + {4: "-01-01", 7: "-01"}.get(len(text), ""))
        return min(max(int(moment.replace(tzinfo=moment.tzinfo or zone).timestamp()), 0), END_OF_TIME)
    except (ValueError, OverflowError):
        raise UsageError(
            f"{text!r:.60} is not a time; write 2026-03-04, 2026-03-04T10:00 or a span such as 7d"
        ) from None


@dataclass(frozen=True)
class Window:
    """It includes its start and excludes its end. None is the store's own start or end."""

    start: int | None = None
    end: int | None = None
    zone: tzinfo = UTC

    @classmethod
    def of(cls, since: When = None, until: When = None, tz: str = "UTC") -> "Window":
        zone = zone_of(tz)
        window = cls(seconds_of(since, zone), seconds_of(until, zone), zone)
        if window.since >= window.until:
            raise UsageError("the range is empty: --since must come before --until")
        return window

    @property
    def since(self) -> int:
        return self.start or 0

    @property
    def until(self) -> int:
        return END_OF_TIME if self.end is None else self.end


@dataclass(frozen=True)
class Timeline:
    by: str
    starts: Array
    edges: Array  # one more than the starts, and cut to the window
    partial: Array

    @classmethod
    def of(cls, db: Database, window: Window, by: Period | None = None) -> "Timeline":
        first, last = mood.extent(db)
        since, until = first if window.start is None else window.since, last if window.end is None else window.until
        if by not in (None, *get_args(Period)):
            raise UsageError(f"periods are {', '.join(LENGTHS)}, not {by!r:.30}")
        name: str = by or next(
            (name for name, length in LENGTHS.items() if until - since <= COMFORTABLE_PERIODS * length), "month"
        )
        if not last or since >= until:
            return cls(name, np.empty(0, np.int64), np.array([0]), np.empty(0, bool))
        if (until - since) / LENGTHS[name] > MOST_PERIODS:
            raise UsageError(f"that is over {MOST_PERIODS:,} periods; narrow the range, or use a longer --by")
        edges = _edges(since, until, name, window.zone)
        partial = (edges[:-1] < max(since, first)) | (edges[1:] > min(until, last))
        return cls(name, edges[:-1], edges.clip(window.since, window.until), partial)

    def __len__(self) -> int:
        return len(self.starts)

    def periods_of(self, times: Array) -> Array:
        return self.edges.searchsorted(times, "right") - 1

    def is_aligned_to(self, span: int) -> bool:
        return not (self.edges % span).any()


def _edges(since: int, until: int, by: str, zone: tzinfo) -> Array:
    local = datetime.fromtimestamp(since, zone)
    if by in ("minute", "hour"):
        first = since - local.second - local.minute * MINUTE * (by == "hour")
        return np.arange(first, until + LENGTHS[by], LENGTHS[by])
    day = local.date() - timedelta({"day": 0, "week": local.weekday(), "month": local.day - 1}[by])
    edges: list[int] = []
    while not edges or edges[-1] < until:
        edges.append(int(datetime(day.year, day.month, day.day, tzinfo=zone).timestamp()))
        day = (day + timedelta(31)).replace(day=1) if by == "month" else day + timedelta(LENGTHS[by] // DAY)
    return np.array(edges)
