"""A range of time, divided into periods in a time zone."""

from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from typing import get_args

import numpy as np

from analyzers.arrays import Array
from analyzers.errors import UsageError
from analyzers.series.columns import DAY, HOUR, MINUTE
from streamer.model.ranges import Window
from streamer.rows import Period
from streamer.store import mood
from streamer.store.database import Database

MOST_PERIODS, COMFORTABLE_PERIODS = 1_000_000, 100
LENGTHS: dict[str, int] = {"minute": MINUTE, "hour": HOUR, "day": DAY, "week": 7 * DAY, "month": 30 * DAY}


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
            raise UsageError(f"that is over {MOST_PERIODS:,} periods; narrow the range, or use a longer step")
        edges = _edges(since, until, name, window.zone)
        partial = (edges[:-1] < max(since, first)) | (edges[1:] > min(until, last))
        return cls(name, edges[:-1], edges.clip(window.since, window.until), partial)

    @classmethod
    def between(cls, *edges: int) -> "Timeline":
        return cls("day", np.array(edges[:-1]), np.array(edges), np.zeros(len(edges) - 1, bool))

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
