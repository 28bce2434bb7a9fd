"""Posts as a file of CSV, JSON Lines or Parquet, written in flat memory."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import NoneType
from typing import Any

from analyzers.errors import MoodwatchError, UsageError
from analyzers.search.fields import Kinds
from streamer.rows import PostRow
from streamer.sinks.files import column_names, json_lines, pieces, spread, wide_csv_lines

SUFFIXES = (".csv", ".jsonl", ".ndjson", ".parquet")
MOST_COLUMNS = 10_000
CELLS_A_GROUP = 500_000  # of a Parquet file, which is what is held in memory


def export(rows: Iterable[PostRow], path: Path, fields: Mapping[str, Kinds], *, raw: bool) -> int:
    """Returns how many posts it wrote. The file appears only once it is whole."""
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise UsageError(f"an export is a .csv, .jsonl or .parquet file, not {path.name}")
    if len(fields) > MOST_COLUMNS and suffix in (".csv", ".parquet"):
        raise MoodwatchError(f"the posts have over {MOST_COLUMNS:,} fields between them; export them as .jsonl")
    count, unfinished = 0, path.with_name(f".{path.name}.partial")

    def counted() -> Iterator[PostRow]:
        nonlocal count
        for count, row in enumerate(rows, 1):  # noqa: B007
            yield row

    try:
        if suffix == ".parquet":
            _write_parquet(counted(), unfinished, fields)
        else:
            # The byte-order mark tells Excel that it is UTF-8.
            encoding = "utf-8-sig" if suffix == ".csv" and not raw else "utf-8"
            with unfinished.open("w", encoding=encoding, newline="") as file:
                is_csv = suffix == ".csv"
                file.writelines(
                    wide_csv_lines(counted(), PostRow, list(fields), raw=raw) if is_csv else json_lines(counted())
                )
        unfinished.replace(path)
    except FileNotFoundError:
        raise MoodwatchError(f"there is no folder {path.parent}") from None
    finally:
        unfinished.unlink(missing_ok=True)
    return count


def _write_parquet(rows: Iterable[PostRow], path: Path, fields: Mapping[str, Kinds]) -> None:
    """A field whose values are of mixed types is a column of text."""
    import pyarrow as pa
    from pyarrow import parquet

    own = {"created_at": pa.timestamp("s", "UTC"), "score": pa.float64()}
    typed = {Kinds.WHOLE: pa.int64(), Kinds.BOOLEAN: pa.bool_()} | dict.fromkeys(
        (Kinds.DECIMAL, Kinds.DECIMAL | Kinds.WHOLE), pa.float64()
    )
    types = [own.get(name, pa.string()) for name in PostRow.__struct_fields__[:-1]]
    types += [typed.get(kinds, pa.string()) for kinds in fields.values()]
    schema = pa.schema(zip(column_names(PostRow, fields), types, strict=True))

    def array(values: tuple[Any, ...], kind: Any) -> Any:
        convert = {pa.string(): str, pa.float64(): float}.get(kind)
        if convert and not set(map(type, values)) <= {convert, NoneType}:
            return pa.array([value if value is None else convert(value) for value in values], kind)
        return pa.array(values, kind)

    with parquet.ParquetWriter(path, schema, compression="zstd") as writer:
        for piece in pieces(spread(rows, list(fields)), max(CELLS_A_GROUP // len(types), 1)):
            writer.write_batch(pa.record_batch(list(map(array, zip(*piece, strict=True), types)), schema=schema))
