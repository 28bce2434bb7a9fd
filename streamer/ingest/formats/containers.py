"""Records that hold other records: envelopes, lists of posts, and the tables that pandas saves as JSON."""

from collections.abc import Iterable, Iterator
from typing import Any

from streamer.ingest.formats.names import WRAPPERS, says, usual_names
from streamer.ingest.formats.paths import DEEPEST_LEAF, Record
from streamer.ingest.formats.records import Row

FEWEST_KEYED = 2  # records under their ids; one alone is just a nested object


class Items(list[Any]):
    """Records that are each read, or rejected, by themselves."""


def wrapped(record: Record) -> Record | Items | None:
    """What is under a wrapper's usual name. Where that is a list, so are the items of any others."""
    if (name := next((name for name in WRAPPERS if isinstance(record.get(name), dict | list)), None)) is None:
        return None
    if isinstance(inner := record[name], dict):
        return inner
    if "columns" in record and all(isinstance(row, list) for row in inner):  # pandas, split
        return Items(as_row(dict(zip(map(str, record["columns"]), row, strict=False))) for row in inner)
    if times := {name: record[name] for name in usual_names("created_at", record)}:  # for items that have none
        inner = [
            times | one if isinstance(one, dict) and not any(says(name, "time") for name in one) else one
            for one in inner
        ]
    return Items(inner + _objects_in(record[other] for other in WRAPPERS if other != name and other in record))


def table_in(record: Record) -> Items | None:
    """The rows of pandas' JSON by columns or by index, or records under their ids."""
    parts = list(record.values())
    if not parts or not all(isinstance(part, dict) and part for part in parts):
        return None
    if all(part.keys() == parts[0].keys() for part in parts) and all(key.isdecimal() for key in parts[0]):
        return Items(_row_at(index, record) for index in parts[0])
    is_alike = all(len(part.keys() & parts[0].keys()) > len(part) / 2 for part in parts)
    is_keyed = all(map(str.isdecimal, record)) or (len(parts) >= FEWEST_KEYED and all(map(_has_digit, record)))
    return Items(parts) if is_alike and is_keyed else None


def _row_at(index: str, columns: Record) -> Record:
    """An index of times is saved as epoch milliseconds."""
    row = {name: column[index] for name, column in columns.items()}
    return as_row({"index_time": index} | row if len(index) == len("1700000000000") else row)


def as_row(record: Record) -> Record:
    """A record of a typed table. With nothing nested, it is read as a row of a CSV file would be."""
    return record if any(isinstance(value, dict) for value in record.values()) else Row(record)


def listed(record: Record) -> Items | None:
    """The objects in its lists, whatever their names."""
    return Items(_objects_in(record.values())) or None


def _has_digit(key: str) -> bool:
    return any(map(str.isdecimal, key))


def _objects_in(values: Iterable[Any]) -> list[Record]:
    return [item for value in values if isinstance(value, list) for item in value if isinstance(item, dict)]


def records_within(value: Any, depth: int = DEEPEST_LEAF) -> Iterator[Record]:
    """The value and whatever it wraps, for a sample."""
    if isinstance(value, dict):
        yield value
        value = wrapped(value) if depth else None
        yield from records_within(value, depth - 1)
    elif isinstance(value, list):
        for item in value:
            yield from records_within(item, depth - 1) if depth > 0 else ()
