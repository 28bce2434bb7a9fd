"""Tells whether a text is lines, a table or a JSON document, and splits it into records."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, BinaryIO

from analyzers.errors import MoodwatchError
from streamer.ingest.formats.errors import BadRecordError
from streamer.ingest.formats.generic import match_fields
from streamer.ingest.formats.records import ReadOptions, Records
from streamer.ingest.framing.documents import ARCHIVE_START, document_records
from streamer.ingest.framing.tables import SEPARATORS, TITLE_ROWS, cells, find_header, table_records
from streamer.model.limits import LARGEST_RECORD
from streamer.transport.text import byte_blocks, line_blocks, text_blocks

_ARRAY = re.compile(r'\s*\[\s*([{\]"]|$)')
_UNREADABLE = re.compile("[\x00-\x08\x0e-\x1a\ue000-\uf8ff\ufffd]")
_TABLE_OR_JSON = re.compile(r"\.(csv|tsv|tab|json|jsonl|ndjson)(\.\w+)?$", re.IGNORECASE)


def read_records(stream: BinaryIO, name: str, options: ReadOptions) -> Iterator[Records]:
    """A batch of raw records for each block of the stream."""
    size = 0

    def measured() -> Iterator[str]:
        nonlocal size
        for block in text_blocks(byte_blocks(stream), options.encoding):
            size += len(block)
            yield block

    for records in _split(measured(), name, options):
        records.size, size = size, 0
        yield records


def _split(blocks: Iterator[str], name: str, options: ReadOptions) -> Iterator[Records]:
    head = next((block for block in blocks if block), "")
    while head and not head.strip() and len(head) < LARGEST_RECORD and (more := next(blocks, None)) is not None:
        head += more
    blocks, first_lines = chain([head], blocks), head[:100_000].split("\n", TITLE_ROWS)[:TITLE_ROWS]
    opening = next((line.strip() for line in first_lines if line.strip()), "")
    if options.plain_text or not opening:
        return _line_records(line_blocks(blocks))
    if ARCHIVE_START.match(head) or _ARRAY.match(head) or _opens_document(opening, first_lines):
        return document_records(blocks)
    filled = [line.lstrip() for line in first_lines if line.strip()]
    is_json = sum(line.startswith('{"') for line in filled) >= len(filled) / 2
    if is_json or (opening.startswith("{") and (_TABLE_OR_JSON.search(name) or all(line[0] == "{" for line in filled))):
        return _line_records(line_blocks(blocks))
    if header := find_header(first_lines, lambda names: _header_score(names, options.fields)):
        if missing := options.fields.keys() - match_fields(header.names, options.fields).keys():
            raise MoodwatchError(f"no column {options.fields[min(missing)]!r} among {', '.join(header.names):.200}")
        return table_records(line_blocks(blocks), header)
    if len(_UNREADABLE.findall(head[:2000])) > len(head[:2000]) / 20:
        raise MoodwatchError("this is not text; if it is, name its encoding with --encoding")
    columns = max((cells(line, separator) for line in first_lines[:1] for separator in SEPARATORS), key=len)
    if _TABLE_OR_JSON.search(name) or options.fields or _looks_tabular(first_lines):
        raise MoodwatchError(
            f"no text column among {', '.join(columns):.200}; "
            "name it with --field text=NAME, or read each line as a post with --plain-text"
        )
    return (
        Records([{"text": line} if isinstance(line, str) else line for line in found.values], found.positions)
        for found in _line_records(line_blocks(blocks))
    )


def _opens_document(opening: str, first_lines: list[str]) -> bool:
    """An indented object, or a whole document on one long line."""
    is_indented = (
        opening.startswith("{")
        and opening.endswith(("{", "[", ","))
        and not any(line.startswith('{"') for line in first_lines[1:])
    )
    return is_indented or bool(
        len(first_lines) == 1 and len(opening) > 90_000 and re.match(r'\{\s*"\w+"\s*:\s*\[\s*\{', opening)
    )


def _header_score(names: list[str], mapping: Mapping[str, str]) -> int:
    found = match_fields([name for name in names if len(name) < 100], mapping)
    return len(found) if "text" in found else 0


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
