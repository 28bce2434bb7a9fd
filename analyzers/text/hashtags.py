"""Splits a hashtag into its most probable words under a unigram model.

Norvig, "Natural Language Corpus Data", in Beautiful Data (2009), with capitals as hints.
"""

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import item_at, step
from analyzers.hashing import find
from analyzers.text.characters import DIGIT, LOWER, PUNCTUATION, UPPER, Characters, finished, with_letter
from analyzers.text.words import BEGINNING_BITS, WordModel

LONGEST_HASHTAG = 80  # a longer one stays whole
# Costs, in the word model's units.
UNKNOWN_WORD, UNKNOWN_LETTER, NUMBER, ONE_MORE_WORD, IGNORED_CAPITAL = 13.0, 1.7, 8.0, 1.0, 6.0
COMMON_WORD = 14.0


def scratch() -> tuple[Array, Array]:
    """For each place in a hashtag: the cost of the best split of the rest, and where its first word ends."""
    return np.empty(LONGEST_HASHTAG + 1, np.float32), np.empty(LONGEST_HASHTAG + 1, np.int64)


@step
def _is_hump(text: Characters, i: int) -> bool:
    return bool((text.classes[i] == UPPER) & (text.classes[i - 1] == LOWER))


@step
def _best_word(
    text: Characters, words: WordModel, start: int, first: int, length: int, costs: Array
) -> tuple[float, int]:
    """The cheapest split from `first` on that opens with a known word, and where that word ends."""
    letters, penalty, best, cut = 0, 0.0, np.inf, length
    for last in range(first, length):
        letters = with_letter(letters, text.folded[start + last])
        key = finished(letters)
        bit = (key >> 32) & ((1 << BEGINNING_BITS) - 1)
        if not words.beginnings[bit >> 3] >> (bit & 7) & 1:
            break
        cost = item_at(words.costs, find(words.table, key)) + penalty + costs[last + 1]
        cut, best = last + 1 if cost < best else cut, min(cost, best)
        penalty += IGNORED_CAPITAL * _is_hump(text, start + last + 1)
    return best, cut


@step
def _splits_at_capitals(text: Characters, words: WordModel, start: int, end: int, cuts: Array) -> bool:
    """If that gives nothing but common words, there is no need to search."""
    first, letters = start, 0
    for i in range(start, end):
        letters = with_letter(letters, text.folded[i])
        if i + 1 == end or _is_hump(text, i + 1):
            if item_at(words.costs, find(words.table, finished(letters))) >= COMMON_WORD:
                return False
            cuts[first - start], first, letters = i + 1 - start, i + 1, 0
    return True


@step
def split_hashtag(text: Characters, words: WordModel, start: int, end: int, costs: Array, cuts: Array) -> None:
    """Fills `cuts`, so that the word at offset `i` from `start` ends at offset `cuts[i]`."""
    if _splits_at_capitals(text, words, start, end, cuts):
        return
    length = end - start
    costs[length], unknown, unknown_cut, following = 0.0, np.inf, length, PUNCTUATION
    for first in range(length - 1, -1, -1):
        # An unknown word or a number either ends after this character or joins the one that starts there.
        sort = min(text.classes[start + first], LOWER)
        joined = (
            unknown + IGNORED_CAPITAL * _is_hump(text, start + first + 1)
            if sort == following or sort < DIGIT
            else np.inf
        )
        if costs[first + 1] < joined or sort == PUNCTUATION:
            joined, unknown_cut = costs[first + 1], first + 1
        unknown, following = joined + UNKNOWN_LETTER * (sort != DIGIT), sort
        if sort == PUNCTUATION:  # an underscore
            costs[first], cuts[first], unknown = costs[first + 1], first + 1, np.inf
            continue
        known, cut = _best_word(text, words, start, first, length, costs)
        guessed = unknown + (NUMBER if sort == DIGIT else UNKNOWN_WORD)
        costs[first], cuts[first] = min(known, guessed) + ONE_MORE_WORD, cut if known < guessed else unknown_cut
