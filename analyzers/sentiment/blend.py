"""The default model: a maximum-entropy layer over the lexicon, naive Bayes and word windows."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from analyzers import models
from analyzers.arrays import Array
from analyzers.compiled import fixed_kernel, step
from analyzers.sentiment.features import WORDS, Features
from analyzers.sentiment.lexicon import summed_valence
from analyzers.sentiment.linear import CLASSES, LinearModel, Vocabulary, summed_weights
from analyzers.sentiment.windows import CHANNELS, SCALE, Windows
from analyzers.text.tokens import Batch

VOTES = 1 + CLASSES
VOTE_LIMIT = 3.0  # a raw vote of this size counts as half of the largest possible
WEIGHT_UNIT = 1 / 2048


@cache
def shipped_bayes() -> LinearModel:
    arrays = models.load("bayes")
    return LinearModel(Vocabulary(arrays["keys"], WORDS), arrays["weights"].astype("f4"), arrays["bias"])


def saturated(raw: Any) -> Any:
    """A vote of the lexicon or of naive Bayes. It saturates, so that neither can outweigh all the rest."""
    return raw / (np.abs(raw) + VOTE_LIMIT)


_saturated = step(saturated)


@dataclass
class Blend:
    bayes: LinearModel
    windows: Windows
    channel_weights: Array  # [class, channel], in whole WEIGHT_UNITs
    vote_weights: Array  # [class, vote]
    bias: Array

    @classmethod
    @cache
    def load(cls) -> "Blend":
        arrays = models.load("blend")
        windows = Windows.folded(*(arrays[name] for name in ("keys", "vectors", "convolution", "cues")))
        channels, voters = np.split(arrays["weights"], [CHANNELS], axis=1)
        return cls(
            shipped_bayes(), windows, (channels / WEIGHT_UNIT).round().astype(np.int16), voters.copy(), arrays["bias"]
        )

    def logits(self, batch: Batch) -> Array:
        logits = np.empty((len(batch.starts), CLASSES), np.float32)
        bayes = (self.bayes.vocabulary.features(batch), self.bayes.weights, self.bayes.bias)
        _combine(batch, bayes, self.windows.pooled(batch), self.channel_weights, self.vote_weights, self.bias, logits)
        return logits

    def token_weights(self, batch: Batch) -> Array:
        """Each token's share of the positive logit less the negative. With the bias, they add up to it."""
        channels = (self.channel_weights[2] - self.channel_weights[0].astype(float)) * WEIGHT_UNIT / SCALE
        features = self.bayes.vocabulary.features(batch)
        votes = np.zeros((batch.size, VOTES))
        weights = np.zeros(batch.size)
        votes[:, 0] = batch.annotations.valence
        np.add.at(votes[:, 1:], features.origins, self.bayes.weights[features.values])
        rows, _ = self.windows.inputs(batch)
        posts = np.split(self.windows.activations(batch), np.cumsum(batch.ends - batch.starts))
        for first, last, activations in zip(batch.starts, batch.ends, posts, strict=False):
            if last > first:
                raw = votes[first:last]
                weights[first:last] = (
                    raw / (np.abs(raw.sum(axis=0)) + VOTE_LIMIT) @ (self.vote_weights[2] - self.vote_weights[0])
                )
                places, parts = self.windows.shares(rows[first:last], activations)
                np.add.at(weights, first + places, parts * channels)
        return weights


@fixed_kernel
def _combine(
    batch: Batch,
    bayes: tuple[Features, Array, Array],
    pooled: Array,
    channel_weights: Array,
    vote_weights: Array,
    bias: Array,
    logits: Array,
) -> None:
    """Not a matrix product: BLAS rounds differently by batch size, and a post's score must not depend on its batch."""
    for post in range(len(logits)):
        negative, neutral, positive = summed_weights(*bayes, post)
        votes = _saturated(summed_valence(batch, post)), _saturated(negative), _saturated(neutral), _saturated(positive)
        for label in range(CLASSES):
            total = np.int32(0)
            for channel in range(CHANNELS):
                total = np.int32(total + pooled[post, channel] * channel_weights[label, channel])
            logit = bias[label] + total * (WEIGHT_UNIT / SCALE)
            for vote in range(VOTES):
                logit += votes[vote] * vote_weights[label, vote]
            logits[post, label] = logit
