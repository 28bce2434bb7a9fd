"""What sets one group of posts apart from another: the words behind a shift, and posts that show it.

Word shifts are after Dodds et al., "Temporal patterns of happiness and information" (2011).
"""

from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array, distinct
from analyzers.text.tokenizer import tokenize
from analyzers.vocabulary.ngrams import Grams, is_telling
from analyzers.vocabulary.phrases import without_fragments

MOST_TERMS, MOST_EXAMPLES = 10, 4
LEAST_SURPRISE = 1.5


class Shift(NamedTuple):
    term: str
    shift: float
    posts: int


def driving_terms(texts: list[str], pulls: Array, count: int, ignored: set[str]) -> list[Shift]:
    """The first `count` texts are the change, the rest its reference.

    A post's pull is how far it leans the change's way.
    """
    if count < 3:
        return []
    grams, found = Grams.of(tokenize(texts)), []
    is_new = np.arange(len(texts)) < count
    signed = pulls * np.where(is_new, 1 / count, -1 / max(len(texts) - count, 1))
    for length, (codes, posts) in enumerate(zip(grams.codes[:2], grams.posts[:2], strict=True), 1):
        uses = distinct(codes * len(texts) + posts)
        terms, numbers = np.unique(uses // len(texts), return_inverse=True)
        users = uses % len(texts)
        shifts, new_posts = np.bincount(numbers, signed[users]), np.bincount(numbers, is_new[users])
        # When the whole mood falls, every common word shifts. A cause is a word that is also used more.
        share, old_share = new_posts / count, (np.bincount(numbers) - new_posts + 0.5) / (len(texts) - count + 1)
        surprise = (
            shifts
            / np.sqrt(np.bincount(numbers, signed[users] ** 2) + 1e-12)
            * np.minimum(np.log(share.clip(1e-9) / old_share), 1).clip(0) ** 0.5
        )
        for term in np.flatnonzero((surprise > LEAST_SURPRISE) & (new_posts >= 3)):
            name = grams.spelled(terms[term], length)
            if is_telling(name) and not set(name.split()) <= ignored:
                found.append((-surprise[term], Shift(name, float(shifts[term]), int(new_posts[term]))))
    ranked = [shift for _, shift in sorted(found)[:100]]
    return [ranked[number] for number in without_fragments([(shift.term, shift.posts) for shift in ranked], MOST_TERMS)]


def varied_examples(texts: list[str], pulls: Array, terms: list[str]) -> list[int]:
    """Posts that lean the right way and use the terms. Each choice makes similar ones worth less."""
    words = [set(text.lower().split()) for text in texts]
    has = np.array([[term in text.lower() for term in terms] for text in texts], float).reshape(len(texts), len(terms))
    worth, likeness, chosen = 1 / np.sqrt(np.arange(len(terms)) + 1), np.zeros(len(texts)), list[int]()
    for _ in range(min(MOST_EXAMPLES, len(texts))):
        best = int((pulls + np.sqrt(has @ worth) - 4 * likeness).argmax())
        if likeness[best] < 0.8:
            chosen.append(best)
        worth *= 1 - 0.8 * has[best]
        likeness = np.maximum(
            likeness, [len(words[best] & other) / max(len(words[best] | other), 1) for other in words]
        )
    return chosen
