"""The features that every learner shares: words (negated or not), word pairs, and perhaps letter n-grams.

A post has a feature or has not. Counting repeats would make long posts extreme, and is less accurate.
"""

from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import kernel, step
from analyzers.hashing import SEED, extend, find, pair
from analyzers.sentiment.lexicon import NEGATED, OWN_WORD
from analyzers.text.tokenizer import word_model
from analyzers.text.tokens import HASHTAG_WORD, NO_SENSE, UNKNOWN, Batch

WORDS, PAIRS, LETTERS = range(3)  # grains: each has the features of those before it too
NEGATION = 0x1B03738712FAD5C9
SHORTEST_GRAM, LONGEST_GRAM = 2, 5
EDGE = ord("_")  # stands at both ends of a word


class Features(NamedTuple):
    """A sparse matrix with a row a post."""

    values: Array  # keys, or rows of a vocabulary once `known`
    origins: Array  # the token that each came from
    offsets: Array

    def known(self, table: Array, size: int) -> "Features":
        """The features that a vocabulary has, each once a post."""
        found = _empty(len(self.values), len(self.offsets))
        _look_up(self, table, np.full(size + 1, -1, np.int32), found)
        return found._trimmed()

    def posts(self) -> Array:
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def _trimmed(self) -> "Features":
        return Features(self.values[: self.offsets[-1]], self.origins[: self.offsets[-1]], self.offsets)


def _empty(capacity: int, offsets: int) -> Features:
    return Features(np.empty(capacity, np.int64), np.empty(capacity, np.int32), np.zeros(offsets, np.int64))


def extract(batch: Batch, grain: int = PAIRS) -> Features:
    grams = (LONGEST_GRAM - SHORTEST_GRAM + 1) * (len(batch.characters.folded) + batch.size)
    features = _empty(2 * batch.size + 1 + (grain == LETTERS) * grams, len(batch.starts) + 1)
    _extract(batch, word_model().keys, grain, features)
    return features._trimmed()


@step
def _add(features: Features, count: int, key: int, token: int, wanted: bool) -> int:
    """It is written either way, and kept only if wanted, which spares a branch."""
    features.values[count], features.origins[count] = key, token
    return count + wanted


@step
def _add_letter_grams(batch: Batch, number: int, features: Features, count: int) -> int:
    start, end = batch.tokens.start[number], batch.tokens.end[number]
    for first in range(start - 1, end):
        key = SEED + 1
        for last in range(first, min(first + LONGEST_GRAM, end + 1)):
            key = extend(key, batch.characters.folded[last] if start <= last < end else EDGE)
            count = _add(features, count, key, number, last + 1 - first >= SHORTEST_GRAM)
    return count


@kernel
def _extract(batch: Batch, word_keys: Array, grain: int, features: Features) -> None:
    tokens, notes, count = batch.tokens, batch.notes, features.offsets[0]
    for post in range(len(batch.starts)):
        previous, had_sense = 0, False
        for i in range(batch.starts[post], batch.ends[post]):
            key, has_sense = (
                word_keys[notes.sense[i]] + tokens.key[i] * (notes.sense[i] == UNKNOWN),
                notes.sense[i] != NO_SENSE,
            )
            count = _add(features, count, key ^ NEGATION * (notes.rules[i] & NEGATED), i, has_sense)
            if grain >= PAIRS:
                count = _add(features, count, pair(previous, key), i, has_sense & had_sense & ~tokens.opens_sentence[i])
            if grain == LETTERS and has_sense and tokens.kind[i] <= HASHTAG_WORD and not notes.rules[i] & OWN_WORD:
                count = _add_letter_grams(batch, i, features, count)
            previous, had_sense = key, has_sense
        features.offsets[post + 1] = count


@kernel
def _look_up(features: Features, table: Array, last_seen: Array, found: Features) -> None:
    for i in range(len(features.values)):  # apart from the rest, so that cache misses overlap
        found.values[i] = find(table, features.values[i])
    count = found.offsets[0]
    for post in range(len(features.offsets) - 1):
        for i in range(features.offsets[post], features.offsets[post + 1]):
            row = found.values[i]
            count = _add(found, count, row, features.origins[i], (row >= 0) & (last_seen[row] != post))
            last_seen[row] = post
        found.offsets[post + 1] = count


def describe(batch: Batch, features: Features, number: int) -> str:
    """A word or pair feature, from the place where it was found. A token's pair follows its word."""
    origin = features.origins[number]
    previous, word = batch.spellings(np.array([origin - 1, origin]))
    if number and features.origins[number - 1] == origin:
        return f"{previous} {word}"
    return f"not … {word}" if batch.notes.rules[origin] & NEGATED else word
