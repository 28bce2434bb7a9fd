"""Values within nested records, by dotted paths."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

Record = dict[str, Any]
DEEPEST_LEAF = 6


def value_at(record: Any, path: str) -> Any:
    """None if there is none. A name may have dots of its own."""
    if isinstance(record, dict) and path in record:
        return record[path]
    for name in path.split("."):
        if isinstance(record, list) and name.isdecimal():
            record = record[int(name)] if int(name) < len(record) else None
        else:
            record = record.get(name) if isinstance(record, dict) else None
    return record


def getter(path: str, names: Sequence[str]) -> Callable[[Record], Any]:
    """A quicker `value_at`, for records that have these names."""
    return itemgetter(path) if path in names else partial(value_at, path=path)


def leaves(record: Record, depth: int = DEEPEST_LEAF) -> Iterator[str]:
    for name, value in record.items():
        if isinstance(value, dict) and depth:
            yield from (f"{name}.{path}" for path in leaves(value, depth - 1))
        else:
            yield name


def without(record: Any, steps: list[str]) -> Any:
    """A copy that lacks the value at a path."""
    if not isinstance(record, dict) or steps[0] not in record:
        return record
    return record | {steps[0]: without(record[steps[0]], steps[1:]) if steps[1:] else None}
