"""Word sequences that act as one term: those whose words predict each other far beyond chance."""

from typing import NamedTuple

import numpy as np

from analyzers.vocabulary.ngrams import ORDER, WORD_BITS, NgramModel, is_telling

FEWEST_USES = 5
LEAST_COHESION = 0.4
FRAGMENT_SHARE = 0.85  # a phrase that is this often inside one longer phrase is only a piece of it


class Phrase(NamedTuple):
    term: str
    uses: int
    cohesion: float  # normalised pointwise mutual information at its weakest joint; 1 is inseparable


def find_phrases(model: NgramModel, most: int) -> list[Phrase]:
    """The most cohesive and commonest first."""
    total, found = model.counts[0].sum(), {}
    for length in range(2, ORDER + 1):
        common = model.counts[length - 1] >= FEWEST_USES
        codes, counts = model.codes[length - 1][common], model.counts[length - 1][common]
        together = model.seen_probabilities(length)[common] * model.count(codes >> WORD_BITS, length - 1) / total
        apart = [
            model.count(codes >> WORD_BITS * right, length - right)
            / total
            * model.count(codes & (1 << WORD_BITS * right) - 1, right)
            / total
            for right in range(1, length)
        ]
        cohesion = np.log(together / np.max(apart, axis=0)) / -np.log(together)
        for row in np.flatnonzero(cohesion >= LEAST_COHESION):
            if is_telling(term := model.grams.spelled(codes[row], length)):
                found[term] = Phrase(term, int(counts[row]), round(float(cohesion[row]), 3))
    for phrase in list(found.values()):
        for piece in (phrase.term.partition(" ")[2], phrase.term.rpartition(" ")[0]):
            if piece in found and phrase.uses >= FRAGMENT_SHARE * found[piece].uses:
                del found[piece]
    return sorted(found.values(), key=lambda phrase: (-phrase.uses * phrase.cohesion**2, phrase.term))[:most]


def without_fragments(terms: list[tuple[str, float]], most: int) -> list[int]:
    """Of ranked terms with their counts, which to show: a phrase stands for the words that mostly occur in it."""
    words = [set(term.split(" ")) for term, _ in terms]
    shown: list[int] = []
    for number, (_, count) in enumerate(terms):
        covers = [other for other in range(len(terms)) if words[number] < words[other] and terms[other][1] >= count / 2]
        best = max(covers, key=lambda other: len(words[other]), default=number)
        if not any(
            words[best] & words[other]
            and (words[best] <= words[other] or words[other] <= words[best] or len(words[best] & words[other]) > 1)
            for other in shown
        ):
            shown.append(best)
        if len(shown) == most:
            break
    return shown
