"""The features that every learner shares: words (negated or not), word pairs, and perhaps letter n-grams.

A post has a feature or has not. Counting repeats would make long posts extreme, and is less accurate.
"""

from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import fixed_kernel, item_at, step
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

    values: Array  # keys, or rows of a vocabulary
    origins: Array  # the token that each came from
    offsets: Array

    def posts(self) -> Array:
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


def _room_for(batch: Batch, grain: int) -> Features:
    grams = (LONGEST_GRAM - SHORTEST_GRAM + 1) * (len(batch.characters.folded) + batch.size) if grain == LETTERS else 0
    capacity = 2 * batch.size + 1 + grams
    return Features(
        np.empty(capacity, np.int64), np.empty(capacity, np.int32), np.zeros(len(batch.starts) + 1, np.int64)
    )


def extract(batch: Batch, grain: int = PAIRS) -> Features:
    """Every feature's key, with repeats."""
    features = _room_for(batch, grain)
    count = _extract(batch, word_model().keys, grain, features)
    return Features(features.values[:count], features.origins[:count], features.offsets)


def extract_known(batch: Batch, grain: int, table: Array) -> Features:
    """The rows of the features that a table has, each once a post."""
    features = _room_for(batch, grain)
    _extract(batch, word_model().keys, grain, features)
    count = _keep_known(features, table, np.zeros(len(table) // 16 + 1, np.uint8))
    return Features(features.values[:count], features.origins[:count], features.offsets)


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


@fixed_kernel
def _extract(batch: Batch, word_keys: Array, grain: int, features: Features) -> int:
    tokens, annotations, count = batch.tokens, batch.annotations, features.offsets[0]
    for post in range(len(batch.starts)):
        previous, had_sense = 0, False
        for i in range(batch.starts[post], batch.ends[post]):
            key = item_at(word_keys, annotations.sense[i]) + tokens.key[i] * (annotations.sense[i] == UNKNOWN)
            has_sense = annotations.sense[i] != NO_SENSE
            count = _add(features, count, key ^ NEGATION * (annotations.rules[i] & NEGATED), i, has_sense)
            if grain >= PAIRS:
                count = _add(features, count, pair(previous, key), i, has_sense & had_sense & ~tokens.opens_sentence[i])
            if (
                grain == LETTERS
                and has_sense
                and tokens.kind[i] <= HASHTAG_WORD
                and not annotations.rules[i] & OWN_WORD
            ):
                count = _add_letter_grams(batch, i, features, count)
            previous, had_sense = key, has_sense
        features.offsets[post + 1] = count
    return int(count)


@fixed_kernel
def _keep_known(features: Features, table: Array, seen: Array) -> int:
    """In place. `seen` has a bit for each row, and its lowest stands for an unknown feature."""
    for i in range(features.offsets[-1]):  # apart from the rest, so that cache misses overlap
        features.values[i] = find(table, features.values[i])
    count = end = features.offsets[0]
    for post in range(len(features.offsets) - 1):
        first, start, end, seen[0] = count, end, features.offsets[post + 1], 1
        for i in range(start, end):
            byte, bit = (features.values[i] + 1) >> 3, 1 << ((features.values[i] + 1) & 7)
            count = _add(features, count, features.values[i], features.origins[i], not seen[byte] & bit)
            seen[byte] |= bit
        for i in range(first, count):
            seen[(features.values[i] + 1) >> 3] = 0
        features.offsets[post + 1] = count
    return int(count)


def describe(batch: Batch, features: Features, number: int) -> str:
    """A word or pair feature, from the place where it was found. A token's pair follows its word."""
    origin = features.origins[number]
    previous, word = batch.spellings(np.array([origin - 1, origin]))
    if number and features.origins[number - 1] == origin:
        return f"{previous} {word}"
    return f"not … {word}" if batch.annotations.rules[origin] & NEGATED else word
