"""The segments' columns of fields, which queries match against. The values themselves are in the posts' rows."""

from collections.abc import Mapping

import numpy as np
import zstandard

from analyzers.search.fields import SOURCE, FieldColumn, Kinds, field_key
from streamer.store.database import Database

_TYPES = ("<u2", "<u2", "<i8", "<f8")


def save(db: Database, segment: int, columns: Mapping[str, FieldColumn]) -> None:
    rows = [
        (
            *(segment, SOURCE if name == SOURCE else field_key(name), name, place, column.kinds),
            *(zstandard.compress(array.tobytes(), 1) for array in column[:4]),
        )
        for place, (name, column) in enumerate(columns.items())
        if len(column.posts)
    ]
    db.insert("field_columns", "segment, key, name, place, kinds, posts, codes, keys, numbers", rows)


def columns(db: Database, segment: int, key: str) -> list[FieldColumn]:
    sql = "SELECT kinds, posts, codes, keys, numbers FROM field_columns WHERE key = ? AND segment = ?"
    return [
        FieldColumn._make((*map(np.frombuffer, map(zstandard.decompress, blobs), _TYPES), kinds))
        for kinds, *blobs in db.rows(sql, key, segment)
    ]


def is_known(db: Database, key: str) -> bool:
    return key == SOURCE or bool(db.value("SELECT 1 FROM field_columns WHERE key = ? LIMIT 1", key))


def catalog(db: Database) -> dict[str, Kinds]:
    """The names of the stored posts' fields, in the order of their records, with the types of their values."""
    sql = "SELECT name, kinds FROM field_columns WHERE key <> ? GROUP BY name, kinds ORDER BY min(place), name"
    found: dict[str, Kinds] = {}
    for name, kinds in db.rows(sql, SOURCE):
        found[name] = found.get(name, Kinds(0)) | kinds
    return found
