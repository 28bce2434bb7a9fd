"""CSV and TSV as people save them: any separator, title rows, empty rows, line breaks in cells."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import NamedTuple

from streamer.ingest.formats.errors import BadRecordError
from streamer.ingest.formats.records import Records, Row
from streamer.model.limits import LARGEST_RECORD

SEPARATORS = ",;\t|"
TITLE_ROWS = 50  # the header is looked for this far down

csv.field_size_limit(LARGEST_RECORD)


class Header(NamedTuple):
    first_line: int  # the index of the first row of data
    separator: str
    names: list[str]


def cells(line: str, separator: str) -> list[str]:
    """One line alone, read as leniently as can be."""
    return next(csv.reader([line[:LARGEST_RECORD]], delimiter=separator, skipinitialspace=True), [])


class _Lines:
    """Lines for `csv.reader`, which can be taken back after a stray quote has swallowed them."""

    def __init__(self, blocks: Iterable[list[str]]) -> None:
        self._blocks, self.waiting, self.taken = iter(blocks), deque[str](), list[str]()

    def __iter__(self) -> "_Lines":
        return self

    def next_block(self) -> list[str]:
        """Its lines are then waiting."""
        self.waiting.extend(block := next(self._blocks, []))
        return block

    def __next__(self) -> str:
        while not self.waiting:
            self.waiting.extend(next(self._blocks))
        self.taken.append(line := self.waiting.popleft())
        return line + "\n"


def table_records(blocks: Iterable[list[str]], header: Header) -> Iterator[Records]:
    """The rows below the header, a batch for each block of lines."""
    lines, names = _Lines(blocks), distinct(header.names)
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    rows, positions, number = list[Row | BadRecordError](), list[int](), 1
    while True:
        if (
            number > header.first_line
            and not lines.waiting
            and (regular := _regular_rows(lines.next_block(), names, header))
        ):
            lines.waiting.clear()
            yield Records(regular, range(number, number := number + len(regular)))
            continue
        try:
            row = [next(lines)] if number <= header.first_line else next(reader, None)
        except StopIteration:
            row = None
        except csv.Error:
            row = None if not lines.taken else _first_line_alone(lines, header.separator)
        if row is None:
            break
        if len(lines.taken) > 1 and len(row) != len(names):
            row = _first_line_alone(lines, header.separator)
        if number > header.first_line and (record := _record(row, names, header, lines.taken)) is not None:
            rows.append(record)
            positions.append(number)
        number += len(lines.taken)
        lines.taken.clear()
        if not lines.waiting:
            yield Records(rows, positions)
            rows, positions = [], []
    yield Records(rows, positions)


def _regular_rows(block: list[str], names: list[str], header: Header) -> list[Row]:
    """The quick way, if each line is one whole row of data. Otherwise none."""
    try:
        rows = list(csv.reader(block, delimiter=header.separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return []
    if len(rows) != len(block) or set(map(len, rows)) != {len(names)}:
        return []
    firsts = [row[0] for row in rows]
    is_data = all(map(str.strip, firsts)) and header.names[0] not in firsts
    return list(map(Row, map(zip, repeat(names), rows))) if is_data else []


def distinct(names: list[str]) -> list[str]:
    """A column with no name is known by its number."""
    return [
        f"{name or 'column'} ({number + 1})" if not name or name in names[:number] else name
        for number, name in enumerate(names)
    ]


def _first_line_alone(lines: _Lines, separator: str) -> list[str]:
    lines.waiting.extendleft(reversed(lines.taken[1:]))
    del lines.taken[1:]
    line = lines.taken[0]
    # Tab-separated files are often written with no quoting at all.
    return line.split("\t") if separator == "\t" else cells(line, separator)


def _record(row: list[str], names: list[str], header: Header, lines: list[str]) -> Row | BadRecordError | None:
    if len(row) == len(names) and row[0] and row[0] != header.names[0] and not row[0].isspace():
        return Row(zip(names, row, strict=True))
    if not "".join(row).strip() or [cell.strip() for cell in row] == header.names:  # empty, or the header again
        return None
    if len(names) == 1:
        return Row({names[0]: row[0] if len(row) == 1 else "\n".join(lines)})
    if "".join(row[len(names) :]).strip():
        return BadRecordError(
            f"the row has {len(row)} cells and the header {len(names)}; is a quote missing?", "\n".join(lines)
        )
    return Row(zip(names, row + [""] * len(names), strict=False))
