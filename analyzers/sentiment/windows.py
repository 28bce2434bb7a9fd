"""A one-layer network over each word and its two neighbours, pooled over the post.

Kim, "Convolutional Neural Networks for Sentence Classification" (2014). The convolution is folded
into the word vectors when the model loads, so reading a word costs four rows added together.
"""

from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import kernel, step
from analyzers.hashing import find, table_of
from analyzers.sentiment.lexicon import CONTEXTS
from analyzers.text.tokens import Batch

CHANNELS = 64
EDGE, UNKNOWN = -2, -1  # the last two rows of the vectors; a name is an unknown word
SCALE = 256  # sums are kept in 16 bits
VALENCE_STEPS = 9


class Windows(NamedTuple):
    table: Array
    words: Array  # [word, place in the window, channel]
    cues: Array  # [cue, channel]

    @classmethod
    def folded(cls, keys: Array, vectors: Array, convolution: Array, cues: Array) -> "Windows":
        words = vectors.astype("f4") @ (SCALE * convolution)
        return cls(table_of(keys), words.astype(np.int16).reshape(-1, 3, CHANNELS), (SCALE * cues).astype(np.int16))

    def inputs(self, batch: Batch) -> tuple[Array, Array]:
        """Each token's row and cue."""
        rows, cues = np.empty(len(batch.tokens), np.int32), np.empty(len(batch.tokens), np.int32)
        _look_up(self.table, batch, rows, cues)
        return rows, cues

    def pooled(self, batch: Batch) -> Array:
        """[post, channel]: the highest activation of each channel, then the mean of each."""
        pooled = np.empty((len(batch.starts), 2 * CHANNELS), np.float32)
        _pool(self, batch, *self.inputs(batch), np.empty((2, CHANNELS), np.int32), pooled)
        return pooled

    def activations(self, batch: Batch) -> Array:
        """[token, channel], before pooling."""
        activations = np.zeros((len(batch.tokens), CHANNELS), np.float32)
        _activate(self, batch, *self.inputs(batch), activations)
        return activations


@kernel
def _look_up(table: Array, batch: Batch, rows: Array, cues: Array) -> None:
    """A cue is what the lexicon made of the token: its context and its valence."""
    for post in range(len(batch.starts)):
        for number in range(batch.starts[post], batch.ends[post]):
            token = batch.tokens[number]
            valence = int(min(max(token.valence + VALENCE_STEPS / 2, 0), VALENCE_STEPS - 1))
            rows[number], cues[number] = find(table, token.sense), valence * CONTEXTS + token.rules % CONTEXTS


@step
def _window(
    windows: Windows, rows: Array, cues: Array, first: int, number: int, last: int
) -> tuple[Array, Array, Array, Array]:
    before = rows[number - 1] if number > first else EDGE
    after = rows[number + 1] if number + 1 < last else EDGE
    return windows.words[before, 0], windows.words[rows[number], 1], windows.words[after, 2], windows.cues[cues[number]]


@step
def _activation(window: tuple[Array, Array, Array, Array], channel: int) -> np.int32:
    return max(np.int32(window[0][channel] + window[1][channel] + window[2][channel] + window[3][channel]), np.int32(0))


@kernel
def _pool(windows: Windows, batch: Batch, rows: Array, cues: Array, running: Array, pooled: Array) -> None:
    for post in range(len(pooled)):
        first, last = batch.starts[post], batch.ends[post]
        running[:] = 0
        highest, total = running[0], running[1]
        for number in range(first, last):
            window = _window(windows, rows, cues, first, number, last)
            for channel in range(len(highest)):
                activation = _activation(window, channel)
                highest[channel] = max(highest[channel], activation)
                total[channel] += activation
        share = np.float32(1 / (SCALE * max(last - first, 1)))
        for channel in range(CHANNELS):
            pooled[post, channel] = np.float32(highest[channel]) * np.float32(1 / SCALE)
            pooled[post, CHANNELS + channel] = np.float32(total[channel]) * share


@kernel
def _activate(windows: Windows, batch: Batch, rows: Array, cues: Array, activations: Array) -> None:
    for post in range(len(batch.starts)):
        for number in range(batch.starts[post], batch.ends[post]):
            window = _window(windows, rows, cues, batch.starts[post], number, batch.ends[post])
            for channel in range(CHANNELS):
                activations[number, channel] = _activation(window, channel) / SCALE
