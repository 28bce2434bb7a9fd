"""Rows as JSON Lines and as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from tempfile import TemporaryFile
from typing import Any, TypeVar

from msgspec import Struct, json, structs, to_builtins

from streamer.sinks.safety import spreadsheet_text

Item = TypeVar("Item")
ROWS_A_PIECE = 2000
_PLAIN = {str, int, float, bool, type(None)}
# JSON may hold these as they are, but a terminal would obey them, and some readers break lines at them.
_UNSAFE = re.compile(rb"\x7f|\xc2[\x80-\x9f]|\xe2(?:\x80[\xa8-\xae]|\x81[\xa6-\xa9])")  # in UTF-8, which is quicker


def pieces(rows: Iterable[Item], size: int = ROWS_A_PIECE) -> Iterator[list[Item]]:
    remaining = iter(rows)
    return iter(lambda: list(islice(remaining, size)), [])


def json_lines(rows: Iterable[Struct]) -> Iterator[str]:
    for piece in pieces(rows):
        yield _UNSAFE.sub(
            lambda found: b"\\u%04x" % ord(found[0].decode()), json.Encoder().encode_lines(piece)
        ).decode()


def _cell(value: Any) -> Any:
    if isinstance(value, datetime):
        return f"{to_builtins(value)[:19]}Z"  # several times as quick as `isoformat`
    return json.encode(value).decode() if isinstance(value, list | tuple | dict | Struct) else value


def _cells(column: Sequence[Any], *, raw: bool) -> Sequence[Any]:
    """Values repeat within a column, so each is looked at once."""
    if not set(map(type, column)) <= _PLAIN:
        column = list(map(_cell, column))
    texts = [] if raw else [cell for cell in set(column) if type(cell) is str]
    guarded = {text: safe for text in texts if (safe := spreadsheet_text(text)) is not text}
    return list(map(guarded.get, column, column)) if guarded else column


def _csv(rows: Iterable[Sequence[Any]], *, raw: bool) -> Iterator[str]:
    for piece in pieces(rows):
        columns = [_cells(column, raw=raw) for column in zip(*piece, strict=True)]
        csv.writer(text := io.StringIO()).writerows(zip(*columns, strict=True))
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
