"""Tells whether a text is lines, a table or a JSON document, and splits it into records."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from analyzers.errors import MoodwatchError
from streamer.ingest.formats.columns import SAMPLED_RECORDS, ColumnChooser, mapped, no_text_among
from streamer.ingest.formats.errors import BadRecordError
from streamer.ingest.formats.records import ReadOptions, Records, Row
from streamer.ingest.framing.documents import ARCHIVE_START, document_records
from streamer.ingest.framing.headers import named_header, unnamed_header
from streamer.ingest.framing.tables import SEPARATORS, TITLE_ROWS, Header, cells, distinct, table_records
from streamer.model.limits import LARGEST_RECORD
from streamer.transport.text import line_blocks

HEAD_CHARACTERS = 100_000
_ARRAY = re.compile(r'\s*\[\s*([{\]"]|$)')
_UNREADABLE = re.compile("[\x00-\x08\x0e-\x1a\ue000-\uf8ff\ufffd]")
_TABLE = re.compile(r"\.(csv|tsv|tab)(\.\w+)?$", re.IGNORECASE)
_JSON = re.compile(r"\.(json|jsonl|ndjson)(\.\w+)?$", re.IGNORECASE)


class NoPostsError(MoodwatchError):
    """Among several files or sheets, such a one is passed over."""


def text_records(blocks: Iterable[str], name: str, options: ReadOptions) -> Iterator[Records]:
    """A batch of raw records for each block of the text."""
    size = 0

    def measured() -> Iterator[str]:
        nonlocal size
        for block in blocks:
            size += len(block)
            yield block

    layout, found = _split(measured(), name, options)
    for records in found:
        records.layout, records.size, size = layout, size, 0
        yield records


def _split(blocks: Iterator[str], name: str, options: ReadOptions) -> tuple[str, Iterator[Records]]:
    head = next((block for block in blocks if block), "")
    while head and not head.strip() and len(head) < LARGEST_RECORD and (more := next(blocks, None)) is not None:
        head += more
    blocks, first_lines = chain([head], blocks), head[:HEAD_CHARACTERS].split("\n", TITLE_ROWS)[:TITLE_ROWS]
    filled = [line.strip() for line in first_lines if line.strip()]
    if options.plain_text or not filled:
        return "plain text", _line_records(line_blocks(blocks))
    if ARCHIVE_START.match(head) or _ARRAY.match(head) or _opens_document(filled[0], first_lines):
        return "JSON", document_records(blocks)
    is_named = bool(_TABLE.search(name) or _JSON.search(name))
    is_json = sum(line.startswith('{"') for line in filled) >= len(filled) / 2
    if is_json or (filled[0][0] == "{" and (is_named or all(line[0] == "{" for line in filled))):
        return "JSON Lines", _line_records(line_blocks(blocks))
    header = named_header(first_lines, options.fields)
    if not header and len(_UNREADABLE.findall(head[:2000])) > len(head[:2000]) / 20:
        raise NoPostsError("this is not text; if it is, name its encoding with --encoding")
    if header := header or unnamed_header(first_lines, is_table=bool(_TABLE.search(name) or options.fields)):
        _check_columns(header, head, options)
        layout = f"a table separated by {header.separator!r}" + ("" if any(header.names) else ", with no header")
        return layout, table_records(line_blocks(blocks), header)
    if is_named or options.fields or (_looks_tabular(first_lines) and not name.lower().endswith(".txt")):
        raise _no_text(max((cells(filled[0], separator) for separator in SEPARATORS), key=len))
    return "plain text", (
        Records([{"text": line} if isinstance(line, str) else line for line in found.values], found.positions)
        for found in _line_records(line_blocks(blocks))
    )


def _check_columns(header: Header, head: str, options: ReadOptions) -> None:
    """A table that has no text is one error, and not a reject for each row."""
    names = distinct(header.names)
    if missing := options.fields.keys() - mapped(names, options.fields).keys():
        raise NoPostsError(f"no column {options.fields[min(missing)]!r} among {', '.join(names):.200}")
    lines = head.split("\n", 5 * SAMPLED_RECORDS)[: 5 * SAMPLED_RECORDS]
    rows = [row for found in table_records([lines], header) for row in found.values if isinstance(row, Row)]
    if rows and not ColumnChooser(rows, options.fields).has_text(rows[0]):
        raise _no_text(names)


def _no_text(names: list[str]) -> NoPostsError:
    return NoPostsError(f"{no_text_among(names)}, or read each line as a post with --plain-text")


def _opens_document(opening: str, first_lines: list[str]) -> bool:
    """An indented object, or a whole document on one long line."""
    is_indented = opening.endswith(("{", "[", ",")) and not any(line.startswith('{"') for line in first_lines[1:])
    is_long = len(first_lines) == 1 and len(opening) > 0.9 * HEAD_CHARACTERS
    return opening.startswith("{") and (is_indented or is_long)


def _looks_tabular(lines: list[str]) -> bool:
    filled = [line for line in lines[:-1] if line.strip()]
    widths = ({len(cells(line, separator)) for line in filled} for separator in SEPARATORS)
    return any(len(width) == 1 and min(width) > 1 and len(filled) * min(width) > 6 for width in widths)


def _line_records(blocks: Iterable[list[str]]) -> Iterator[Records]:
    first = 1
    for lines in blocks:
        values: list[Any] = lines
        positions: Sequence[int] = range(first, first + len(lines))
        if not all(lines) or any(map(str.isspace, lines)):
            positions = [position for position, line in zip(positions, lines, strict=True) if line.strip()]
            values = [lines[position - first] for position in positions]
        if values and len(values[0]) > LARGEST_RECORD:  # only the first can span blocks
            values[0] = BadRecordError(f"the record is larger than {LARGEST_RECORD >> 20} MiB", values[0][:1000])
        yield Records(values, positions)
        first += len(lines)
