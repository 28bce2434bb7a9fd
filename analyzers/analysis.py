"""The whole analysis of a batch: tokens, language, tags, chunks, opinion words, label and score."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from analyzers.arrays import Array, softmax
from analyzers.sentiment.entries import Entries
from analyzers.sentiment.lexicon import read_opinions
from analyzers.series.marks import SCORE_UNIT, UNRATED
from analyzers.syntax.chunker import chunk
from analyzers.syntax.hmm import Tagger
from analyzers.text.language import ENGLISH, UNDETERMINED, identify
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
    readers: Array  # the language of the model that each post goes to
    probabilities: Array  # [post, class]; zero when unrated
    labels: Array  # indexes into LABELS
    scores: Array  # P(positive) - P(negative), in thousandths; zero when unrated


class Reader:
    """Everything short of scoring. Tags, chunks and the lexicon are for English alone."""

    def __init__(self, own_words: Mapping[str, float] | None = None) -> None:
        self._tagger = Tagger.load()
        self._entries = Entries.load(own_words or {})
        self._own_entries = self._entries.only_own()

    def annotate(self, batch: Batch, english: Array) -> None:
        part = batch.only(english)
        self._tagger.tag(part)
        chunk(part)
        read_opinions(self._entries, part)
        if len(part.starts) < len(batch.starts):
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
        languages, has_words = identify(batch, stated_languages)
        # Emoji and emoticons mean the same everywhere.
        readers = np.where((languages == UNDETERMINED) & ~has_words, ENGLISH, languages)
        self.reader.annotate(batch, readers == ENGLISH)
        probabilities, labels = np.zeros((len(texts), UNRATED), np.float32), np.full(len(texts), UNRATED, np.uint8)
        for language, model in self.models.items():
            if len(posts := np.flatnonzero(readers == language)):
                logits = model.logits(batch.only(posts))
                probabilities[posts], labels[posts] = softmax(logits), logits.argmax(axis=1)
        scores = np.rint(SCORE_UNIT * (probabilities[:, 2] - probabilities[:, 0])).astype(np.int16)
        return Analysis(batch, languages, readers, probabilities, labels, scores)
