"""Multinomial and Bernoulli naive Bayes, as the weights and bias of a linear model in log space.

Manning, Raghavan and Schütze, Introduction to Information Retrieval (2008), chapter 13. Both take
the classes as equally likely, so that the make-up of the training set does not tilt a feed's mood.
"""

import numpy as np

from analyzers.arrays import Array
from analyzers.sentiment.features import Features
from analyzers.sentiment.linear import CLASSES


def class_counts(features: Features, labels: Array, size: int, post_weights: Array | None = None) -> Array:
    """[feature, class]: in how many posts of the class the feature occurs."""
    posts = features.posts()
    weights = None if post_weights is None else post_weights[posts]
    return np.bincount(features.values * CLASSES + labels[posts], weights, size * CLASSES).reshape(size, CLASSES)


def multinomial(counts: Array, smoothing: float = 1.0) -> tuple[Array, Array]:
    """A post is a draw of features: P(feature | class) is the feature's share of all that the class has."""
    smoothed = counts + smoothing
    return np.log(smoothed / smoothed.sum(axis=0)).astype("f4"), np.zeros(CLASSES, "f4")


def bernoulli(counts: Array, posts: Array, smoothing: float = 1.0) -> tuple[Array, Array]:
    """Each feature is present or absent. The bias holds every absence, and a weight takes its own back."""
    present = (counts + smoothing) / (posts + 2 * smoothing)
    absent = np.log1p(-present)
    return (np.log(present) - absent).astype("f4"), absent.sum(axis=0).astype("f4")
