"""Rows as JSON Lines and as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from tempfile import TemporaryFile
from typing import Any, TypeVar

from msgspec import Struct, json, structs

from streamer.sinks.safety import spreadsheet_text

Item = TypeVar("Item")
ROWS_A_PIECE = 2000
_PLAIN = {str, int, float, bool, type(None)}
# JSON may hold these as they are, but a terminal would obey them, and some readers break lines at them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def pieces(rows: Iterable[Item], size: int = ROWS_A_PIECE) -> Iterator[list[Item]]:
    remaining = iter(rows)
    return iter(lambda: list(islice(remaining, size)), [])


def json_lines(rows: Iterable[Struct]) -> Iterator[str]:
    for piece in pieces(rows):
        yield _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.Encoder().encode_lines(piece).decode())


def _cell(value: Any) -> Any:
    if isinstance(value, datetime):
        return f"{value.isoformat()[:19]}Z"
    return json.encode(value).decode() if isinstance(value, list | tuple | dict) else value


def _csv(rows: Iterable[Sequence[Any]], *, raw: bool) -> Iterator[str]:
    for piece in pieces(rows):
        cells = ([value if type(value) in _PLAIN else _cell(value) for value in row] for row in piece)
        if not raw:
            cells = ([spreadsheet_text(cell) if type(cell) is str else cell for cell in row] for row in cells)
        csv.writer(text := io.StringIO()).writerows(cells)
        yield text.getvalue()


def csv_lines(rows: Iterable[Struct], kind: type[Struct], *, raw: bool = False) -> Iterator[str]:
    """Unless it is `raw`, text that a spreadsheet would run is guarded."""
    yield from _csv([kind.__struct_fields__], raw=raw)
    yield from _csv(map(structs.astuple, rows), raw=raw)


def column_names(kind: type[Struct], fields: Iterable[str]) -> list[str]:
    """For rows that end in `fields`, with a column for each. One that would clash is prefixed."""
    own = kind.__struct_fields__[:-1]
    return [*own, *(f"fields.{name}" if name.lower() in own else name for name in fields)]


def spread(rows: Iterable[Any], fields: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    return ((*structs.astuple(row)[:-1], *map(row.fields.get, fields)) for row in rows)


def wide_csv_lines(rows: Iterable[Any], kind: type[Struct], fields: Sequence[str], *, raw: bool) -> Iterator[str]:
    yield from _csv([column_names(kind, fields)], raw=raw)
    yield from _csv(spread(rows, fields), raw=raw)


def spooled_csv_lines(rows: Iterable[Any], kind: type[Struct], *, raw: bool) -> Iterator[str]:
    """As wide as the rows turn out to need. They wait in a temporary file until the header is known."""
    with TemporaryFile() as spool:
        fields: dict[str, object] = {}
        for piece in pieces(rows):
            spool.write(json.Encoder().encode_lines(piece))
            for row in piece:
                fields |= row.fields
        spool.seek(0)
        yield from wide_csv_lines(map(json.Decoder(kind).decode, spool), kind, list(fields), raw=raw)
