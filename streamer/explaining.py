"""Lays out how each text was read, from the very analysis that the stream stores."""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec import structs

from analyzers.analysis import Analysis, Analyzer
from analyzers.arrays import Array, ranges, softmax
from analyzers.sentiment.blend import shipped_bayes
from analyzers.sentiment.lexicon import RULES, LexiconModel
from analyzers.syntax.chunker import CHUNKS, OUTSIDE
from analyzers.syntax.lemmas import lemma
from analyzers.syntax.tags import TAGS
from analyzers.text.tokens import HASHTAG_WORD, WORD, Batch
from streamer.rows import Chunk, Explanation, Score, Sentence, Token

_bayes = cache(shipped_bayes)


def explanations(analyzer: Analyzer, analysis: Analysis, scores: list[Score], *, trees: bool) -> list[Explanation]:
    batch, weights = analysis.batch, np.zeros(analysis.batch.size)
    for language, model in analyzer.models.items():
        part = batch.only(analysis.posts_in(language))
        numbers = ranges(part.starts, part.ends)
        weights[numbers] = model.token_weights(part)[numbers]
    bayes, spellings = _bayes().token_weights(batch.only(analysis.english)), batch.spellings()
    parts = {
        name: softmax(model.logits(batch)) @ [-1, 0, 1]
        for name, model in (("lexicon", LexiconModel()), ("nb", _bayes()))
    }
    rows = []
    for post, score in enumerate(scores):
        reading = _Reading(batch, score.text, batch.characters.offsets[post], bool(analysis.english[post]))
        first, last = batch.starts[post], batch.ends[post]
        spans = [
            slice(*bounds)
            for bounds in pairwise([*(first + np.flatnonzero(batch.tokens.opens_sentence[first:last])), last])
        ]
        sentences = [Sentence(reading.tokens(span, spellings, weights, bayes), reading.chunks(span)) for span in spans]
        alone = {name: round(float(values[post]), 3) for name, values in parts.items() if reading.is_english}
        rows.append(Explanation(**structs.asdict(score), sentences=sentences, targets=[], parts=alone))
    return rows


class _Reading(NamedTuple):
    """One post of a batch."""

    batch: Batch
    text: str
    offset: int
    is_english: bool

    def piece(self, first: int, last: int) -> str:
        return self.text[self.batch.tokens.start[first] - self.offset : self.batch.tokens.end[last] - self.offset]

    def tokens(self, span: slice, spellings: list[str], weights: Array, bayes: Array) -> list[Token]:
        """A hashtag stands for the words in it, and takes their weights."""
        kinds, notes, shown = self.batch.tokens.kind, self.batch.notes, list[Token]()
        for i in range(span.start, span.stop):
            if kinds[i] == HASHTAG_WORD:
                shown[-1].words = [*shown[-1].words, spellings[i]]
            else:
                tag = TAGS[notes.tag[i]] if self.is_english else "FW"
                base = lemma(spellings[i], tag) if self.is_english and kinds[i] == WORD else spellings[i]
                shown.append(Token(self.piece(i, i), tag, base or self.piece(i, i), 0))
            token = shown[-1]
            token.weight, token.lexicon, token.bayes = (
                round(old + float(new[i]), 3)
                for old, new in ((token.weight, weights), (token.lexicon, notes.valence), (token.bayes, bayes))
            )
            token.rules = [
                rule for bit, rule in enumerate(RULES) if int(notes.rules[i]) >> bit & 1 or rule in token.rules
            ]
        return shown

    def chunks(self, span: slice) -> list[Chunk]:
        notes = self.batch.notes
        bounds = pairwise([*(span.start + np.flatnonzero(notes.opens_chunk[span])), span.stop])
        return [
            Chunk(CHUNKS[notes.chunk[first]], self.piece(first, last - 1))
            for first, last in bounds
            if notes.chunk[first] != OUTSIDE
        ]
