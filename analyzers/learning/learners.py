"""Learners over shared features, chosen by chi-square. All take the classes as equally likely."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse
from sklearn.feature_selection import chi2
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from analyzers.analysis import Model
from analyzers.arrays import Array, packed, softmax
from analyzers.learning.classifiers import Adapted, Compression, Neighbours, Tree, plain_texts
from analyzers.sentiment import naive_bayes
from analyzers.sentiment.features import LETTERS, PAIRS, Features, describe, extract
from analyzers.sentiment.linear import CLASSES, LinearModel, Vocabulary
from analyzers.text.tokens import Batch

MOST_FEATURES = 100_000
LETTERS_BELOW = 15_000  # examples; letter n-grams make up for few, and only cost time with many
GZIP_EXAMPLES = 2000
IMPOSSIBLE = -20.0  # the logit of a class that has no examples


class Lesson(NamedTuple):
    batch: Batch
    labels: Array
    vocabulary: Vocabulary
    features: Features

    @classmethod
    def of(cls, batch: Batch, labels: Array, most_features: int) -> "Lesson":
        grain = LETTERS if len(labels) < LETTERS_BELOW else PAIRS
        keys, uses = np.unique(extract(batch, grain).values, return_counts=True)
        vocabulary = Vocabulary(keys[uses >= min(2, uses.max(initial=0))], grain)
        if len(vocabulary.keys) > most_features:
            scores = chi2(cls(batch, labels, vocabulary, vocabulary.features(batch)).matrix(), labels)[0]
            vocabulary = Vocabulary(vocabulary.keys[np.argsort(-scores, kind="stable")[:most_features]], grain)
        return cls(batch, labels, vocabulary, vocabulary.features(batch))

    def matrix(self) -> Any:
        values, _, offsets = self.features
        return sparse.csr_array(
            (np.ones(len(values), "f4"), values.astype("i4"), offsets.astype("i4")),
            (len(self.labels), len(self.vocabulary.keys)),
        )

    def sizes(self) -> Array:
        return np.bincount(self.labels, minlength=CLASSES)

    def counts(self) -> Array:
        return naive_bayes.class_counts(self.features, self.labels, len(self.vocabulary.keys))

    def linear(self, weights: Array, bias: Array) -> LinearModel:
        return LinearModel(
            self.vocabulary,
            weights.astype("f4") * (self.sizes() > 0),
            np.where(self.sizes() > 0, bias, IMPOSSIBLE).astype("f4"),
        )


def _bayes(lesson: Lesson, weights: Array, bias: Array) -> LinearModel:
    """Logits are centred on the classes that there are, so that a missing one stays far below."""
    present = lesson.sizes() > 0
    return lesson.linear(weights - weights[:, present].mean(axis=1, keepdims=True), bias - bias[present].mean())


def _maxent(lesson: Lesson, offsets: Array | float = 0.0) -> tuple[Array, Array]:
    """Logistic regression on top of given logits, which scikit-learn's cannot take.

    Each feature is scaled by how far naive Bayes says it leans: Wang and Manning, "Baselines and bigrams" (2012).
    """
    matrix, sizes = lesson.matrix(), lesson.sizes()
    leaning = np.ptp(naive_bayes.multinomial(lesson.counts())[0][:, sizes > 0], axis=1)
    scales = (0.3 + leaning)[:, None] / np.sqrt(max(matrix.nnz / len(lesson.labels), 1))
    wanted = np.eye(CLASSES)[lesson.labels]
    shares = (len(lesson.labels) / np.count_nonzero(sizes) / sizes[lesson.labels])[:, None]

    def loss(flat: Array) -> tuple[float, Array]:
        parameters = flat.reshape(-1, CLASSES)
        chances = softmax(matrix @ (parameters[:-1] * scales).astype("f4") + parameters[-1] + offsets)
        errors = (chances - wanted) * shares
        gradient = np.vstack([matrix.T @ errors.astype("f4") * scales, errors.sum(axis=0)]) + parameters
        return float(-(shares * wanted * np.log(chances + 1e-30)).sum() + (flat @ flat) / 2), gradient.ravel()

    start = np.zeros((matrix.shape[1] + 1) * CLASSES)
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60}).x.reshape(-1, CLASSES)
    return found[:-1] * scales, found[-1]


def _neighbours(lesson: Lesson) -> Neighbours:
    columns = lesson.matrix().tocsc()
    return Neighbours(lesson.vocabulary, columns.indices, np.diff(columns.indptr), lesson.labels)


def _tree(lesson: Lesson) -> Tree:
    learner = DecisionTreeClassifier(class_weight="balanced", max_leaf_nodes=400, min_samples_leaf=3, random_state=0)
    tree = learner.fit(lesson.matrix(), lesson.labels).tree_
    leaves = np.full((tree.node_count, CLASSES), IMPOSSIBLE)
    leaves[:, learner.classes_] = np.log(tree.value[:, 0] + 0.02)
    return Tree(
        lesson.vocabulary, tree.feature.copy(), np.column_stack([tree.children_left, tree.children_right]), leaves
    )


def _gzip(lesson: Lesson) -> Compression:
    kept = np.random.default_rng(0).permutation(len(lesson.labels))[:GZIP_EXAMPLES]
    return Compression(packed(plain_texts(lesson.batch.only(kept))), lesson.labels[kept])


LEARNERS: dict[str, Callable[[Lesson], Model]] = {
    "maxent": lambda lesson: lesson.linear(*_maxent(lesson, IMPOSSIBLE * (lesson.sizes() == 0))),
    "nb": lambda lesson: _bayes(lesson, *naive_bayes.multinomial(lesson.counts())),
    "bernoulli": lambda lesson: _bayes(lesson, *naive_bayes.bernoulli(lesson.counts(), lesson.sizes())),
    "knn": _neighbours,
    "tree": _tree,
    "gzip": _gzip,
}


def train(batch: Batch, labels: Array, learner: str, most_features: int = MOST_FEATURES) -> Model:
    """A linear model's confidence is then scaled to fit examples that a first try had not seen."""
    model = LEARNERS[learner](Lesson.of(batch, labels, most_features))
    sizes = np.bincount(labels)
    if not isinstance(model, LinearModel) or sizes[sizes > 0].min() < 25:
        return model
    seen, unseen = train_test_split(np.arange(len(labels)), test_size=0.2, stratify=labels, random_state=0)
    logits = LEARNERS[learner](Lesson.of(batch.only(seen), labels[seen], most_features)).logits(batch.only(unseen))
    scales = np.geomspace(0.02, 2, 40)
    losses = [
        -np.log(softmax(logits * scale)[np.arange(len(unseen)), labels[unseen]] + 1e-9) @ (1 / sizes[labels[unseen]])
        for scale in scales
    ]
    scale = np.float32(scales[np.argmin(losses)])
    return replace(
        model, weights=model.weights * scale, bias=np.where(model.bias == IMPOSSIBLE, model.bias, model.bias * scale)
    )


def adapt(base: Model, batch: Batch, labels: Array, most_features: int = MOST_FEATURES) -> Adapted:
    lesson = Lesson.of(batch, labels, most_features)
    # A class that the examples lack is not learned to be rare: only a word that tells the others apart lowers it.
    weights, bias = _maxent(lesson, base.logits(batch) + IMPOSSIBLE * (is_lacking := lesson.sizes() == 0))
    weights[:, is_lacking] = weights[:, ~is_lacking].min(axis=1, keepdims=True)
    return Adapted(base, LinearModel(lesson.vocabulary, weights.astype("f4"), bias.astype("f4")))


def telling_features(batch: Batch, labels: Array, most: int) -> dict[int, list[str]]:
    """For each class, the words and pairs that chi-square ties to it most firmly."""
    found = extract(batch)
    keys, firsts = np.unique(found.values, return_index=True)
    lesson = Lesson(batch, labels, vocabulary := Vocabulary(keys), vocabulary.features(batch))
    order = np.argsort(-chi2(lesson.matrix(), labels)[0], kind="stable")
    favoured = (lesson.counts() / lesson.sizes().clip(1)).argmax(axis=1)[order]
    return {
        label: [describe(batch, found, firsts[row]) for row in order[favoured == label][:most]]
        for label in range(CLASSES)
    }
