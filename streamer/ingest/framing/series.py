"""Outside series: a table with a column of times and columns of numbers, such as a Google Trends export."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import get_args
from unicodedata import normalize

import numpy as np

from analyzers.arrays import Array
from analyzers.errors import MoodwatchError
from streamer.ingest.formats.dates import DateOrder, DateReader
from streamer.ingest.formats.errors import BadRecordError
from streamer.ingest.framing.tables import SEPARATORS, TITLE_ROWS, cells
from streamer.transport.text import read_lines

MOST_ROWS = 2_000_000
_MISSING = {"", "-", "na", "n/a", "nan", "null", "none", "#n/a"}
_ORNAMENTS = re.compile(r"[\s%'’$€£]")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")


def read_series(path: Path, order: DateOrder | None) -> dict[str, tuple[Array, Array]]:
    """For each column of numbers: its times in seconds, and its values."""
    lines = [normalize("NFKC", line) for line in islice(read_lines(path), MOST_ROWS + 1)]  # for full-width digits
    if len(lines) > MOST_ROWS:
        raise MoodwatchError(f"{path} has over {MOST_ROWS:,} rows; sum it by hour or by day first")
    first, separator, when = _layout(lines, path)
    above = (
        row
        for line in reversed(lines[:first])
        if len(row := cells(line, separator)) > when and _can_be_header(row, when)
    )
    names = next(above, [])
    rows = [(number, cells(line, separator)) for number, line in enumerate(lines[first:], first + 1)]
    rows = [(number, row) for number, row in rows if len(row) > when and row[when].strip() and row != names]
    while rows and not re.search(r"\d\d", rows[-1][1][when]):  # a total or a note
        rows.pop()
    dates, times = DateReader(order, column=lambda: (row[when] for _, row in rows)), []
    for number, row in rows:
        try:
            times.append(dates.seconds(_start_of_range(row[when])))
        except BadRecordError as error:
            raise MoodwatchError(f"{path}, line {number}: {error}") from None
    columns = {}
    for place in sorted(set(range(max((len(row) for _, row in rows), default=0))) - {when}):
        values = _numbers([row[place] if place < len(row) else "" for _, row in rows])
        name = names[place].strip() if place < len(names) else f"column {place + 1}"
        name = f"{name} ({place + 1})" if name in columns else name
        if name and np.isfinite(values).mean() > 0.3:
            columns[name] = np.array(times, float)[np.isfinite(values)], values[np.isfinite(values)]
    if not columns:
        raise MoodwatchError(f"{path} has no column of numbers beside its times")
    return columns


def _can_be_header(row: list[str], when: int) -> bool:
    """Not a row of units, nor one of data whose values are missing."""
    return not re.search(r"\d{4}|\d[/.-]\d", row[when]) and any(
        len(name.strip(" -()[]")) for place, name in enumerate(row) if place != when
    )


def _start_of_range(text: str) -> str:
    return f"{text}-01-01" if re.fullmatch(r"(19[7-9]|20\d)\d", text) and text != "1970" else text.partition(" - ")[0]


def _is_time(text: str) -> bool:
    """With day and month in either order."""
    for order in get_args(DateOrder):
        with suppress(BadRecordError):
            return bool(DateReader(order).seconds(_start_of_range(text)))
    return False


def _layout(lines: list[str], path: Path) -> tuple[int, str, int]:
    """The first row of data, the separator and the column of times: where a time first stands beside a number."""
    for number, line in enumerate(lines[:TITLE_ROWS]):
        for separator in sorted(SEPARATORS, key=lambda sign: sign == ","):  # a comma may be a decimal one
            row = cells(line, separator)
            for place, text in enumerate(row):
                if _is_time(text) and np.isfinite(_numbers(row[:place] + row[place + 1 :])).any():
                    return number, separator, place
    raise MoodwatchError(f"{path} has no column of times beside a column of numbers")


def _numbers(texts: Iterable[str]) -> Array:
    """A column's values, NaN where there is none. Which sign is the decimal one is settled for the whole column."""
    plain = [_ORNAMENTS.sub("", text).lower().replace("−", "-") for text in texts]
    marked = [text for text in plain if re.search(r"\d[.,]\d", text)]
    clear = next((text for text in marked if not _GROUPED.fullmatch(text)), None)
    if clear:
        last = re.findall("[.,]", clear)[-1]
        decimal = last if clear.count(last) == 1 else {".": ",", ",": "."}[last]
    else:  # all are like 1,234: thousands if other values have no such sign, and otherwise the scale does not matter
        decimal = "" if any(text.isdigit() and len(text) > 1 for text in plain) else "."

    def number(text: str) -> float:
        digits = "".join(
            "." if char == decimal else char for char in text.lstrip("<") if char == decimal or char not in ".,"
        )
        try:
            return float(digits) / (2 if text.startswith("<") else 1)
        except ValueError:
            return np.nan

    return np.array([np.nan if text in _MISSING else number(text) for text in plain], float)
