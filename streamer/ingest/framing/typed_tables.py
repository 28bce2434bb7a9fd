"""Parquet, Avro files and workbooks. Their libraries are slow to load, so each is imported when it is needed."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any, BinaryIO
from zipfile import ZipFile

from msgspec import to_builtins

from analyzers.errors import MoodwatchError
from streamer.ingest.formats.containers import as_row
from streamer.ingest.formats.records import Records
from streamer.model.limits import MOST_CELLS
from streamer.transport.text import READ_BYTES

ROWS_AT_ONCE = 1000
_CELL_NAME = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>')


def parquet_records(file: BinaryIO) -> Iterator[Records]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    def convertible(column: Any) -> Any:
        """Python's times have no nanoseconds, and older writers leave strings unmarked."""
        if pa.types.is_timestamp(column.type):
            return column.cast(pa.timestamp("us", column.type.tz), safe=False)
        try:
            return column.cast(pa.string()) if pa.types.is_binary(column.type) else column
        except pa.ArrowInvalid:
            return column

    try:
        batches = ParquetFile(file, buffer_size=READ_BYTES).iter_batches(ROWS_AT_ONCE, use_threads=False)
        converted = (pa.record_batch(list(map(convertible, one.columns)), one.column_names) for one in batches)
        yield from _numbered((row for batch in converted for row in batch.to_pylist()), "Parquet")
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise MoodwatchError(f"the Parquet file is damaged or cut short ({error!s:.200})") from None


def avro_records(stream: BinaryIO) -> Iterator[Records]:
    from streamer.ingest.formats.avro import fastavro  # type: ignore[attr-defined]

    try:
        yield from _numbered(fastavro.reader(stream), "Avro")
    except (ValueError, EOFError, IndexError, OverflowError, MemoryError) as error:
        raise MoodwatchError(f"the Avro file is damaged or cut short ({error!s:.200})") from None


def _numbered(rows: Iterable[Any], layout: str) -> Iterator[Records]:
    rows, first = iter(rows), 1
    while values := to_builtins(list(islice(rows, ROWS_AT_ONCE)), enc_hook=str):
        values = [as_row(value) if isinstance(value, dict) else value for value in values]
        yield Records(values, range(first, first + len(values)), size=len(str(values[0])) * len(values), layout=layout)
        first += len(values)


def check_extents(workbook: ZipFile) -> None:
    """The library makes room for every cell up to the furthest, so one stray value could take all memory."""
    for name in (name for name in workbook.namelist() if name.startswith("xl/worksheets/") and name.endswith(".xml")):
        columns, rows = {b"A"}, 0
        with workbook.open(name) as sheet:
            block = b""
            while more := sheet.read(READ_BYTES):
                found = _CELL_NAME.findall(block := block[-200:] + more)
                columns |= {column for column, _ in found}
                rows = max([rows, *(int(row) for _, row in found[-1:])])
        last = max(columns, key=lambda column: (len(column), column))
        if rows * sum(26**place * (letter - 64) for place, letter in enumerate(reversed(last))) > MOST_CELLS:
            raise MoodwatchError(f"a sheet reaches to {last.decode()}{rows}, over {MOST_CELLS:,} cells; save it as CSV")


def sheets(file: BinaryIO) -> Iterator[tuple[str, Iterator[str]]]:
    """The name of each sheet that is shown and not empty, and its cells as blocks of CSV."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        file.seek(0)
        workbook = CalamineWorkbook.from_filelike(file)
        for about in workbook.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible and (sheet := workbook.get_sheet_by_name(about.name)).height:
                yield about.name, _csv_blocks(sheet.iter_rows())
    except CalamineError as error:
        raise MoodwatchError(f"the Excel workbook cannot be read ({error!s:.200})") from None


def _csv_blocks(rows: Iterator[list[Any]]) -> Iterator[str]:
    while some := list(islice(rows, ROWS_AT_ONCE)):
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows(map(_shown, row) for row in some)
        yield text.getvalue()


def _shown(cell: Any) -> str:
    """A number of over 15 digits has lost some, and is written so that it is not taken for a sound id."""
    if isinstance(cell, float) and cell.is_integer():
        return f"{cell:.0f}" if abs(cell) < 1e15 else f"{cell:.14E}"
    return cell.isoformat() if isinstance(cell, datetime) else str(cell).replace("\r\n", "\n").replace("\r", "\n")
