"""The word model: every word that the shipped models know, and how common it is in English and elsewhere.

A token is looked up here once. All other models keep what they know of it in arrays by its row,
and since the commonest words come first, most of those reads stay in the processor's cache.
"""

from typing import NamedTuple

import numpy as np

from analyzers import models
from analyzers.arrays import Array
from analyzers.hashing import rows_in, table_of

LANGUAGES = (
    *("en", "ca", "cs", "da", "de", "es", "fi", "fr", "hr", "hu", "id", "is", "it"),
    *("lt", "lv", "nl", "no", "pl", "pt", "ro", "sk", "sl", "sv", "tl", "tr", "vi"),
)
EVIDENCE_UNIT = 0.25
BEGINNING_BITS = 22
SPARE_ROWS = 2  # arrays by row end with these, so that UNKNOWN and NO_SENSE index them too


class WordModel(NamedTuple):
    """The first rows stand for whole kinds of token, such as links: a kind's number is its row."""

    table: Array
    keys: Array
    costs: Array  # -log P(word) in English
    beginnings: Array  # a bit for the key of each start of an English word

    @classmethod
    def load(cls) -> "WordModel":
        arrays = models.load("words")
        keys, costs = np.append(arrays["keys"], [0] * SPARE_ROWS), np.append(arrays["costs"], [np.inf] * SPARE_ROWS)
        return cls(table_of(arrays["keys"]), keys, costs.astype("f4"), arrays["beginnings"])

    def by_row(self, keys: Array, values: Array | int, default: int, kind: str) -> Array:
        """An array that has the values at the rows of those keys that are known."""
        spread = np.full(len(self.keys), default, kind)
        spread[rows_in(self.table, keys)] = values
        spread[-SPARE_ROWS:] = default
        return spread
