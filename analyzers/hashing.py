"""64-bit keys, and tables that kernels can look them up in."""

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import kernel, step

SEED = 0x2545F4914F6CDD1D
_MULTIPLIER = 0x5851F42D4C957F2D
_ROW_MASK = (1 << 24) - 1


@step
def extend(key: int, value: int) -> int:
    """The key of a sequence that is one value longer. Stores hold these keys, so this must never change."""
    mixed = (key ^ value) * _MULTIPLIER
    return mixed ^ ((mixed >> 32) & 0xFFFFFFFF)


@step
def pair(first: int, second: int) -> int:
    """The key of two keys in order."""
    return extend(extend(SEED, first), second)


@step
def slot_of(table: Array, key: int) -> int:
    """Where a key is or would go. A slot holds a key's upper 40 bits over its row number plus one."""
    slot = key & (len(table) - 1)
    while table[slot] and (table[slot] ^ key) & ~_ROW_MASK:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@step
def find(table: Array, key: int) -> int:
    """The key's row, or -1."""
    row: int = (table[slot_of(table, key)] & _ROW_MASK) - 1
    return row


@step
def put(table: Array, key: int, row: int) -> None:
    table[slot_of(table, key)] = (key & ~_ROW_MASK) | (row + 1)


@kernel
def _put_all(table: Array, keys: Array) -> None:
    for row in range(len(keys)):
        put(table, keys[row], row)


def empty_table(capacity: int) -> Array:
    return np.zeros(2 << capacity.bit_length(), np.int64)


def table_of(keys: Array) -> Array:
    """A table that gives each key's position in `keys`; the last one, if it repeats."""
    table = empty_table(len(keys))
    _put_all(table, np.array(keys, np.int64))
    return table


@kernel
def _find_all(table: Array, keys: Array, rows: Array) -> None:
    for i in range(len(keys)):
        rows[i] = find(table, keys[i])


def rows_in(table: Array, keys: Array) -> Array:
    rows = np.empty(len(keys), np.int64)
    _find_all(table, np.ascontiguousarray(keys), rows)
    return rows
