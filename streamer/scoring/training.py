"""Trains models on the user's labels, and compares them."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support
from sklearn.model_selection import StratifiedGroupKFold

from analyzers.analysis import Annotator, Model
from analyzers.arrays import Array, distinct
from analyzers.errors import MoodwatchError
from analyzers.learning import learners
from analyzers.learning.saved import read_header
from analyzers.sentiment.blend import Blend
from analyzers.sentiment.features import extract
from analyzers.sentiment.multilingual import RATED_LANGUAGES, shipped_multilingual
from analyzers.series.columns import LABELS, UNRATED
from analyzers.series.voices import text_keys
from analyzers.text.language import CODES, ENGLISH, UNDETERMINED, identify, language_code
from analyzers.text.tokenizer import tokenize
from streamer.model.events import Labelled
from streamer.rows import Evaluation
from streamer.scoring.scorer import BUILT_IN, Scorer, loaded
from streamer.scoring.setup import ModelSource

CLASSES = LABELS[:UNRATED]
HELD_OUT_FOLDS = 5  # without cross-validation, one of these is the test
FINGERPRINT_TEXTS = 100
Guesser = Callable[[list[str]], Array]  # from texts to their classes

log = logging.getLogger(__name__)


class Trainer:
    def __init__(self, examples: Labelled, language: str | None, annotator: Annotator, most_features: int) -> None:
        """Without a `language`, the one that most of the texts are in."""
        self.language = language_code(language) if language else _commonest_language(examples.texts)
        if self.language == UNDETERMINED:
            raise MoodwatchError("name the language of the posts with --language and a two-letter code, such as es")
        self._examples, self._annotator, self._most_features = examples, annotator, most_features
        self._batch = annotator.read(examples.texts, self.language)
        if not len(extract(self._batch).values):
            raise MoodwatchError("the texts have no words to learn from")
        # The lowest keys are a sample of the texts that any overlapping set would draw too.
        self.fingerprint: list[int] = distinct(text_keys(self._batch))[:FINGERPRINT_TEXTS].tolist()

    def train(self, learner: str, chosen: Array | None = None) -> Model:
        """The learner `adapt` corrects the default model."""
        posts = np.arange(len(self._examples.labels)) if chosen is None else chosen
        batch, labels = self._batch.only(posts), self._examples.labels[posts]
        if learner != "adapt":
            return learners.train(batch, labels, learner, self._most_features)
        if self.language != ENGLISH:
            raise MoodwatchError(
                f"only the English model can be adapted, and these posts are in {self.language}; train from scratch"
            )
        return learners.adapt(Blend.load(), batch, labels, self._most_features)

    def evaluate(self, models: Sequence[str], learner_names: Sequence[str], folds: int | None) -> list[Evaluation]:
        """Learners are judged on posts they have not seen, and models on those same posts."""
        everything = np.arange(len(self._examples.labels))
        splits = self._splits(folds) if learner_names else [(everything, everything)]
        features = {
            CLASSES[label]: names
            for label, names in learners.telling_features(self._batch, self._examples.labels, 10).items()
            if names
        }
        given = {name: self._guesser(name) for name in models}
        for name in given.keys() - BUILT_IN.keys():
            if (
                len(set(self.fingerprint) & {*read_header(Path(name)).get("fingerprint", ())})
                > len(self.fingerprint) / 10
            ):
                log.warning(
                    "%s was trained on some of these posts, so its figures are too good; judge it on others", name
                )
        trials = [(name, [(model, test) for _, test in splits]) for name, model in given.items()]
        trials += [
            (f"learner {name}", [(partial(self._guesses, self.train(name, seen)), test) for seen, test in splits])
            for name in learner_names
        ]
        return [self._evaluation(name, tests, features) for name, tests in trials]

    def _splits(self, folds: int | None) -> list[tuple[Array, Array]]:
        """Copies of a text stay on one side, or they would flatter the learner."""
        labels, count = self._examples.labels, folds or HELD_OUT_FOLDS
        if (fewest := min(Counter(labels.tolist()).values())) < count:
            raise MoodwatchError(f"the smallest class has {fewest} posts, and splitting needs {count} of each")
        groups = text_keys(self._batch) % 2000  # the splitter takes time for each group
        return list(StratifiedGroupKFold(count, shuffle=True, random_state=0).split(labels, labels, groups))[
            : folds or 1
        ]

    def _guesser(self, name: str) -> Guesser:
        if (source := ModelSource.named(name)).is_from_hub:
            scorer = Scorer(name)
            return lambda texts: scorer.analyze(texts, [self.language] * len(texts))[0].labels
        is_shipped = name == "default" and self.language in RATED_LANGUAGES
        return partial(self._guesses, shipped_multilingual() if is_shipped else loaded(source)[1])

    def _guesses(self, model: Model, texts: list[str]) -> Array:
        return np.asarray(model.logits(self._annotator.read(texts, self.language)).argmax(axis=1))

    def _evaluation(self, name: str, tests: list[tuple[Guesser, Array]], features: dict[str, list[str]]) -> Evaluation:
        texts = self._examples.texts
        for guess, _ in tests:
            guess(texts[:1])  # loading kernels is not part of its speed
        started = time.perf_counter()
        guesses = np.concatenate([guess([texts[post] for post in test]) for guess, test in tests])
        speed = len(guesses) / (time.perf_counter() - started)
        truth = np.concatenate([self._examples.labels[test] for _, test in tests])
        present = np.unique(truth)
        precision, recall, f1, _ = precision_recall_fscore_support(truth, guesses, labels=present, zero_division=0)
        confusion = confusion_matrix(truth, guesses, labels=range(UNRATED)).tolist()

        def by_class(values: Array) -> dict[str, float]:
            return {CLASSES[label]: round(float(value), 4) for label, value in zip(present, values, strict=True)}

        accuracy, macro_recall, macro_f1 = (
            round(float(np.mean(values)), 4) for values in (truth == guesses, recall, f1)
        )
        matrix = {CLASSES[label]: dict(zip(CLASSES, confusion[label], strict=True)) for label in present}
        return Evaluation(
            name,
            len(truth),
            accuracy,
            macro_recall,
            macro_f1,
            int(speed),
            by_class(precision),
            by_class(recall),
            by_class(f1),
            matrix,
            features,
        )


def _commonest_language(texts: list[str]) -> str:
    languages = identify(tokenize(texts[:: len(texts) // 2000 + 1]))
    return str(Counter(CODES[languages]).most_common(1)[0][0])
