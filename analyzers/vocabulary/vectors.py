"""Word vectors from a feed's own co-occurrences: positive pointwise mutual information, factorised.

Levy, Goldberg and Dagan, "Improving distributional similarity" (2015).
"""

from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array
from analyzers.text.tokens import HASHTAG, Batch
from analyzers.vocabulary.ngrams import WORD_BITS, Grams

MOST_TERMS, CONTEXT_WORDS, DIMENSIONS, FEWEST_USES = 5000, 1000, 100, 5
WINDOW = (1.0, 0.5, 0.25)  # weights of the neighbours, by distance


class Vectors(NamedTuple):
    terms: list[str]
    counts: Array
    directions: Array  # of unit length

    def nearest(self, rows: list[int]) -> list[tuple[int, float]]:
        similarities = (self.directions @ self.directions[rows].T).max(axis=1)
        return [(row, float(similarities[row])) for row in np.argsort(-similarities).tolist() if row not in rows]


def learn_vectors(batch: Batch, phrases: list[str]) -> Vectors:
    """For the commonest words and the given phrases.

    Left and right neighbours are kept apart, which favours words used alike.
    """
    grams, tokens = Grams.of(batch), batch.tokens
    numbers = {word: number for number, word in enumerate(grams.words)}
    terms, firsts, lasts = list(grams.words), [grams.places[0]], [grams.places[0]]
    rows = [grams.codes[0]]
    for length in range(2, len(grams.codes) + 1):
        known = [
            phrase
            for phrase in dict.fromkeys(phrases)
            if len(words := phrase.split()) == length and set(words) <= numbers.keys()
        ]
        codes = np.array(
            [
                sum(numbers[word] << WORD_BITS * place for place, word in enumerate(phrase.split()[::-1]))
                for phrase in known
            ],
            np.int64,
        )
        used, order = np.isin(grams.codes[length - 1], codes), np.argsort(codes)
        rows.append(len(terms) + order[codes[order].searchsorted(grams.codes[length - 1][used])])
        lasts.append(grams.places[length - 1][used])
        firsts.append(lasts[-1] - length + 1)
        terms += known
    uses, first, last = (np.concatenate(parts) for parts in (rows, firsts, lasts))
    counts = np.bincount(uses, minlength=len(terms))
    kept = np.argsort(-counts, kind="stable")[: min(MOST_TERMS, int(np.sum(counts >= FEWEST_USES)))]
    if not len(kept):
        return Vectors([], counts[kept], np.empty((0, 1)))
    rank = np.full(len(terms), len(kept))
    rank[kept] = np.arange(len(kept))

    _, kinds, often = np.unique(
        np.where(tokens.kind >= HASHTAG, tokens.kind, tokens.key), return_inverse=True, return_counts=True
    )
    contexts = np.argsort(np.argsort(-often))[kinds].clip(max=CONTEXT_WORDS)
    posts, width = np.repeat(np.arange(len(batch.starts)), batch.ends - batch.starts), 2 * (CONTEXT_WORDS + 1)
    together = np.zeros((len(kept) + 1) * width, "f4")
    for distance, weight in enumerate(WINDOW, 1):
        for side, beside in enumerate(((first - distance).clip(0), (last + distance).clip(max=batch.size - 1))):
            near = posts[beside] == posts[first]
            np.add.at(together, rank[uses[near]] * width + 2 * contexts[beside[near]] + side, np.float32(weight))
    return Vectors([terms[row] for row in kept], counts[kept], _factorised(together.reshape(-1, width)[:-1, :-2]))


def _factorised(together: Array) -> Array:
    context_shares = together.sum(axis=0) ** 0.75 + np.float32(1e-6)
    expected = np.outer(together.sum(axis=1) + np.float32(1e-6), context_shares / context_shares.sum())
    surprise = np.log(np.maximum(together / expected, 1))
    # A randomised SVD: Halko, Martinsson and Tropp (2011).
    basis = np.random.default_rng(0).standard_normal((surprise.shape[1], DIMENSIONS), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(surprise.T @ (surprise @ basis))[0]
    left, strengths, _ = np.linalg.svd(surprise @ basis, full_matrices=False)
    vectors = left * np.sqrt(strengths)
    vectors -= vectors.mean(axis=0)
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9))
