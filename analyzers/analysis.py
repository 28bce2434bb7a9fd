"""The whole analysis of a batch: tokens, language, tags, chunks, opinion words, label and score."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import kernel
from analyzers.sentiment.entries import Entries
from analyzers.sentiment.lexicon import read_opinions
from analyzers.series.marks import SCORE_UNIT, UNRATED
from analyzers.syntax.chunker import chunk
from analyzers.syntax.hmm import Tagger
from analyzers.text.language import ENGLISH, identify
from analyzers.text.tokenizer import tokenize
from analyzers.text.tokens import Batch


class Model(Protocol):
    def logits(self, batch: Batch) -> Array:
        """[post, class]: log probabilities, up to a constant."""

    def token_weights(self, batch: Batch) -> Array:
        """How far each token moved its post from negative towards positive."""


class Analysis(NamedTuple):
    batch: Batch
    languages: Array
    english: Array  # marks the posts that are read as English, which those without words are
    probabilities: Array  # [post, class]; zero when unrated
    labels: Array  # indexes into LABELS
    scores: Array  # P(positive) - P(negative), in thousandths; zero when unrated

    def posts_in(self, language: str) -> Array:
        """Those that go to this language's model."""
        return np.flatnonzero(self.english if language == ENGLISH else self.languages == language)


class Reader:
    """Everything short of scoring. Tags, chunks and the lexicon are for English alone."""

    def __init__(self, own_words: Mapping[str, float] | None = None) -> None:
        self._tagger = Tagger.load()
        self._entries = Entries.load(own_words or {})
        self._own_entries = Entries.load(own_words, english=False) if own_words else None

    def annotate(self, batch: Batch, english: Array) -> None:
        part = batch.only(english)
        self._tagger.tag(part)
        chunk(part)
        read_opinions(self._entries, part)
        if self._own_entries and len(part.starts) < len(batch.starts):
            read_opinions(self._own_entries, batch.only(~english))

    def read(self, texts: Sequence[str], language: str = ENGLISH) -> Batch:
        """Texts known to be in one language, as training has them."""
        batch = tokenize(texts)
        self.annotate(batch, np.full(len(texts), language == ENGLISH))
        return batch


class Analyzer:
    def __init__(self, models: Mapping[str, Model], reader: Reader) -> None:
        """`models` are by language."""
        self.models, self.reader = models, reader

    def analyze(self, texts: Sequence[str], stated_languages: Sequence[str] = ()) -> Analysis:
        batch = tokenize(texts)
        languages, english = identify(batch, stated_languages)
        self.reader.annotate(batch, english)
        blank = (
            np.zeros((len(texts), UNRATED), np.float32),
            np.full(len(texts), UNRATED, np.uint8),
            np.zeros(len(texts), np.int16),
        )
        analysis = Analysis(batch, languages, english, *blank)
        for language, model in self.models.items():
            if len(posts := analysis.posts_in(language)):
                _decide(model.logits(batch.only(posts)).astype(np.float32, copy=False), posts, *blank)
        return analysis


@kernel
def _decide(logits: Array, posts: Array, probabilities: Array, labels: Array, scores: Array) -> None:
    for row in range(len(posts)):
        negative, neutral, positive = logits[row, 0], logits[row, 1], logits[row, 2]
        top = max(negative, neutral, positive)
        odds = np.exp(negative - top), np.exp(neutral - top), np.exp(positive - top)
        total = odds[0] + odds[1] + odds[2]
        for label in range(UNRATED):
            probabilities[posts[row], label] = odds[label] / total
        labels[posts[row]] = 1 + (top > neutral) * (1 - 2 * (negative > positive))
        scores[posts[row]] = np.rint(SCORE_UNIT * (odds[2] - odds[0]) / total)
