"""A linear classifier over features. Naive Bayes and maximum entropy both come down to one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import kernel, step
from analyzers.hashing import table_of
from analyzers.sentiment.features import PAIRS, Features, extract_known
from analyzers.text.tokens import Batch

CLASSES = 3


@dataclass
class Vocabulary:
    keys: Array
    grain: int = PAIRS

    @cached_property
    def _table(self) -> Array:
        return table_of(self.keys)

    def features(self, batch: Batch) -> Features:
        return extract_known(batch, self.grain, self._table)


@dataclass
class LinearModel:
    vocabulary: Vocabulary
    weights: Array  # [feature, class]
    bias: Array

    def logits(self, batch: Batch) -> Array:
        return self.logits_of(self.vocabulary.features(batch))

    def logits_of(self, features: Features) -> Array:
        sums = np.zeros((len(features.offsets) - 1, CLASSES), np.float32)
        _sum_weights(features, self.weights, self.bias, sums)
        return sums

    def token_weights(self, batch: Batch) -> Array:
        features = self.vocabulary.features(batch)
        leanings = self.weights[features.values, 2] - self.weights[features.values, 0]
        return np.bincount(features.origins, leanings, batch.size)


@step
def summed_weights(features: Features, weights: Array, bias: Array, post: int) -> tuple[float, float, float]:
    negative = neutral = positive = np.float32(0)
    for row in features.values[features.offsets[post] : features.offsets[post + 1]]:
        negative += weights[row, 0]
        neutral += weights[row, 1]
        positive += weights[row, 2]
    return negative + bias[0], neutral + bias[1], positive + bias[2]


@kernel
def _sum_weights(features: Features, weights: Array, bias: Array, sums: Array) -> None:
    for post in range(len(sums)):
        sums[post, 0], sums[post, 1], sums[post, 2] = summed_weights(features, weights, bias, post)
