"""A hidden Markov part-of-speech tagger, decoded by Viterbi.

After Brants, "TnT" (2000): unknown words are judged by their suffix and capitals. In place of tag
trigrams, frequent words have states of their own, which is as accurate and several times faster.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from analyzers import models
from analyzers.arrays import Array
from analyzers.compiled import fixed_kernel, item_at, prefetch, step
from analyzers.hashing import extend, find, table_of
from analyzers.text.characters import key_of
from analyzers.text.tokens import CAPITALISED, HASHTAG_WORD, STRETCHED, Batch

CANDIDATES = 4  # states that one word may take
LONGEST_SUFFIX = 4
SHAPES = 4  # three casings, and a capital that only opens a sentence
BOUNDARY = 0  # the state before and after a sentence
# Log probabilities are whole multiples of CANDIDATES, so a score's low bits are free to say whose it is.
LOG_UNIT, IMPOSSIBLE = 16 * CANDIDATES, -8000
LOW = CANDIDATES - 1

CHOICE = np.dtype([("state", np.uint16), ("emission", np.int16)])


class Tagger(NamedTuple):
    rows: Array  # by word: its own, or that of its suffix, found once when the model is built
    suffixes: Array  # a table of rows
    choices: Array  # [row and shape, candidate]: log P(word | state), up to a constant
    arrivals: Array  # log P(row | the state before is the column)
    tags: Array  # each state's tag

    @classmethod
    def of(cls, arrays: dict[str, Array]) -> "Tagger":
        return cls(
            arrays["rows"],
            table_of(arrays["keys"]),
            arrays["choices"].reshape(-1, CANDIDATES),
            arrays["transitions"].T.copy(),
            arrays["tags"],
        )

    @classmethod
    @cache
    def load(cls) -> "Tagger":
        return cls.of(models.load("tagger"))

    def tag(self, batch: Batch) -> None:
        _tag(self, batch, np.empty(batch.size, np.uint32), np.empty(batch.size, np.uint8))


def log_units(probabilities: Array) -> Array:
    return np.asarray(np.rint(np.log(probabilities) * LOG_UNIT / CANDIDATES) * CANDIDATES, np.int16)


@step
def shape_of(casing: int, opens_sentence: bool) -> int:
    return casing * (casing != STRETCHED) + (SHAPES - 1 - CAPITALISED) * (opens_sentence & (casing == CAPITALISED))


@step
def suffix_key(folded: Array, end: int, length: int, kind: int) -> int:
    return extend(key_of(folded, end - length, end), -1 - max(kind, HASHTAG_WORD))


@step
def row_of(tagger: Tagger, batch: Batch, i: int) -> int:
    """The word's row, or that of its longest known suffix. Every kind of token has an empty one."""
    tokens = batch.tokens
    row, length = item_at(tagger.rows, tokens.word[i]), min(LONGEST_SUFFIX, tokens.end[i] - tokens.start[i])
    while row < 0:
        row = find(tagger.suffixes, suffix_key(batch.characters.folded, tokens.end[i], length, tokens.kind[i]))
        length -= 1
    return int(row)


Four = tuple[Any, Any, Any, Any]


@step
def _best_way(arrivals: Array, states: Four, scores: Four) -> int:
    """The best score of arriving from one of four candidates, with that candidate in its low bits."""
    first, second = scores[0] + arrivals[states[0]], scores[1] + arrivals[states[1]] + 1
    third, fourth = scores[2] + arrivals[states[2]] + 2, scores[3] + arrivals[states[3]] + 3
    return int(max(max(first, second), max(third, fourth)))


@step
def _step(tagger: Tagger, choice: Any, states: Four, scores: Four) -> int:
    return int(_best_way(tagger.arrivals[choice.state], states, scores) + choice.emission)


@fixed_kernel
def _tag(tagger: Tagger, batch: Batch, rows: Array, backs: Array) -> None:
    """Candidates are written out four times over, so that the whole column stays in registers."""
    tokens, choices, start = batch.tokens, tagger.choices, np.uint16(BOUNDARY)
    for post in range(len(batch.starts)):
        first, last = batch.starts[post], batch.ends[post]
        for i in range(first, last):
            rows[i] = row_of(tagger, batch, i) * SHAPES + shape_of(tokens.casing[i], tokens.opens_sentence[i])
            prefetch(choices, rows[i] * CANDIDATES)
        states, scores = (start, start, start, start), (0, 0, 0, 0)
        for i in range(first, last):
            if tokens.opens_sentence[i]:  # all paths meet, and only the best goes on
                best = _best_way(tagger.arrivals[BOUNDARY], states, scores) & LOW
                states, scores = (start, start, start, start), (best, IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE)
            a, b, c, d = choices[rows[i], 0], choices[rows[i], 1], choices[rows[i], 2], choices[rows[i], 3]
            ways = (
                _step(tagger, a, states, scores),
                _step(tagger, b, states, scores),
                _step(tagger, c, states, scores),
                _step(tagger, d, states, scores),
            )
            backs[i] = ways[0] & LOW | (ways[1] & LOW) << 2 | (ways[2] & LOW) << 4 | (ways[3] & LOW) << 6
            states = (a.state, b.state, c.state, d.state)
            scores = (ways[0] & ~LOW, ways[1] & ~LOW, ways[2] & ~LOW, ways[3] & ~LOW)
        chosen = _best_way(tagger.arrivals[BOUNDARY], states, scores) & LOW
        for i in range(last - 1, first - 1, -1):
            batch.annotations.tag[i] = tagger.tags[choices[rows[i], chosen].state]
            chosen = backs[i] >> 2 * chosen & LOW
