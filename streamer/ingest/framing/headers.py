"""Finds a table's header, or that it has none."""

import csv
from collections.abc import Mapping, Sequence
from contextlib import suppress

from streamer.ingest.formats.columns import mapped
from streamer.ingest.formats.names import says, tool_of, usual_names
from streamer.ingest.formats.values import is_date, is_number, is_prose
from streamer.ingest.framing.tables import SEPARATORS, TITLE_ROWS, Header, cells

_NAMED_FIELDS = ("id", "created_at", "author", "language", "repost_of", "url", "label")
LONGEST_NAME, MOST_TITLES = 100, 6


def named_header(lines: Sequence[str], mapping: Mapping[str, str]) -> Header | None:
    """The first row with usable names. One further down takes over only if it is wider, as a header is than a title."""
    best, best_score = None, 0
    for number, line in enumerate(lines[:TITLE_ROWS]):
        rows = {separator: [name.strip() for name in cells(line, separator)] for separator in SEPARATORS}
        scores = {separator: _score(names, mapping) for separator, names in rows.items()}
        separator = max(rows, key=lambda sign: (scores[sign], len(rows[sign])))
        names, score = rows[separator], scores[separator]
        if not score or any(is_date(name) or (number and is_number(name) and score == 1) for name in names):
            continue
        if best:
            is_better = score > max(best_score, 1) and sum(map(bool, names)) > sum(map(bool, best.names))
        else:  # below a title, a lone word such as "feedback" must stand apart, or it is only a post
            stands_apart = not number or not lines[number - 1].strip(SEPARATORS + " ")
            is_better = score > 1 or stands_apart or _heads_a_table(lines, number, separator)
        if is_better:
            best, best_score = Header(number + 1, separator, names), score
    return best and best._replace(first_line=_first_line_of_data(lines, best))


def _score(names: list[str], mapping: Mapping[str, str]) -> int:
    """How many fields have a column among these names. None do without a text."""
    names = [name for name in names if len(name) < LONGEST_NAME]
    given, short = mapped(names, mapping), [name for name in names if len(name.split()) <= 2 and len(names) > 1]
    has_text = usual_names("text", names) or any(says(name, "text") for name in short) or tool_of(names)
    if not ("text" in given if "text" in mapping else has_text):
        return 0
    return 1 + sum(bool(field in given or usual_names(field, names)) for field in _NAMED_FIELDS)


def _heads_a_table(lines: Sequence[str], number: int, separator: str) -> bool:
    """The line above is not a row of the same table."""
    widths = [len(cells(line, separator)) for line in lines[number : number + 4] if line.strip()]
    is_below_a_row = sum(map(bool, cells(lines[number - 1], separator))) == widths[0]
    return len(widths) > 2 and len(set(widths)) == 1 and widths[0] > 1 and not is_below_a_row


def _kinds(row: Sequence[str]) -> list[str]:
    cleaned = (cell.strip() for cell in row)
    return [cell and ("number" if is_number(cell) else "date" if is_date(cell) else "words") for cell in cleaned]


def _first_line_of_data(lines: Sequence[str], header: Header) -> int:
    """Sorting or joining files can leave rows above the header. They have the kinds of values that other rows have."""
    above, below = lines[: header.first_line - 1], lines[header.first_line :]
    usual = [_kinds(row) for row in _rows(below, header.separator)[:10] if len(row) == len(header.names)]
    for number in range(len(above) if len(header.names) > 1 else 0):
        for row in _rows(above[number:], header.separator)[:1]:
            kinds = _kinds(row)
            is_like_a_row = kinds in usual or (not usual and len(row) == len(header.names) and all(kinds))
            if is_like_a_row and (sum(map(bool, kinds)) > 2 or (all(kinds) and set(kinds) != {"words"})):
                return number
    return header.first_line


def _rows(lines: Sequence[str], separator: str) -> list[list[str]]:
    rows = list[list[str]]()
    with suppress(csv.Error):
        rows.extend(csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True))
    return [row for row in rows if any(row)]


def unnamed_header(lines: Sequence[str], *, is_table: bool) -> Header | None:
    """For a table whose names say nothing, or that has none. `is_table` is what the file's name says."""
    for titles in range(min(MOST_TITLES if is_table else 1, len(lines))):
        if header := _header_at_top(lines[titles:], is_table=is_table, is_first=not titles):
            return header._replace(first_line=titles + header.first_line)
    return None


def _header_at_top(lines: Sequence[str], *, is_table: bool, is_first: bool) -> Header | None:
    tables = {}
    for separator in SEPARATORS:
        rows = _rows(lines, separator)
        widths = [len(row) for row in rows]
        is_long_enough = is_first or len(rows) > 2
        if rows and is_long_enough and widths[0] > 1 and widths.count(widths[0]) >= 0.8 * len(rows) - (len(rows) > 3):
            tables[separator] = [row for row in rows if len(row) == widths[0]]
    if not tables:
        is_one_column = is_table and is_first and all(len(row) == 1 for row in _rows(lines, ","))
        return Header(0, ",", [""]) if is_one_column else None
    separator = max(tables, key=lambda sign: (sign != "," or len(tables) == 1, len(tables[sign][0])))
    first, *rest = tables[separator]
    columns = [set(kinds) - {""} for kinds in zip(*map(_kinds, rest), strict=True)]
    is_typed = [bool(kinds) and "words" not in kinds for kinds in columns]
    if not (is_table or (any(is_typed) and len(rest) > 1) or (len(first) > 2 and separator != "," and len(rest) > 1)):
        return None  # lines of prose may each happen to have a comma
    if _is_names(first, is_typed):
        return Header(
            next(number for number, line in enumerate(lines, 1) if line.strip()), separator, list(map(str.strip, first))
        )
    return Header(0, separator, [""] * len(first))


def _is_names(row: list[str], is_typed: list[bool]) -> bool:
    """Words above numbers or dates are names. So are 0, 1, 2, which pandas gives to columns that have none."""
    if [cell for cell in row if cell] == [str(number) for number in range(sum(map(bool, row)))]:
        return True
    kinds = _kinds(row)
    if any(is_typed):
        return (
            all(kind in ("words", "") for kind, typed in zip(kinds, is_typed, strict=True) if typed)
            and "date" not in kinds
        )
    return set(kinds) <= {"words", ""} and not any(map(is_prose, row))
