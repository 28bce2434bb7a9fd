"""Splits a hashtag into its most probable words under a unigram model.

Norvig, "Natural Language Corpus Data", in Beautiful Data (2009), with capitals as hints.
"""

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import step
from analyzers.hashing import SEED, extend, find
from analyzers.text.characters import DIGIT, LOWER, PUNCTUATION, UPPER, Characters
from analyzers.text.words import WordModel

LONGEST_HASHTAG = 80  # a longer one stays whole
LONGEST_WORD = 18
# Costs, in the word model's units.
UNKNOWN_WORD, UNKNOWN_LETTER, NUMBER, ONE_MORE_WORD, IGNORED_CAPITAL = 13.0, 1.7, 8.0, 1.0, 6.0


def scratch() -> tuple[Array, Array]:
    """For each place in a hashtag: the cost of the best split of the rest, and where its first word ends."""
    return np.empty(LONGEST_HASHTAG + 1, np.float32), np.empty(LONGEST_HASHTAG + 1, np.int64)


@step
def split_hashtag(text: Characters, words: WordModel, start: int, end: int, costs: Array, cuts: Array) -> None:
    """Fills `cuts`, so that the word at offset `i` from `start` ends at offset `cuts[i]`."""
    length = end - start
    costs[length] = 0.0
    for first in range(length - 1, -1, -1):
        opening = text.classes[start + first]
        costs[first], cuts[first] = np.inf, first + 1
        if opening == PUNCTUATION:  # an underscore
            costs[first] = costs[first + 1]
            continue
        key, penalty = SEED, ONE_MORE_WORD
        for last in range(first, min(length, first + LONGEST_WORD)):
            here = text.classes[start + last]
            if here == PUNCTUATION or (here == DIGIT) != (opening == DIGIT):
                break
            if last > first and here == UPPER and text.classes[start + last - 1] == LOWER:
                penalty += IGNORED_CAPITAL
            key = extend(key, text.folded[start + last])
            row = find(words.table, key)
            cost = NUMBER if opening == DIGIT else UNKNOWN_WORD + UNKNOWN_LETTER * (last + 1 - first)
            if row >= 0:
                cost = min(cost, words.costs[row])
            if cost + penalty + costs[last + 1] < costs[first]:
                costs[first], cuts[first] = cost + penalty + costs[last + 1], last + 1
