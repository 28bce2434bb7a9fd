"""A hidden Markov part-of-speech tagger, decoded by Viterbi.

After Brants, "TnT" (2000): unknown words are judged by their suffix and capitals. In place of tag
trigrams, frequent words have states of their own, which is as accurate and several times faster.
"""

from typing import NamedTuple

import numpy as np

from analyzers import models
from analyzers.arrays import Array
from analyzers.compiled import kernel, step
from analyzers.hashing import extend, find, table_of
from analyzers.text.characters import key_of
from analyzers.text.sentences import sentence_end
from analyzers.text.tokens import CAPITALISED, HASHTAG_WORD, Batch

CANDIDATES = 4  # states that one word may take
LONGEST_SUFFIX = 4
SHAPES = 4  # the three casings, and a capital that only opens a sentence
BOUNDARY = 0  # the state before and after a sentence


class Tagger(NamedTuple):
    table: Array  # words and suffixes
    states: Array  # [row, shape, candidate], likeliest first, then BOUNDARY as filler
    emissions: Array  # the same shape: log P(word | state), up to a constant
    transitions: Array  # log P(column | row)
    tags: Array  # each state's tag

    @classmethod
    def load(cls) -> "Tagger":
        arrays = models.load("tagger")
        return cls(
            table_of(arrays["keys"]),
            arrays["states"],
            arrays["emissions"].astype("f4"),
            arrays["transitions"].astype("f4"),
            arrays["tags"],
        )

    def tag(self, batch: Batch) -> None:
        longest = int((batch.ends - batch.starts).max(initial=0))
        trellis = np.empty((longest + 1, CANDIDATES), _NODE)
        _tag(self, batch, trellis)


_NODE = np.dtype([("state", np.int16), ("back", np.int16), ("score", np.float32)])


@step
def shape_of(casing: int, opens_sentence: bool) -> int:
    return SHAPES - 1 if opens_sentence and casing == CAPITALISED else casing


@step
def suffix_key(folded: Array, end: int, length: int, kind: int) -> int:
    return extend(key_of(folded, end - length, end), -1 - max(kind, HASHTAG_WORD))


@step
def _row(tagger: Tagger, batch: Batch, number: int) -> int:
    """The word's row, or that of its longest known suffix. Every kind of token has an empty one."""
    token = batch.tokens[number]
    row, length = find(tagger.table, token.word), min(LONGEST_SUFFIX, token.end - token.start)
    while row < 0:
        row = find(tagger.table, suffix_key(batch.characters.folded, token.end, length, token.kind))
        length -= 1
    return row


@step
def _best_way_to(tagger: Tagger, column: Array, width: int, state: int) -> tuple[int, float]:
    back, best = 0, column[0].score + tagger.transitions[column[0].state, state]
    for candidate in range(1, width):
        score = column[candidate].score + tagger.transitions[column[candidate].state, state]
        if score > best:
            back, best = candidate, score
    return back, best


@step
def _viterbi(tagger: Tagger, batch: Batch, first: int, last: int, trellis: Array) -> None:
    """Tags one sentence."""
    trellis[0, 0].state, trellis[0, 0].score, width = BOUNDARY, 0.0, 1
    for i in range(last - first):
        token = batch.tokens[first + i]
        row, shape = _row(tagger, batch, first + i), shape_of(token.casing, token.opens_sentence)
        count = 0
        while count < CANDIDATES and tagger.states[row, shape, count] != BOUNDARY:
            node = trellis[i + 1, count]
            node.state = tagger.states[row, shape, count]
            node.back, score = _best_way_to(tagger, trellis[i], width, node.state)
            node.score = score + tagger.emissions[row, shape, count]
            count += 1
        width = count
    chosen, _ = _best_way_to(tagger, trellis[last - first], width, BOUNDARY)
    for i in range(last - first, 0, -1):
        batch.tokens[first + i - 1].tag = tagger.tags[trellis[i, chosen].state]
        chosen = trellis[i, chosen].back


@kernel
def _tag(tagger: Tagger, batch: Batch, trellis: Array) -> None:
    for post in range(len(batch.starts)):
        first = batch.starts[post]
        while first < batch.ends[post]:
            last = sentence_end(batch.tokens, first, batch.ends[post])
            _viterbi(tagger, batch, first, last, trellis)
            first = last
