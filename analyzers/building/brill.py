"""Learns Brill rules from the mistakes that the HMM makes on text it has not seen."""

import numpy as np

from analyzers.arrays import Array
from analyzers.building.corpora import Sentence
from analyzers.building.syntax import gold_tags, tagger_arrays
from analyzers.syntax.brill import CASING, ENDING, RULE, TAG, WORD, layers_of, matches
from analyzers.syntax.hmm import Tagger
from analyzers.text.tokenizer import tokenize

FOLDS, ROUNDS, TRIES_A_ROUND, LEAST_GAIN = 8, 14, 250, 3

_TAGS = [[(TAG, offset)] for offset in (-3, -2, -1, 1, 2, 3)] + [
    [(TAG, a), (TAG, b)] for a, b in ((-1, 1), (-2, -1), (1, 2))
]
_WORDS = [[(WORD, offset)] for offset in (-2, -1, 1, 2)]
TEMPLATES = [
    *(
        [*own, *context]
        for own in ([], [(WORD, 0)], [(CASING, 0)], [(ENDING, 0)])
        for context in [[], *_TAGS, *_WORDS]
        if own or context
    ),
    *([(WORD, a), (TAG, b)] for a, b in ((-1, 1), (1, -1), (-1, -2), (1, 2))),
    *([(CASING, 0), (CASING, offset)] for offset in (-1, 1)),
    [(CASING, 0), (ENDING, 0)],
]


def _candidates(layers: Array, truth: Array, places: Array) -> list[tuple[int, int, int, Array]]:
    """(gain, old, new, conditions) of the rules that would mend the most."""
    tags, wrong, found = layers[TAG, places].astype(np.int64), layers[TAG, places] != truth[places], []
    for template in TEMPLATES:
        contexts = tags
        for layer, offset in template:
            contexts = contexts * 1_000_003 + layers[layer, places + offset]
        mends, firsts, counts = np.unique(
            contexts[wrong] * 64 + truth[places][wrong], return_index=True, return_counts=True
        )
        right, own = np.sort(contexts[~wrong]), contexts[wrong][firsts]
        gains = counts - (right.searchsorted(own, "right") - right.searchsorted(own))
        for row in np.flatnonzero(gains >= LEAST_GAIN):
            place = places[wrong][firsts[row]]
            conditions = [(layer, offset, layers[layer, place + offset]) for layer, offset in (template * 3)[:3]]
            found.append(
                (
                    int(gains[row]) * 8 - len(template),
                    int(layers[TAG, place]),
                    int(mends[row] % 64),
                    np.array(conditions, np.int32),
                )
            )
    return sorted(found, key=lambda candidate: -candidate[0])[:TRIES_A_ROUND]


def learn_rules(sentences: list[Sentence]) -> Array:
    batch, folds = tokenize([sentence.text for sentence in sentences]), np.arange(len(sentences)) // 100 % FOLDS
    for fold in range(FOLDS):
        Tagger.of(tagger_arrays([sentence for sentence, own in zip(sentences, folds, strict=True) if own != fold])).tag(
            batch.only(folds == fold)
        )
    layers, _, places = layers_of(batch)
    truth, found, rules = layers[TAG].copy(), np.empty(layers.shape[1], np.int64), []
    truth[places] = gold_tags(sentences, batch)
    for _ in range(ROUNDS):
        for hoped, old, new, conditions in _candidates(layers, truth, places):
            changed = found[: matches(layers, old, conditions, found)]
            mended, broken = np.sum(truth[changed] == new), np.sum(truth[changed] == old)
            # An earlier rule of this round may have done its work; and a rule that is often wrong will not travel.
            if mended - broken >= max(LEAST_GAIN, hoped / 16) and mended >= 1.5 * broken:
                layers[TAG, changed] = new
                rules.append((old, new, conditions))
    return np.array(rules, RULE)
