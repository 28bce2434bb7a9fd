"""Texts as one array of code points, with each character's class and case-folded form."""

import unicodedata
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from analyzers import models
from analyzers.arrays import Array
from analyzers.compiled import fixed_kernel, kernel, prefetch, step
from analyzers.hashing import SEED, extend

# Classes of character. Those from MARK up can be part of a word.
SPACE, PUNCTUATION, PICTURE, FLAG_HALF, UNSPACED, JOINER, MARK, DIGIT, LOWER, UPPER = range(10)
NEWLINE = ord("\n")
_BASE = 0x2127599BF4325C37
INVISIBLE = 0  # what a character folds to when it makes no difference to a word, as a skin tone does not


class Alphabet(NamedTuple):
    """By code point. It ships as a model, so that a newer Python's Unicode cannot change stored keys."""

    classes: Array
    folded: Array

    @classmethod
    def load(cls) -> "Alphabet":
        arrays = models.load("alphabet")
        shifts = arrays["shifts"]
        return cls(arrays["classes"], np.arange(len(shifts), dtype=np.int32) + shifts)

    def read(self, texts: Sequence[str]) -> "Characters":
        points = np.array(["\n".join([*texts, "\n\n"])]).view(np.uint32)
        offsets = np.fromiter(chain([0], map(len, texts)), np.int64, len(texts) + 1)
        characters = Characters(np.empty(len(points), np.uint8), np.empty(len(points), np.int32), offsets)
        _classify(self, points, characters)
        return characters

    def keys(self, texts: Sequence[str]) -> Array:
        """The key of each whole text, whatever its letter case."""
        return self.read(texts).keys()


class Characters(NamedTuple):
    """A line break follows each text and three follow the last, so that kernels can look ahead freely."""

    classes: Array
    folded: Array
    offsets: Array

    def keys(self) -> Array:
        keys = np.empty(len(self.offsets) - 1, np.int64)
        _key_texts(self, keys)
        return keys

    def spelled(self, starts: Array, ends: Array) -> str:
        """Some stretches of text, case folded, a line each."""
        letters = np.empty(int((ends - starts).sum()) + len(starts), np.int32)
        length = _spell(self.folded, np.array(starts, np.int64), np.array(ends, np.int64), letters)
        return str(letters[:length].data, "utf-32-le")


@fixed_kernel
def _classify(alphabet: Alphabet, points: Array, characters: Characters) -> None:
    for text in range(1, len(characters.offsets)):  # they come as the lengths of the texts before them
        characters.offsets[text] += characters.offsets[text - 1] + 1
    for i in range(len(points)):
        point = points[i]
        if point < len(alphabet.classes):
            characters.classes[i], characters.folded[i] = alphabet.classes[point], alphabet.folded[point]
        elif point >> 16 == 0xE:  # tags and variation selectors
            characters.classes[i], characters.folded[i] = MARK, INVISIBLE
        else:  # rare ideographs
            characters.classes[i], characters.folded[i] = UNSPACED, point


@step
def copy_visible(folded: Array, start: int, end: int, letters: Array, length: int) -> int:
    """Adds a stretch of text to some letters, and returns their new length."""
    for i in range(start, end):
        letters[length] = folded[i]
        length += folded[i] != INVISIBLE
    return length


@kernel
def _spell(folded: Array, starts: Array, ends: Array, letters: Array) -> int:
    length = 0
    for stretch in range(len(starts)):
        prefetch(folded, starts[min(stretch + 16, len(starts) - 1)])
        length = copy_visible(folded, starts[stretch], ends[stretch], letters, length) + 1
        letters[length - 1] = NEWLINE
    return length


@step
def with_letter(letters: int, letter: int) -> int:
    """A word's letters so far, as one number. `finished` makes a key of it."""
    return letters * _BASE + letter


@step
def finished(letters: int) -> int:
    return extend(SEED, letters)


@step
def key_of(folded: Array, start: int, end: int) -> int:
    letters = 0
    for i in range(start, end):
        letters = with_letter(letters, folded[i]) if folded[i] != INVISIBLE else letters
    return finished(letters)


@kernel
def _key_texts(characters: Characters, keys: Array) -> None:
    for text in range(len(keys)):
        keys[text] = key_of(characters.folded, characters.offsets[text], characters.offsets[text + 1] - 1)


# An accent may be typed as part of its letter or after it. Posts and queries are both made the first kind.
composed = partial(unicodedata.normalize, "NFC")
