"""What a column's values look like: prose, times, handles or numbers."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from streamer.ingest.formats.dates import DateReader, is_clock, is_date_like, states_zone
from streamer.ingest.formats.errors import BadRecordError

# How exports write an empty cell.
PLACEHOLDERS = frozenset(("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N"))
MOSTLY = 0.8
FEWEST_TELLING = 3  # values; fewer say too little to overrule a name

_NUMBER = re.compile(r"[-+]?\d[\d.,]*(?:[eE][-+]?\d+)?")
_PROSE = re.compile(
    r"[^\W\d_]\S*\s+\S+\s+\S|[\u0e00-\u0e7f\u3040-\u9fff]{5}"
)  # three words, or a script with no spaces
_NOT_WORDS = re.compile(r"https?://\S+|true|false|\[[{'\"].*\]|\{.*\}", re.IGNORECASE | re.DOTALL)
_DATE_READERS = DateReader("dmy"), DateReader("mdy")


def is_number(value: object) -> bool:
    return type(value) in (int, float) or (
        isinstance(value, str) and bool(_NUMBER.fullmatch(value)) and not is_date_like(value)
    )


def is_prose(value: object) -> bool:
    return isinstance(value, str) and bool(_PROSE.search(value[:300])) and is_words(value)


def is_words(value: object) -> bool:
    """Text that a person may have written, however short."""
    if isinstance(value, list):
        return any(map(is_words, value))
    return isinstance(value, str) and not (is_number(value) or _NOT_WORDS.fullmatch(value) or is_date(value))


def is_date(value: object) -> bool:
    """Spelled as one, so that it needs no name to be known."""
    return isinstance(value, str) and is_date_like(value) and bool(readings(value))


def readings(value: object) -> set[int]:
    """The times that it could be. Day and month may be in either order."""
    found = set()
    for dates in _DATE_READERS if not isinstance(value, str) or is_number(value) or is_date_like(value) else ():
        try:
            found.add(dates.seconds(value))
        except BadRecordError:
            continue
    return found - {0}


class Column:
    """A sample of one column."""

    def __init__(self, values: Iterable[Any]) -> None:
        self.values = [value.strip() if isinstance(value, str) else value for value in values]
        self.filled = [value for value in self.values if value not in (None, "") and str(value) not in PLACEHOLDERS]

    def share(self, test: Callable[[Any], object]) -> float:
        return sum(map(bool, map(test, self.filled))) / max(len(self.filled), 1)

    @property
    def is_telling(self) -> bool:
        return len(self.filled) >= FEWEST_TELLING

    @cached_property
    def variety(self) -> float:
        return len(set(map(str, self.filled))) / max(len(self.filled), 1)

    @property
    def is_constant(self) -> bool:
        return self.is_telling and len(set(map(str, self.filled))) == 1

    @cached_property
    def is_prose(self) -> bool:
        """Not a few phrases that recur, as the names of products or categories do."""
        return self.share(is_prose) >= 0.5 and (self.variety > 0.3 or not self.is_telling) and not self.is_constant

    @cached_property
    def is_words(self) -> bool:
        return self.share(is_words) >= 0.5

    @cached_property
    def is_numbers(self) -> bool:
        return self.share(is_number) >= MOSTLY

    @cached_property
    def is_handles(self) -> bool:
        return self.is_words and self.share(lambda value: len(str(value).split()) == 1) > 0.9 and not self.is_constant

    @cached_property
    def is_clocks(self) -> bool:
        return self.share(lambda value: is_clock(str(value))) >= MOSTLY

    @cached_property
    def times(self) -> list[set[int]]:
        """For each value, or nothing if the column is not mostly times."""
        if self.filled and not any(map(readings, self.filled[:10])):
            return []
        times = [readings(value) for value in self.values]
        return times if sum(map(bool, times)) > len(self.filled) / 2 else []

    @property
    def exactness(self) -> int:
        """Of times: 2 if they need no zone, 1 if they have a time of day, and 0 for dates alone."""
        if not any(time % 86400 for times in self.times for time in times):
            return 0
        return 1 + (self.share(states_zone) >= 0.5)

    @property
    def length(self) -> float:
        """In characters a record."""
        return sum(len(str(value)) for value in self.filled) / max(len(self.values), 1)
