"""The default model: a maximum-entropy layer over the lexicon, naive Bayes and word windows."""

from dataclasses import dataclass

import numpy as np

from analyzers import models
from analyzers.arrays import Array
from analyzers.compiled import kernel
from analyzers.sentiment.lexicon import summed_valences
from analyzers.sentiment.linear import CLASSES, LinearModel, Vocabulary
from analyzers.sentiment.windows import CHANNELS, Windows
from analyzers.text.tokens import Batch

VOTES = 1 + CLASSES
VOTE_LIMIT = 4.0


def shipped_bayes() -> LinearModel:
    arrays = models.load("bayes")
    return LinearModel(Vocabulary(arrays["keys"]), arrays["weights"].astype("f4"), arrays["bias"])


def votes(valences: Array, bayes_logits: Array) -> Array:
    """What the lexicon and naive Bayes say, levelling off so that neither can shout the rest down."""
    return np.asarray(np.tanh(np.column_stack([valences, bayes_logits]) / np.float32(VOTE_LIMIT)))


@dataclass
class Blend:
    bayes: LinearModel
    windows: Windows
    weights: Array  # [class, pooled channels and then votes]
    bias: Array

    @classmethod
    def load(cls) -> "Blend":
        arrays = models.load("blend")
        windows = Windows.folded(*(arrays[name] for name in ("keys", "vectors", "convolution", "cues")))
        return cls(shipped_bayes(), windows, arrays["weights"], arrays["bias"])

    def logits(self, batch: Batch) -> Array:
        logits = np.empty((len(batch.starts), CLASSES), np.float32)
        voted = votes(summed_valences(batch), self.bayes.logits(batch))
        _combine(self.windows.pooled(batch), voted, self.weights, self.bias, logits)
        return logits

    def token_weights(self, batch: Batch) -> Array:
        """Each token's share of the positive logit less the negative. With the bias, they add up to it."""
        highest, mean, vote = np.split(self.weights[2] - self.weights[0], [CHANNELS, 2 * CHANNELS])
        activations, features = self.windows.activations(batch), self.bayes.vocabulary.features(batch)
        sayings = np.zeros((len(batch.tokens), VOTES))
        sayings[:, 0] = batch.tokens["valence"]
        np.add.at(sayings[:, 1:], features.origins, self.bayes.weights[features.values])
        weights = np.zeros(len(batch.tokens))
        for first, last in zip(batch.starts, batch.ends, strict=True):
            if last > first:
                post, said = activations[first:last], sayings[first:last].sum(axis=0)
                kept = np.divide(np.tanh(said / VOTE_LIMIT), said, out=np.zeros(VOTES), where=said != 0)
                weights[first:last] = post @ mean / len(post) + sayings[first:last] @ (kept * vote)
                np.add.at(weights, first + post.argmax(axis=0), post.max(axis=0) * highest)
        return weights


@kernel
def _combine(pooled: Array, voted: Array, weights: Array, bias: Array, logits: Array) -> None:
    """Not a matrix product: BLAS rounds differently by batch size, and a post's score must not depend on its batch."""
    for post in range(len(logits)):
        negative, neutral, positive = bias[0], bias[1], bias[2]
        for i in range(2 * CHANNELS + VOTES):
            value = pooled[post, i] if i < 2 * CHANNELS else voted[post, i - 2 * CHANNELS]
            negative += weights[0, i] * value
            neutral += weights[1, i] * value
            positive += weights[2, i] * value
        logits[post, 0], logits[post, 1], logits[post, 2] = negative, neutral, positive
