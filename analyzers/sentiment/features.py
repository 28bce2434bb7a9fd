"""The features that every learner shares: words (negated or not), word pairs, and perhaps letter n-grams.

A post has a feature or has not. Counting repeats would make long posts extreme, and is less accurate.
"""

from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import kernel, step
from analyzers.hashing import SEED, extend, find, pair
from analyzers.sentiment.entries import NO_SENSE
from analyzers.sentiment.lexicon import NEGATED, OWN_WORD
from analyzers.text.tokens import HASHTAG_WORD, Batch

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
        _look_up(self, table, np.full(size, -1, np.int32), found)
        return found._trimmed()

    def posts(self) -> Array:
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def _trimmed(self) -> "Features":
        return Features(self.values[: self.offsets[-1]], self.origins[: self.offsets[-1]], self.offsets)


def _empty(capacity: int, offsets: int) -> Features:
    return Features(np.empty(capacity, np.int64), np.empty(capacity, np.int32), np.zeros(offsets, np.int64))


def extract(batch: Batch, *, letters: bool = False) -> Features:
    grams = (LONGEST_GRAM - SHORTEST_GRAM + 1) * (len(batch.characters.folded) + len(batch.tokens))
    features = _empty(2 * len(batch.tokens) + letters * grams, len(batch.starts) + 1)
    _extract(batch, letters, features)
    return features._trimmed()


@step
def _add(features: Features, count: int, key: int, token: int) -> int:
    features.values[count], features.origins[count] = key, token
    return count + 1


@step
def _add_letter_grams(batch: Batch, number: int, features: Features, count: int) -> int:
    start, end = batch.tokens[number].start, batch.tokens[number].end
    for first in range(start - 1, end):
        key = SEED + 1
        for last in range(first, min(first + LONGEST_GRAM, end + 1)):
            key = extend(key, batch.characters.folded[last] if start <= last < end else EDGE)
            if last + 1 - first >= SHORTEST_GRAM:
                count = _add(features, count, key, number)
    return count


@kernel
def _extract(batch: Batch, letters: bool, features: Features) -> None:
    count = features.offsets[0]
    for post in range(len(batch.starts)):
        previous = NO_SENSE
        for number in range(batch.starts[post], batch.ends[post]):
            token = batch.tokens[number]
            if token.sense != NO_SENSE:
                count = _add(
                    features, count, extend(token.sense, NEGATED) if token.rules & NEGATED else token.sense, number
                )
                if previous != NO_SENSE and not token.opens_sentence:
                    count = _add(features, count, pair(previous, token.sense), number)
                if letters and token.kind <= HASHTAG_WORD and not token.rules & OWN_WORD:
                    count = _add_letter_grams(batch, number, features, count)
            previous = token.sense
        features.offsets[post + 1] = count


@kernel
def _look_up(features: Features, table: Array, last_seen: Array, found: Features) -> None:
    for i in range(len(features.values)):  # apart from the rest, so that cache misses overlap
        found.values[i] = find(table, features.values[i])
    count = found.offsets[0]
    for post in range(len(features.offsets) - 1):
        for i in range(features.offsets[post], features.offsets[post + 1]):
            row = found.values[i]
            if row >= 0 and last_seen[row] != post:
                last_seen[row] = post
                count = _add(found, count, row, features.origins[i])
        found.offsets[post + 1] = count


def describe(batch: Batch, features: Features, number: int) -> str:
    """A word or pair feature, from the place where it was found. A token's pair follows its word."""
    origin = features.origins[number]
    previous, word = batch.spellings(np.array([origin - 1, origin]))
    if number and features.origins[number - 1] == origin:
        return f"{previous} {word}"
    return f"not … {word}" if batch.tokens[origin]["rules"] & NEGATED else word
