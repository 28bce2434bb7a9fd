"""Times, spans and ranges as users give them, on the command line, in Python or on the web."""

import re
import time
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo

from analyzers.errors import UsageError
from analyzers.series.columns import DAY, HOUR, MINUTE
from streamer.model.zones import zone_of

When = datetime | date | timedelta | str | None
END_OF_TIME = 2**32
_UNITS = {"m": MINUTE, "min": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY, "mo": 30 * DAY, "y": 365 * DAY}


def _span(when: When) -> int | None:
    """The seconds in a span such as 7d; None for anything else."""
    if isinstance(when, timedelta):
        return int(when.total_seconds())
    found = re.fullmatch(r"(\d{1,9}) ?(m|min|h|d|w|mo|y)", when.strip()) if isinstance(when, str) else None
    return int(found[1]) * _UNITS[found[2]] if found else None


def span_of(span: timedelta | str, option: str) -> int:
    """The seconds in a span that was given for this option."""
    if (seconds := _span(span) or 0) <= 0:
        raise UsageError(f"{option} takes a span such as 90d, not {span!r:.60}")
    return seconds


def seconds_of(when: When, zone: tzinfo) -> int | None:
    """A span is counted back from now. A time without a zone is in `zone`."""
    if when is None:
        return None
    if (span := _span(when)) is not None:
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
            raise UsageError("the range is empty: its start must come before its end")
        return window

    @property
    def since(self) -> int:
        return self.start or 0

    @property
    def until(self) -> int:
        return END_OF_TIME if self.end is None else self.end
