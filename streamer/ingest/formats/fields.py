"""A post's fields: the rest of its record, as scalars under dotted names."""

import logging
import re
from fnmatch import fnmatchcase
from functools import lru_cache
from math import inf, isfinite
from typing import Any

from msgspec import Struct, defstruct, to_builtins

from analyzers.search.fields import field_key
from streamer.ingest.formats.errors import BadRecordError
from streamer.ingest.formats.payloads import storable
from streamer.ingest.formats.records import ReadOptions
from streamer.model.events import Scalar
from streamer.model.limits import LONGEST_FIELD_NAME, MOST_FIELDS

_NUMBER = re.compile(r"(?:0|-?[1-9][0-9]{0,14})|-?[0-9]{1,15}\.[0-9]{1,17}")

log = logging.getLogger(__name__)


def typed(cell: Any) -> Any:
    """A cell that is a number becomes one, if it would be written back the same. A code such as 007 stays text."""
    if type(cell) is not str or not _NUMBER.fullmatch(cell):
        return cell
    if "." not in cell:
        return int(cell)
    return number if str(number := float(cell)) == cell else cell


def _flatten(record: dict[str, Any], prefix: str, flat: dict[str, Scalar]) -> dict[str, Scalar]:
    """Lists and empty values are left out."""
    if len(prefix) > LONGEST_FIELD_NAME:
        raise _long_name(prefix)
    for name, value in record.items():
        kind = type(value)
        if kind is str:
            if value and not value.isspace():
                flat[prefix + name] = value if value.isprintable() else storable(value)
        elif kind is int or kind is bool or (kind is float and isfinite(value)):
            flat[prefix + name] = value
        elif kind is dict:  # our own exports nest the fields, under a name that is not theirs
            _flatten(value, "" if name == "fields" and not prefix else f"{prefix}{name}.", flat)
    return flat


def _is_plain(column: list[Any]) -> bool:
    if (kinds := set(map(type, column))) == {str}:
        return all(map(str.strip, column)) and "".join(column).isprintable()
    return kinds <= {int, bool} or (kinds <= {int, float} and all(abs(value) < inf for value in column))


@lru_cache(maxsize=100)
def _record_type(names: tuple[str, ...]) -> type[Struct]:
    """msgspec makes dicts out of these twice as quickly as `dict` does out of pairs."""
    renaming = {f"field_{place}": name for place, name in enumerate(names)}
    return defstruct("Fields", list(renaming), rename=renaming, gc=False)


def _long_name(name: str) -> BadRecordError:
    return BadRecordError(f"the name of the field {name:.40}… is longer than {LONGEST_FIELD_NAME} characters")


class FieldChooser:
    def __init__(self, options: ReadOptions) -> None:
        self._keep, self._drop = (
            {pattern: "*".join(field_key(f"a{part}a")[1:-1] for part in pattern.split("*")) for pattern in patterns}
            for patterns in (options.keep_fields, options.drop_fields)
        )
        self._renaming = lru_cache(maxsize=1000)(self._kept_names)
        self._has_checked = False

    def __call__(self, record: dict[str, Any]) -> dict[str, Scalar]:
        flat = _flatten(record, "", {})
        renaming = self._renaming(tuple(flat))
        return flat if renaming is None else {new: flat[old] for old, new in renaming.items()}

    def of_columns(self, columns: dict[str, list[Any]], *, is_table: bool) -> list[dict[str, Scalar] | None]:
        """For records with the same names. Columns of plain values need no look at each record."""
        if is_table:
            typed_once = lru_cache(maxsize=None, typed=True)(typed)  # or True would be taken for 1.0
            columns = {name: list(map(typed_once, column)) for name, column in columns.items()}
        names = tuple(columns)
        if all(map(_is_plain, columns.values())) and self._renaming(names) is None:
            return to_builtins(list(map(_record_type(names), *columns.values())))  # type: ignore[no-any-return]
        return [self(dict(zip(names, values, strict=True))) for values in zip(*columns.values(), strict=True)]

    def _kept_names(self, names: tuple[str, ...]) -> dict[str, str] | None:
        """Each with its storable spelling; None if all stay as they are."""
        self._warn_of_misspelling(names)
        kept = {
            name: storable(name)
            for name in names
            if (not self._keep or any(_matches(name, key) for key in self._keep.values()))
            and not any(_matches(name, key) for key in self._drop.values())
        }
        if len(kept) > MOST_FIELDS:
            raise BadRecordError(f"the record has over {MOST_FIELDS:,} fields; choose some with --keep-field")
        if len(longest := max(kept, key=len, default="")) > LONGEST_FIELD_NAME:
            raise _long_name(longest)
        return None if tuple(kept.values()) == names else kept

    def _warn_of_misspelling(self, names: tuple[str, ...]) -> None:
        for pattern, key in () if self._has_checked else (self._keep | self._drop).items():
            if not any(_matches(name, key) for name in names):
                log.warning("the first record has no field %s, among %.200s", pattern, ", ".join(names))
        self._has_checked = True


def _matches(name: str, pattern: str) -> bool:
    """A name also stands for the fields nested under it."""
    return fnmatchcase(key := field_key(name), pattern) or fnmatchcase(key, f"{pattern}.*")
