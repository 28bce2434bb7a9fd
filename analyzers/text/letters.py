"""Letter trigram models of many languages, for posts whose words do not settle their language.

Dunning, "Statistical identification of language" (1994). A letter costs -log P(letter | the two before it).
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from analyzers import models
from analyzers.arrays import Array, unpacked
from analyzers.compiled import fixed_kernel, step
from analyzers.hashing import SEED, extend, find, table_of
from analyzers.text.characters import INVISIBLE, UNSPACED
from analyzers.text.tokens import WORD, Batch

COST_UNIT = 0.1  # nats
WORD_EDGE = ord(" ")  # stands before and after each word
CODE_POINT_BITS = 21
MOST_LETTERS = 200  # of a post are read; more would not change the answer


class LetterModel(NamedTuple):
    languages: list[str]
    table: Array
    costs: Array  # [n-gram, language], in COST_UNITs


@cache
def letter_model() -> LetterModel:
    arrays = models.load("letters")
    return LetterModel(unpacked(arrays["languages"]), table_of(arrays["keys"]), arrays["costs"])


def letter_costs(batch: Batch) -> tuple[Array, Array]:
    """The cost of each post's words as [post, language], in nats, and how many letters the model knew in each."""
    model = letter_model()
    sums, known = np.zeros((len(batch.starts), len(model.languages)), np.uint16), np.zeros(len(batch.starts), np.int32)
    _sum_costs(batch, model.table, model.costs, sums, known)
    return sums * np.float32(COST_UNIT), known


@step
def gram_key(letters: int, length: int) -> int:
    """The key of the last few of some letters, whose code points are packed side by side."""
    return extend(extend(SEED, length), letters & ((1 << CODE_POINT_BITS * length) - 1))


@step
def _add_letter(table: Array, costs: Array, letters: int, sums: Array) -> bool:
    """Adds the costs of the longest n-gram in the table that ends with the last letter, if there is one."""
    for length in range(3, 0, -1):
        row = find(table, gram_key(letters, length))
        if row >= 0:
            for language in range(len(sums)):
                sums[language] += costs[row, language]
            return True
    return False


@fixed_kernel
def _sum_costs(batch: Batch, table: Array, costs: Array, sums: Array, known: Array) -> None:
    tokens, text = batch.tokens, batch.characters
    for post in range(len(sums)):
        read = 0
        for number in range(batch.starts[post], batch.ends[post]):
            if tokens.kind[number] != WORD or read >= MOST_LETTERS:
                continue
            letters = WORD_EDGE
            for i in range(tokens.start[number], min(tokens.end[number], tokens.start[number] + MOST_LETTERS - read)):
                if text.folded[i] != INVISIBLE:
                    letters, read = letters << CODE_POINT_BITS | text.folded[i], read + 1
                    known[post] += _add_letter(table, costs, letters, sums[post])
            if text.classes[tokens.start[number]] != UNSPACED:  # there, a token is a letter and not a word
                _add_letter(table, costs, letters << CODE_POINT_BITS | WORD_EDGE, sums[post])
                read += 1
