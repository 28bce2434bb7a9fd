"""CSV and TSV as people save them: any separator, title rows, empty rows, line breaks in cells."""

import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from streamer.ingest.formats.errors import BadRecordError
from streamer.ingest.formats.records import Records, Row
from streamer.model.limits import LARGEST_RECORD

SEPARATORS = ",;\t|"
TITLE_ROWS = 50  # the header is looked for this far down

csv.field_size_limit(LARGEST_RECORD)


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def cells(line: str, separator: str) -> list[str]:
    """One line alone, read as leniently as can be."""
    return next(csv.reader([line[:LARGEST_RECORD]], delimiter=separator, skipinitialspace=True), [])


def find_header(lines: Sequence[str], score_names: Callable[[list[str]], int]) -> Header | None:
    """The first row with usable names. One further down takes over only if it is wider, as a header is than a title."""
    best = None
    for number, line in enumerate(lines[:TITLE_ROWS]):
        rows = {separator: [name.strip() for name in cells(line, separator)] for separator in SEPARATORS}
        separator = max(rows, key=lambda sign: (score_names(rows[sign]), len(rows[sign])))
        names, found = rows[separator], score_names(rows[separator])
        if best:
            is_better = found > max(score_names(best.names), 1) and sum(map(bool, names)) > sum(map(bool, best.names))
        else:  # below a title, a lone word such as "feedback" must stand apart, or it is only a post
            stands_apart = not number or not lines[number - 1].strip(SEPARATORS + " ")
            is_better = found > 1 or (found == 1 and (stands_apart or _heads_a_table(lines[number:], separator)))
        if is_better:
            best = Header(number, separator, names)
    return best


def _heads_a_table(lines: Sequence[str], separator: str) -> bool:
    widths = [len(cells(line, separator)) for line in lines[:4] if line.strip()]
    return len(widths) > 2 and len(set(widths)) == 1 and widths[0] > 1


class _Lines:
    """Lines for `csv.reader`, which can be taken back after a stray quote has swallowed them."""

    def __init__(self, blocks: Iterable[list[str]]) -> None:
        self._blocks, self.waiting, self.taken = iter(blocks), deque[str](), list[str]()

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        while not self.waiting:
            self.waiting.extend(next(self._blocks))
        self.taken.append(line := self.waiting.popleft())
        return line + "\n"


def table_records(blocks: Iterable[list[str]], header: Header) -> Iterator[Records]:
    """The rows below the header, a batch for each block of lines."""
    lines, names = _Lines(blocks), _distinct(header.names)
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    rows, positions, number = list[Row | BadRecordError](), list[int](), 1
    while True:
        try:
            row = [next(lines)] if number <= header.line + 1 else next(reader, None)
        except StopIteration:
            row = None
        except csv.Error:
            row = None if not lines.taken else _first_line_alone(lines, header.separator)
        if row is None:
            break
        if len(lines.taken) > 1 and len(row) != len(names):
            row = _first_line_alone(lines, header.separator)
        if number > header.line + 1 and (record := _record(row, names, header, lines.taken)) is not None:
            rows.append(record)
            positions.append(number)
        number += len(lines.taken)
        lines.taken.clear()
        if not lines.waiting:
            yield Records(rows, positions)
            rows, positions = [], []
    yield Records(rows, positions)


def _distinct(names: list[str]) -> list[str]:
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
