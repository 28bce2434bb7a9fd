"""An n-gram language model of a feed, up to trigrams.

Unigrams are Laplace-smoothed. Bigrams and trigrams take Good-Turing discounts and back off, as in
Katz, "Estimation of probabilities from sparse data" (1987).
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from analyzers import models
from analyzers.arrays import Array, is_among
from analyzers.text.tokens import HASHTAG_WORD, Batch

ORDER = 3
TRUSTED_COUNT = 5  # above it, a count needs no discount
WORD_BITS = 21  # an n-gram is its words' numbers side by side


@cache
def stop_words() -> frozenset[str]:
    return frozenset(word for words in models.word_lists("stop_words").values() for word in words)


def is_telling(term: str) -> bool:
    """Whether a word or phrase can name a topic: it neither starts nor ends with a stop word, sign or number."""
    words = term.split(" ")
    return all(word not in stop_words() and (word[:1].isalpha() and len(word) > 1) for word in (words[0], words[-1]))


class Grams(NamedTuple):
    """A batch's runs of words, which stop at punctuation and at the end of a sentence."""

    words: list[str]
    codes: list[Array]  # by length: every n-gram
    posts: list[Array]  # the post that each is in
    places: list[Array]  # its last token

    @classmethod
    def of(cls, batch: Batch) -> "Grams":
        tokens = batch.tokens
        places = np.flatnonzero(tokens.kind <= HASHTAG_WORD)
        keys, numbers = np.unique(tokens.key[places], return_inverse=True)
        examples = np.empty(len(keys), np.int64)
        examples[numbers] = places
        owners = np.repeat(np.arange(len(batch.starts)), batch.ends - batch.starts)[places]
        follows = (np.diff(places, prepend=-2) == 1) & ~tokens.opens_sentence[places]
        codes, whole = [numbers], [np.ones(len(places), bool)]
        for _ in range(1, ORDER):
            codes.append(np.roll(codes[-1], 1) << WORD_BITS | numbers)
            whole.append(np.roll(whole[-1], 1) & follows)
        kept = [code[is_whole] for code, is_whole in zip(codes, whole, strict=True)]
        return cls(
            batch.spellings(examples), kept, *([column[is_whole] for is_whole in whole] for column in (owners, places))
        )

    def spelled(self, code: int, length: int) -> str:
        return " ".join(
            self.words[code >> WORD_BITS * place & (1 << WORD_BITS) - 1] for place in reversed(range(length))
        )


def good_turing(counts: Array) -> Array:
    """Katz's discounted counts. Where the counts of counts are too odd for that, a half is taken off."""
    seen = np.bincount(counts.clip(max=TRUSTED_COUNT + 2), minlength=TRUSTED_COUNT + 2)[: TRUSTED_COUNT + 2].astype(
        float
    )
    low = np.arange(1, TRUSTED_COUNT + 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        kept = (TRUSTED_COUNT + 1) * seen[-1] / seen[1]
        discounted = ((low + 1) * seen[2:] / seen[1:-1] - low * kept) / (1 - kept)
    discounted = np.where((discounted > 0) & (discounted < low), discounted, low - 0.5)
    return np.where(counts > TRUSTED_COUNT, counts, discounted[counts.clip(1, TRUSTED_COUNT) - 1])


class NgramModel:
    def __init__(self, grams: Grams) -> None:
        self.grams = grams
        self.codes, self.counts = zip(*(np.unique(codes, return_counts=True) for codes in grams.codes), strict=True)
        self._discounted = [good_turing(counts) for counts in self.counts]

    def unigrams(self) -> Array:
        return np.asarray((self.counts[0] + 1) / (self.counts[0].sum() + len(self.counts[0])))

    def count(self, codes: Array, length: int) -> Array:
        known = self.codes[length - 1]
        return np.where(is_among(codes, known), self.counts[length - 1].take(known.searchsorted(codes), mode="clip"), 0)

    def seen_probabilities(self, length: int) -> Array:
        """P(last word | the others) for each n-gram that occurred."""
        return np.asarray(self._discounted[length - 1] / self.count(self.codes[length - 1] >> WORD_BITS, length - 1))

    def next_words(self, context: list[str]) -> Array:
        """The probability of each word coming next."""
        context = context[1 - ORDER :]
        if not context:
            return self.unigrams()
        shorter = self.next_words(context[1:])
        if not set(context) <= set(self.grams.words):
            return shorter
        code = sum(self.grams.words.index(word) << WORD_BITS * place for place, word in enumerate(reversed(context)))
        rows = slice(*self.codes[len(context)].searchsorted([code << WORD_BITS, (code + 1) << WORD_BITS]))
        followers = self.codes[len(context)][rows] - (code << WORD_BITS)
        seen = self._discounted[len(context)][rows] / (self.counts[len(context)][rows].sum() + 0.5)
        probabilities = shorter * (1 - seen.sum()) / max(1 - shorter[followers].sum(), 1e-12)
        probabilities[followers] = seen
        return np.asarray(probabilities / probabilities.sum())
