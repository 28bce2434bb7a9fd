"""The trained classifiers that are not linear. Each is plain arrays, and runs without scikit-learn."""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analyzers.analysis import Model
from analyzers.arrays import Array, is_among, offsets_of, ranges, unpacked
from analyzers.sentiment.linear import CLASSES, LinearModel, Vocabulary
from analyzers.text.tokens import Batch

NEIGHBOURS = 25


class _Opaque:
    def token_weights(self, batch: Batch) -> Array:
        """It judges a post whole, so no token has a weight of its own."""
        return np.zeros(batch.size)


def _vote(similarities: Array, labels: Array) -> Array:
    """Among the nearest examples, with each class given the same weight however many it has."""
    nearest = np.argpartition(-similarities, min(NEIGHBOURS, len(labels)) - 1)[:NEIGHBOURS]
    sizes = np.bincount(labels, minlength=CLASSES)
    votes = np.bincount(labels[nearest], similarities[nearest].clip(1e-6) ** 2, CLASSES) / sizes.clip(1)
    return np.asarray(np.log(votes / votes.sum() + 0.02 * (sizes > 0) + 1e-9))


@dataclass
class Adapted:
    """A base model, and a linear correction to it."""

    base: Model
    correction: LinearModel

    def logits(self, batch: Batch) -> Array:
        return np.asarray(self.base.logits(batch) + self.correction.logits(batch))

    def token_weights(self, batch: Batch) -> Array:
        return np.asarray(self.base.token_weights(batch) + self.correction.token_weights(batch))


@dataclass
class Neighbours(_Opaque):
    """k nearest neighbours by the cosine of features weighted by their rarity."""

    vocabulary: Vocabulary
    users: Array  # for each feature in turn, the examples that have it
    counts: Array
    labels: Array

    def logits(self, batch: Batch) -> Array:
        features, offsets = self.vocabulary.features(batch), offsets_of(self.counts)
        weights = np.repeat(np.log(len(self.labels) / self.counts.clip(1)) ** 2, self.counts)
        lengths = np.sqrt(np.bincount(self.users, weights, len(self.labels)) + 1)
        logits = np.empty((len(batch.starts), CLASSES))
        for post, rows in enumerate(np.split(features.values, features.offsets[1:-1])):
            shared = ranges(offsets[rows], offsets[rows + 1])
            logits[post] = _vote(
                np.bincount(self.users[shared], weights[shared], len(self.labels)) / lengths, self.labels
            )
        return logits


@dataclass
class Tree(_Opaque):
    """A decision tree that asks whether a feature is present."""

    vocabulary: Vocabulary
    asks: Array  # by node; negative at a leaf
    children: Array  # [node, absent or present]
    leaves: Array  # [node, class]: logits

    def logits(self, batch: Batch) -> Array:
        features, size = self.vocabulary.features(batch), len(self.vocabulary.keys)
        present, nodes = np.sort(features.posts() * size + features.values), np.zeros(len(batch.starts), int)
        for _ in range(len(self.asks)):
            if not len(posts := np.flatnonzero(self.asks[nodes] >= 0)):
                break
            nodes[posts] = self.children[
                nodes[posts], is_among(posts * size + self.asks[nodes[posts]], present).astype(int)
            ]
        return np.asarray(self.leaves[nodes])


@dataclass
class Compression(_Opaque):
    """Nearest neighbours by gzip distance. Jiang et al., "Low-resource text classification" (2023)."""

    texts: Array  # a line each
    labels: Array

    @cached_property
    def _examples(self) -> list[tuple[bytes, int]]:
        return [(text.encode(), _size(text.encode())) for text in unpacked(self.texts)]

    def logits(self, batch: Batch) -> Array:
        logits = np.empty((len(batch.starts), CLASSES))
        for post, text in enumerate(line.encode() for line in plain_texts(batch)):
            size = _size(text)
            distances = [
                (_size(b"%s %s" % (known, text)) - min(size, its)) / max(size, its) for known, its in self._examples
            ]
            logits[post] = _vote(1 - np.array(distances), self.labels)
        return logits


def _size(text: bytes) -> int:
    compressor = zlib.compressobj(wbits=-12, memLevel=4)  # a small window is far quicker to set up
    return len(compressor.compress(text) + compressor.flush())


def plain_texts(batch: Batch) -> list[str]:
    return [
        " ".join(batch.spellings(slice(first, last))) or " "
        for first, last in zip(batch.starts, batch.ends, strict=True)
    ]
