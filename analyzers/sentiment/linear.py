"""A linear classifier over features. Naive Bayes and maximum entropy both come down to one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import kernel
from analyzers.hashing import table_of
from analyzers.sentiment.features import Features, extract
from analyzers.text.tokens import Batch

CLASSES = 3


@dataclass
class Vocabulary:
    keys: Array
    letters: bool = False

    @cached_property
    def _table(self) -> Array:
        return table_of(self.keys)

    def features(self, batch: Batch) -> Features:
        return extract(batch, letters=self.letters).known(self._table, len(self.keys))


@dataclass
class LinearModel:
    vocabulary: Vocabulary
    weights: Array  # [feature, class]
    bias: Array

    def logits(self, batch: Batch) -> Array:
        return self.logits_of(self.vocabulary.features(batch))

    def logits_of(self, features: Features) -> Array:
        sums = np.zeros((len(features.offsets) - 1, CLASSES), np.float32)
        _sum_weights(features, self.weights, sums)
        return np.asarray(sums + self.bias)

    def token_weights(self, batch: Batch) -> Array:
        features = self.vocabulary.features(batch)
        leanings = self.weights[features.values, 2] - self.weights[features.values, 0]
        return np.bincount(features.origins, leanings, len(batch.tokens))


@kernel
def _sum_weights(features: Features, weights: Array, sums: Array) -> None:
    for post in range(len(sums)):
        for row in features.values[features.offsets[post] : features.offsets[post + 1]]:
            for label in range(CLASSES):
                sums[post, label] += weights[row, label]
