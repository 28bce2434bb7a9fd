"""Lays out how each text was read, from the very analysis that the stream stores."""

from functools import cache
from itertools import pairwise

import numpy as np
from msgspec import structs

from analyzers.analysis import Analysis, Analyzer
from analyzers.arrays import Array, softmax
from analyzers.sentiment.blend import shipped_bayes
from analyzers.sentiment.lexicon import RULES, LexiconModel
from analyzers.syntax.chunker import CHUNKS, OUTSIDE
from analyzers.syntax.lemmas import lemma
from analyzers.syntax.tags import TAGS
from analyzers.text.language import ENGLISH
from analyzers.text.tokens import HASHTAG_WORD, WORD
from streamer.rows import Chunk, Explanation, Score, Sentence, Token

_bayes = cache(shipped_bayes)


def explanations(analyzer: Analyzer, analysis: Analysis, scores: list[Score], *, trees: bool) -> list[Explanation]:
    batch, is_english = analysis.batch, analysis.readers == ENGLISH
    weights = sum(
        model.token_weights(batch.only(analysis.readers == language)) * _in_posts(analysis, language)
        for language, model in analyzer.models.items()
    )
    bayes = _bayes().token_weights(batch.only(is_english))
    parts = {
        name: softmax(model.logits(batch)) @ [-1, 0, 1]
        for name, model in (("lexicon", LexiconModel()), ("nb", _bayes()))
    }
    spellings = batch.spellings(np.arange(len(batch.tokens)))
    rows = []
    for post, score in enumerate(scores):
        text, offset, first, last = score.text, batch.characters.offsets[post], batch.starts[post], batch.ends[post]
        sentences = []
        for start, end in pairwise([*(first + np.flatnonzero(batch.tokens["opens_sentence"][first:last])), last]):
            span = slice(start, end)
            tokens = batch.tokens[span]
            pieces = [text[begin - offset : stop - offset] for begin, stop in tokens[["start", "end"]].tolist()]
            shown = _tokens(
                tokens, pieces, spellings[span], np.asarray(weights)[span], bayes[span], english=bool(is_english[post])
            )
            sentences.append(Sentence(shown, _chunks(tokens, text, offset)))
        alone = {name: round(float(values[post]), 3) for name, values in parts.items() if is_english[post]}
        rows.append(Explanation(**structs.asdict(score), sentences=sentences, targets=[], parts=alone))
    return rows


def _in_posts(analysis: Analysis, language: str) -> Array:
    return np.repeat(analysis.readers == language, analysis.batch.ends - analysis.batch.starts)


def _tokens(
    tokens: Array, pieces: list[str], spellings: list[str], weights: Array, bayes: Array, *, english: bool
) -> list[Token]:
    """A hashtag stands for the words in it, and takes their weights."""
    shown: list[Token] = []
    columns = zip(
        tokens[["kind", "tag", "valence", "rules"]].tolist(),
        pieces,
        spellings,
        weights.tolist(),
        bayes.tolist(),
        strict=True,
    )
    for (kind, tag, valence, rules), piece, spelling, weight, odds in columns:
        if kind == HASHTAG_WORD:
            shown[-1].words = [*shown[-1].words, spelling]
        else:
            base = lemma(spelling, TAGS[tag]) if english and kind == WORD else spelling
            shown.append(Token(piece, TAGS[tag] if english else None, base or piece, 0))
        token = shown[-1]
        token.weight, token.lexicon, token.bayes = (
            round(old + new, 3) for old, new in ((token.weight, weight), (token.lexicon, valence), (token.bayes, odds))
        )
        token.rules = [rule for bit, rule in enumerate(RULES) if rules >> bit & 1 or rule in token.rules]
    return shown


def _chunks(tokens: Array, text: str, offset: int) -> list[Chunk]:
    bounds = pairwise([*np.flatnonzero(tokens["opens_chunk"]), len(tokens)])
    return [
        Chunk(CHUNKS[tokens["chunk"][first]], text[tokens["start"][first] - offset : tokens["end"][last - 1] - offset])
        for first, last in bounds
        if tokens["chunk"][first] != OUTSIDE
    ]
