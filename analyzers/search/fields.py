"""A segment's fields, each as a dictionary-encoded column.

They are columns and not terms of the inverted index, since a range of numbers or a grouping needs each post's value.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import IntFlag
from itertools import count
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from analyzers.arrays import Array, any_set

SOURCE = ":source"  # the column of the posts' sources; no field of the user's has this key
_NUMBER = re.compile(r"\s*[-+]?(?:\d+(?:\.\d*|,\d\d?)?|\.\d+)(?:[eE][-+]?\d{1,3})?\s*")


class Kinds(IntFlag):
    """The types among a field's values."""

    TEXT = 1
    WHOLE = 2
    DECIMAL = 4
    BOOLEAN = 8


_KINDS = {str: Kinds.TEXT, int: Kinds.WHOLE, float: Kinds.DECIMAL, bool: Kinds.BOOLEAN}


class FieldColumn(NamedTuple):
    posts: Array  # those that have the field
    codes: Array  # for each of them, its value's place in the two arrays below
    keys: Array  # a hash of each distinct value, whatever its letter case
    numbers: Array  # each distinct value as a number, or NaN
    kinds: int

    def only(self, kept: Array) -> "FieldColumn":
        """For the posts that a mask keeps, numbered anew."""
        rows = kept[self.posts]
        values, codes = np.unique(self.codes[rows], return_inverse=True)
        posts = (kept.cumsum() - 1)[self.posts[rows]]
        return FieldColumn(
            posts.astype("<u2"), codes.astype("<u2"), self.keys[values], self.numbers[values], self.kinds
        )


def field_key(name: str) -> str:
    """A field's name as a query spells it: `Product Name` is `product_name`."""
    return re.sub(r"[^\w.]+", "_", name.casefold()).strip("_") or "_"


def number_in(value: object) -> float:
    """NaN if it is none. A comma before one or two digits is a decimal one."""
    if isinstance(value, str):
        return float(value.replace(",", ".")) if _NUMBER.fullmatch(value) else np.nan
    if isinstance(value, bool) or not isinstance(value, int | float) or abs(value) > 1e308:
        return np.nan
    return float(value)


def value_keys(values: Sequence[Any]) -> Array:
    from analyzers.text.characters import composed  # these load numba, which listing the fields can do without
    from analyzers.text.tokenizer import alphabet

    return alphabet().keys([composed(str(value).strip()) for value in values])


def column_of(posts: Sequence[int] | Array, values: Sequence[Any]) -> FieldColumn:
    places: dict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(places.__getitem__, values), "<u2", len(values))
    numbers = np.fromiter(map(number_in, places), "<f8", len(places))
    kinds = Kinds(sum(_KINDS[kind] for kind in set(map(type, values))))
    if kinds & Kinds.WHOLE and (np.abs(numbers) >= 2**63).any():  # too large for any column of integers
        kinds |= Kinds.TEXT
    return FieldColumn(np.array(posts, "<u2"), codes, value_keys(list(places)), numbers, int(kinds))


def columns_of(records: Sequence[Mapping[str, Any] | None]) -> dict[str, FieldColumn]:
    """Records with the same names are transposed together, which is far quicker than value by value."""
    shapes: dict[tuple[str, ...], list[int]] = defaultdict(list)
    if not any_set(records):
        return {}
    first = records[0] or {}
    if all(records) and set(map(len, records)) == {len(first)}:  # type: ignore[arg-type]
        with suppress(KeyError):  # they usually all have the same names
            return {name: column_of(np.arange(len(records)), list(map(itemgetter(name), records))) for name in first}  # type: ignore[arg-type]
    for post, record in enumerate(records):
        if record:
            shapes[tuple(record)].append(post)
    found: dict[str, tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))
    for names, posts in shapes.items():
        transposed = zip(*[(records[post] or {}).values() for post in posts], strict=True)
        for name, values in zip(names, transposed, strict=True):
            found[name][0].extend(posts)
            found[name][1].extend(values)
    return {name: column_of(posts, values) for name, (posts, values) in found.items()}


def keys_by_post(columns: Sequence[FieldColumn], size: int) -> Array:
    """The hash of each post's value, or zero where it has none."""
    keys = np.zeros(size, np.int64)
    for column in columns:
        keys[column.posts] = column.keys[column.codes]
    return keys
