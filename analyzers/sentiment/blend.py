"""The default English model: the network, over words and over what the lexicon and naive Bayes make of them."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from analyzers import models
from analyzers.arrays import Array, ranges
from analyzers.compiled import fixed_kernel, item_at, step
from analyzers.sentiment.features import WORDS, Features
from analyzers.sentiment.lexicon import CONTEXTS, summed_valence
from analyzers.sentiment.linear import CLASSES, LinearModel, Vocabulary, summed_weights
from analyzers.sentiment.network import UNKNOWN_WORD, Network, Reading
from analyzers.text.tokenizer import word_model
from analyzers.text.tokens import Batch

VOTES = 1 + CLASSES
VOTE_LIMIT = 3.0  # a raw vote of this size counts as half of the largest possible
VALENCE_STEPS = 9
CUES = VALENCE_STEPS * CONTEXTS


@cache
def shipped_bayes() -> LinearModel:
    arrays = models.load("bayes")
    return LinearModel(Vocabulary(arrays["keys"], WORDS), arrays["weights"].astype("f4"), arrays["bias"])


def saturated(raw: Any) -> Any:
    """A vote of the lexicon or of naive Bayes. It saturates, so that neither can outweigh all the rest."""
    return raw / (np.abs(raw) + VOTE_LIMIT)


_saturated = step(saturated)


def rows_by_word(keys: Array) -> Array:
    return word_model().by_row(keys, np.arange(len(keys)), UNKNOWN_WORD, "i4")


def rows_and_cues(rows: Array, batch: Batch) -> tuple[Array, Array]:
    """Each token's row, from `rows_by_word`, and its cue: what the lexicon made of its context and valence."""
    found = np.empty(batch.size, np.int32), np.empty(batch.size, np.uint8)
    _look_up(rows, batch, *found)
    return found


@dataclass
class Blend:
    bayes: LinearModel
    rows: Array
    network: Network

    @classmethod
    @cache
    def load(cls) -> "Blend":
        arrays = models.load("blend")
        return cls(shipped_bayes(), rows_by_word(arrays["keys"]), Network.folded(arrays))

    def logits(self, batch: Batch) -> Array:
        return self.network.logits(batch, self._reading(batch))

    def token_weights(self, batch: Batch) -> Array:
        """Each token's share of the positive logit less the negative. With the network's bias, they add up to it."""
        weights, slopes = self.network.shares(batch, self._reading(batch))
        features, votes = self.bayes.vocabulary.features(batch), np.zeros((batch.size, VOTES))
        votes[:, 0] = batch.annotations.valence
        np.add.at(votes[:, 1:], features.origins, self.bayes.weights[features.values])
        numbers, posts = ranges(batch.starts, batch.ends), np.repeat(np.arange(len(slopes)), batch.ends - batch.starts)
        np.add.at(totals := np.zeros(slopes.shape), posts, votes[numbers])
        weights[numbers] += (votes[numbers] * (slopes / (np.abs(totals) + VOTE_LIMIT))[posts]).sum(axis=1)
        return weights

    def _reading(self, batch: Batch) -> Reading:
        votes = np.empty((len(batch.starts), VOTES), np.float32)
        _vote(batch, (self.bayes.vocabulary.features(batch), self.bayes.weights, self.bayes.bias), votes)
        return Reading(*rows_and_cues(self.rows, batch), votes)


@fixed_kernel
def _look_up(row_of_word: Array, batch: Batch, rows: Array, cues: Array) -> None:
    annotations = batch.annotations
    for i in range(len(rows)):
        valence = int(min(max(annotations.valence[i] + VALENCE_STEPS / 2, 0), VALENCE_STEPS - 1))
        rows[i] = item_at(row_of_word, annotations.sense[i])
        cues[i] = valence * CONTEXTS + annotations.rules[i] % CONTEXTS


@fixed_kernel
def _vote(batch: Batch, bayes: tuple[Features, Array, Array], votes: Array) -> None:
    for post in range(len(votes)):
        negative, neutral, positive = summed_weights(*bayes, post)
        votes[post, 0], votes[post, 1] = _saturated(summed_valence(batch, post)), _saturated(negative)
        votes[post, 2], votes[post, 3] = _saturated(neutral), _saturated(positive)
