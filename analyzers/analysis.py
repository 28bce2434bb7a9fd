"""The whole analysis of a batch: tokens, language, tags, chunks, opinion words, label and score."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import fixed_kernel
from analyzers.sentiment.entries import Entries
from analyzers.sentiment.lexicon import read_opinions
from analyzers.series.columns import SCORE_UNIT, UNRATED
from analyzers.syntax.chunker import chunk
from analyzers.syntax.hmm import Tagger
from analyzers.text.language import ENGLISH, NUMBERS, identify, reads_as_english
from analyzers.text.tokenizer import tokenize
from analyzers.text.tokens import Batch


class Model(Protocol):
    def logits(self, batch: Batch) -> Array:
        """[post, class]: log probabilities, up to a constant."""

    def token_weights(self, batch: Batch) -> Array:
        """How far each token moved its post from negative towards positive."""


class Analysis(NamedTuple):
    batch: Batch
    languages: Array  # indexes into CODES
    probabilities: Array  # [post, class], in thousandths; zero when unrated
    labels: Array  # indexes into LABELS
    scores: Array  # P(positive) - P(negative), in thousandths; zero when unrated

    def decide(self, posts: Array, logits: Array) -> None:
        _decide(np.ascontiguousarray(logits, np.float32), posts, self.probabilities, self.labels, self.scores)

    def posts_in(self, language: str) -> Array:
        """Those that go to this language's model."""
        is_in = reads_as_english(self.languages) if language == ENGLISH else self.languages == NUMBERS[language]
        return is_in.nonzero()[0]


class Annotator:
    """Adds tags, chunks and the lexicon's valences to tokens. Other languages get only the user's lexicon."""

    def __init__(self, own_words: Mapping[str, float] | None = None) -> None:
        self._tagger = Tagger.load()
        self._entries = Entries.load(own_words or {})
        self._own_entries = Entries.load(own_words, english=False) if own_words else None

    def annotate(self, batch: Batch, language: str) -> None:
        if language == ENGLISH:
            self._tagger.tag(batch)
            chunk(batch)
            read_opinions(self._entries, batch)
        elif self._own_entries:
            read_opinions(self._own_entries, batch)

    def read(self, texts: Sequence[str], language: str = ENGLISH) -> Batch:
        """Texts known to be in one language, as training has them."""
        batch = tokenize(texts)
        self.annotate(batch, language)
        return batch


class Analyzer:
    def __init__(self, models: Mapping[str, Model], annotator: Annotator) -> None:
        """`models` are by language."""
        self.models, self.annotator = models, annotator

    def analyze(self, texts: Sequence[str], stated_languages: Sequence[str] = ()) -> Analysis:
        batch, count = tokenize(texts), len(texts)
        verdicts = np.zeros((count, UNRATED), np.int16), np.empty(count, np.uint8), np.zeros(count, np.int16)
        analysis = Analysis(batch, identify(batch, stated_languages), *verdicts)
        analysis.labels.fill(UNRATED)
        is_all_english = reads_as_english(analysis.languages).all()
        for language in (ENGLISH,) if is_all_english else self.models:
            if len(posts := analysis.posts_in(language)):
                self.annotator.annotate(part := batch.only(posts), language)
                analysis.decide(posts, self.models[language].logits(part))
        return analysis


@fixed_kernel
def _decide(logits: Array, posts: Array, probabilities: Array, labels: Array, scores: Array) -> None:
    for row in range(len(posts)):
        negative, neutral, positive = logits[row, 0], logits[row, 1], logits[row, 2]
        top = max(negative, neutral, positive)
        odds = np.exp(negative - top), np.exp(neutral - top), np.exp(positive - top)
        total = odds[0] + odds[1] + odds[2]
        for label in range(UNRATED):
            probabilities[posts[row], label] = np.rint(SCORE_UNIT * odds[label] / total)
        labels[posts[row]] = 1 + (top > neutral) * (1 - 2 * (negative > positive))
        scores[posts[row]] = np.rint(SCORE_UNIT * (odds[2] - odds[0]) / total)
