"""Times as people and programs write them."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Literal

from dateutil import parser, tz

from analyzers.errors import MoodwatchError
from streamer.ingest.formats.errors import BadRecordError

DateOrder = Literal["dmy", "mdy"]
LATEST = 2**32 - 1  # stores keep times in 32 bits, which lasts until 2106

_DAY_AND_MONTH = re.compile(r"(?<![\d:/.-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(?:\d\d){1,2}(?![\d/])")
_MINUTES_AND_SECONDS = re.compile(r"(?<=\d):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_GMT_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-]\d)|\(.*\)$")  # dateutil would read GMT+2 as POSIX does: backwards
_DATE = re.compile(
    r"\d[/.-] ?\d\d?[/.-] ?\d|\d.*\b({0})|\b({0}).*\d".format("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"),
    re.IGNORECASE,
)
_CLOCK = re.compile(r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?", re.IGNORECASE)
_OFFSET = r"[+-](?:0\d|1[0-4]):?(?:00|30|45)"
_ZONE_AFTER_TIME = re.compile(rf":\d\d(?:[.,]\d+)? ?(?:[AaPp][Mm] )?(?:{_OFFSET}|[+-]\d\d$|Z|[A-Z]{{2,3}}[TC])")
_ZONE_HOURS = {
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "JST": 9,
    "AEST": 10,
    "AEDT": 11,
    "UTC": 0,
    "GMT": 0,
    "Z": 0,
}
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_DEFAULTS = [datetime(year, 1, 1) for year in (2000, 2004)]  # noqa: DTZ001


class DateOrderError(MoodwatchError):
    pass


def is_date_like(text: str) -> bool:
    """A quick look, which spares most texts the parser."""
    return len(text) < 80 and bool(_DATE.search(text))


def is_clock(text: str) -> bool:
    return bool(_CLOCK.fullmatch(text))


def is_zone(value: object) -> bool:
    return isinstance(value, str) and (value in _ZONE_HOURS or bool(re.fullmatch(_OFFSET, value)))


def states_zone(time: object) -> bool:
    """Epoch times do, since they are the same everywhere."""
    text = str(time)
    if _NUMBER.fullmatch(text):
        return len(re.split("[.,]", text)[0]) in (9, 10, 12, 13, 16, 19)
    return isinstance(time, dict) or bool(_ZONE_AFTER_TIME.search(text))


def _order_shown(value: str) -> DateOrder | Literal["either"] | None:
    """What one value says about the order of day and month; None if the order does not matter to it."""
    found = _DAY_AND_MONTH.search(value)
    if not found or int(found[1]) == int(found[3]):
        return None
    return "dmy" if int(found[1]) > 12 else "mdy" if int(found[3]) > 12 else "either"


def settle_order(values: Iterable[str]) -> DateOrder:
    """Whether a whole column is day-first or month-first."""
    examples = {_order_shown(value): value for value in values}
    if "dmy" in examples and "mdy" in examples:
        raise DateOrderError(
            f"the dates mix day-first ({examples['dmy']!r}) and month-first ({examples['mdy']!r}); "
            "choose with --date-order dmy or mdy"
        )
    if "dmy" in examples or "mdy" in examples:
        return "dmy" if "dmy" in examples else "mdy"
    doubtful = _DAY_AND_MONTH.search(examples.get("either", ""))
    if not doubtful or doubtful[2] == ".":  # nobody puts the month first with dots
        return "dmy"
    raise DateOrderError(
        f"the date {doubtful[0]!r} could be day-first or month-first; choose with --date-order dmy or mdy"
    )


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return tz.tzoffset(None, offset)
    if name and name not in _ZONE_HOURS:
        raise ValueError(name)
    return tz.tzoffset(None, 3600 * _ZONE_HOURS[name]) if name else None


class DateReader:
    def __init__(
        self, order: DateOrder | None = None, zone: tzinfo = UTC, column: Callable[[], Iterable[str]] | None = None
    ) -> None:
        """Times without a zone are in `zone`. `column` gives all the values, for settling their order if need be."""
        self._order, self._zone, self._column = order, zone, column
        self._hour = lru_cache(maxsize=50_000)(self._parsed)

    def seconds(self, value: object) -> int:
        """Seconds since 1970, or zero for no value."""
        try:
            seconds = self._seconds(value)
        except (ValueError, OverflowError, TypeError) as error:
            raise (
                error if isinstance(error, BadRecordError) else BadRecordError(f"unreadable time {value!r:.60}")
            ) from None
        if value not in (None, "") and not 0 < seconds <= LATEST:
            raise BadRecordError(f"the time {value!r:.60} is not between 1970 and 2106")
        return seconds

    def _seconds(self, value: object) -> int:
        if isinstance(value, str):
            if len(value) > 15 and value[4] == "-":
                try:
                    return self._stamp(datetime.fromisoformat(value))
                except ValueError:
                    pass
            return self._spelled(value.strip())
        if isinstance(value, int | float) and not isinstance(value, bool):
            return self._numbered(value)
        if isinstance(value, dict) and len(value) == 1:  # MongoDB's {"$date": ...}, Avro's {"long": ...}
            return self._seconds(*value.values())
        if value is None:
            return 0
        raise TypeError

    def _stamp(self, moment: datetime) -> int:
        return int((moment if moment.tzinfo else moment.replace(tzinfo=self._zone)).timestamp())

    def _numbered(self, number: float) -> int:
        if 25_569 < number < 75_000:  # a spreadsheet's count of days
            return self._stamp(_SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400)))
        if 19_700_101 < number < 21_060_000 or 1.99e13 < number < 2.11e13:  # 20260314, 20260314100000
            return self._parsed(str(int(number)))
        if number < 100_000_000:
            raise ValueError(number)
        while number > 100_000_000_000:  # milliseconds, microseconds or nanoseconds
            number //= 1000
        return int(number)

    def _spelled(self, text: str) -> int:
        if not text or len(text) > 100:
            return 0
        if _NUMBER.fullmatch(text):
            return self._numbered(float(text.replace(",", ".")))
        # dateutil is slow, so it reads each hour once and the minutes and seconds are added here.
        if found := _MINUTES_AND_SECONDS.search(text):
            minutes, seconds = int(found[1]), int(found[2] or 0)
            if minutes < 60 and seconds <= 60:
                return self._hour(f"{text[: found.start()]}:00:00{text[found.end() :]}") + 60 * minutes + seconds
        return self._hour(text)

    def _parsed(self, text: str) -> int:
        day_first = self._is_day_first(text)
        text = _GMT_OFFSET.sub("", text).lstrip("'")
        moment, again = (
            parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone) for default in _DEFAULTS
        )
        if moment != again:
            raise BadRecordError("the time has no year")
        return self._stamp(moment)

    def _is_day_first(self, text: str) -> bool:
        shown = _order_shown(text)
        if shown and not self._order and self._column:
            self._order = settle_order(self._column())
        if self._order and shown not in (None, "either", self._order):
            raise BadRecordError(f"the date is not in the order {self._order}; see --date-order")
        if shown == "either" and not self._order:
            try:
                return settle_order([text]) == "dmy"
            except DateOrderError as error:
                raise BadRecordError(str(error)) from None
        return (self._order if shown == "either" else shown) == "dmy"


class UnreadDates(DateReader):
    """Keeps times as they are written, for a pass that does not need them read."""

    def __init__(self) -> None:
        self._values: list[object] = []

    def seconds(self, value: object) -> int:
        self._values.append(value)
        return 1

    def take(self) -> list[str]:
        values, self._values = self._values, []
        return list(map(str, values))
