"""The array type, and the few things done with arrays everywhere."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def offsets_of(lengths: Array) -> Array:
    """Where each of a row of pieces starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: Array, ends: Array) -> Array:
    """Every `range(start, end)`, one after another."""
    offsets = offsets_of(ends - starts)
    return np.asarray(np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], ends - starts))


def run_starts(values: Array) -> Array:
    """Marks the first of each run of equal values."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def distinct(values: Array) -> Array:
    """`np.unique`, whose hashing is many times slower than a sort when most values differ."""
    ordered = np.sort(values)
    return np.asarray(ordered[run_starts(ordered)])


def is_among(values: Array, ordered: Array) -> Array:
    """`np.isin` for a sorted second argument."""
    if not len(ordered):
        return np.zeros(len(values), bool)
    return np.asarray(ordered.take(ordered.searchsorted(values), mode="clip") == values)


def any_set(column: Sequence[Any]) -> bool:
    """`any`, but several times quicker for the usual column, which holds nothing but one empty value."""
    return bool(column) and (bool(column[0]) or (column.count(column[0]) < len(column) and any(column)))


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def packed(words: Iterable[str]) -> Array:
    """Words as one byte array, a line each, for a model file."""
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def unpacked(lines: Array) -> list[str]:
    return lines.tobytes().decode().split("\n") if len(lines) else []
