"""Rows as JSON Lines and as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any

from msgspec import Struct, json

from streamer.sinks.safety import spreadsheet_text

ROWS_A_PIECE = 2000
# JSON may hold these as they are, but a terminal would obey them, and some readers break lines at them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def _pieces(rows: Iterable[Struct]) -> Iterator[list[Struct]]:
    remaining = iter(rows)
    return iter(lambda: list(islice(remaining, ROWS_A_PIECE)), [])


def json_lines(rows: Iterable[Struct]) -> Iterator[str]:
    for piece in _pieces(rows):
        yield _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.Encoder().encode_lines(piece).decode())


def _cell(value: Any) -> Any:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%dT%H:%M:%SZ}"
    if isinstance(value, list | tuple | dict):
        value = json.encode(value).decode()
    return spreadsheet_text(value) if isinstance(value, str) else value


def csv_lines(rows: Iterable[Struct], kind: type[Struct]) -> Iterator[str]:
    names = kind.__struct_fields__
    yield ",".join(names) + "\r\n"
    for piece in _pieces(rows):
        csv.writer(text := io.StringIO()).writerows([_cell(getattr(row, name)) for name in names] for row in piece)
        yield text.getvalue()
