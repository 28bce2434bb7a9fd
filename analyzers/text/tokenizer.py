"""Turns texts into a batch of tokens. Training, queries, `explain` and the stream all use this one."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import kernel, step
from analyzers.hashing import SEED, extend, find
from analyzers.text import hashtags
from analyzers.text.boundaries import Exceptions, token_at
from analyzers.text.characters import INVISIBLE, LOWER, PUNCTUATION, SPACE, UPPER, Alphabet, Characters, key_of
from analyzers.text.hashtags import LONGEST_HASHTAG, split_hashtag
from analyzers.text.sentences import mark_sentences
from analyzers.text.tokens import (
    ALL_CAPITALS,
    CAPITALISED,
    EMOTICON,
    HASHTAG,
    HASHTAG_WORD,
    LOWER_CASE,
    NUMBER,
    SIGN,
    TOKEN,
    Batch,
)
from analyzers.text.words import WordModel


@cache
def alphabet() -> Alphabet:
    return Alphabet.load()


@cache
def word_model() -> WordModel:
    return WordModel.load()


@cache
def _exceptions() -> Exceptions:
    return Exceptions.load(alphabet())


def fold(text: str) -> str:
    """A text as search sees it: lower case, with plain quotes."""
    return alphabet().read([text]).spelled(np.array([0]), np.array([len(text)]))[:-1]


def tokenize(texts: Sequence[str]) -> Batch:
    characters = alphabet().read(texts)
    tokens = np.empty(len(characters.folded), TOKEN)  # room for a token a character; pages cost only when used
    offsets = np.zeros(len(texts) + 1, np.int64)
    _cut(characters, _exceptions(), word_model(), tokens, offsets, *hashtags.scratch())
    batch = Batch(characters, tokens[: offsets[-1]], offsets[:-1], offsets[1:])
    _describe(batch, word_model())
    return batch


@step
def _place(tokens: Array, number: int, start: int, end: int, kind: int) -> int:
    tokens[number].start, tokens[number].end, tokens[number].kind = start, end, kind
    return number + 1


@kernel
def _cut(
    text: Characters, exceptions: Exceptions, words: WordModel, tokens: Array, offsets: Array, costs: Array, cuts: Array
) -> None:
    count = offsets[0]
    for post in range(len(offsets) - 1):
        start = text.offsets[post]
        while start < text.offsets[post + 1]:
            if text.classes[start] == SPACE:
                start += 1
                continue
            end, kind = token_at(text, exceptions, start)
            count = _place(tokens, count, start, end, kind)
            if kind == HASHTAG and end - start <= LONGEST_HASHTAG:
                body = place = start + 1
                split_hashtag(text, words, body, end, costs, cuts)
                while place < end:
                    cut = body + cuts[place - body]
                    if text.classes[place] != PUNCTUATION:
                        count = _place(tokens, count, place, cut, HASHTAG_WORD)
                    place = cut
            start = end
        offsets[post + 1] = count


@step
def _squeezed_key(folded: Array, start: int, end: int, longest_run: int) -> int:
    key, run = SEED, 0
    for i in range(start, end):
        run = run + 1 if i > start and folded[i] == folded[i - 1] else 1
        if run <= longest_run and folded[i] != INVISIBLE:
            key = extend(key, folded[i])
    return key


@step
def _unstretched(folded: Array, words: WordModel, start: int, end: int) -> int:
    """The likelier of the word with its runs cut to two letters ("good") and to one ("so")."""
    double, single = _squeezed_key(folded, start, end, 2), _squeezed_key(folded, start, end, 1)
    double_row, single_row = find(words.table, double), find(words.table, single)
    if single_row < 0 or double_row < 0:
        return double if single_row < 0 else single
    return single if words.costs[single_row] + 2 < words.costs[double_row] else double


@kernel
def _describe(batch: Batch, words: WordModel) -> None:
    """Fills in each token's keys and shape, and marks the sentences."""
    classes, folded = batch.characters.classes, batch.characters.folded
    for post in range(len(batch.starts)):
        for number in range(batch.starts[post], batch.ends[post]):
            token = batch.tokens[number]
            start, end = token.start, token.end
            lower, stretched = False, False
            for i in range(start, end):
                lower |= classes[i] == LOWER
                stretched |= (folded[i] == folded[i + 1]) & (folded[i] == folded[i + 2]) & (i + 2 < end)
            token.casing = (
                LOWER_CASE if classes[start] != UPPER else CAPITALISED if lower or end - start == 1 else ALL_CAPITALS
            )
            token.stretched = stretched and token.kind <= HASHTAG_WORD
            token.key = token.word = key_of(folded, start, end)
            if token.kind == NUMBER or token.kind >= HASHTAG:
                token.word = extend(SEED, -1 - token.kind)
            elif token.stretched:
                token.word = _unstretched(folded, words, start, end)
            elif token.kind in (SIGN, EMOTICON):
                token.word = _squeezed_key(folded, start, end, 1 if token.kind == EMOTICON else 2)
            token.sense, token.valence, token.rules = token.word, 0.0, 0
            token.tag, token.chunk, token.opens_chunk = 0, 0, False
        if batch.ends[post] > batch.starts[post]:
            mark_sentences(batch.characters, batch.tokens, batch.starts[post], batch.ends[post])
