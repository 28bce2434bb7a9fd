"""A one-layer network over each word and its two neighbours, pooled over the post.

Kim, "Convolutional Neural Networks for Sentence Classification" (2014). The convolution is folded
into the word vectors when the model loads, so reading a word costs four rows added together.
"""

from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array, ranges
from analyzers.compiled import between, fixed_kernel
from analyzers.sentiment.lexicon import CONTEXTS
from analyzers.text.tokenizer import word_model
from analyzers.text.tokens import Annotations, Batch

CHANNELS = 64
EDGE, UNKNOWN_WORD = -2, -1  # the last two rows of the vectors: beyond the post, and a name or an unknown word
SCALE = 24  # parts of an activation are kept in 8 bits, and sums in 16
VALENCE_STEPS = 9


class Windows(NamedTuple):
    rows: Array  # by word
    parts: Array  # [row, place in the window, channel]
    cues: Array  # [cue, channel]

    @classmethod
    def folded(cls, keys: Array, vectors: Array, convolution: Array, cues: Array) -> "Windows":
        scaled = (SCALE * convolution).astype("f4")
        parts = np.empty((len(vectors), 3 * CHANNELS), np.int8)
        for some, folded in zip(np.array_split(vectors, 300), np.array_split(parts, 300), strict=True):  # in cache
            folded[:] = np.rint(some @ scaled).clip(-127, 127)
        rows = word_model().by_row(keys, np.arange(len(keys)), UNKNOWN_WORD, "i4")
        return cls(rows, parts.reshape(-1, 3, CHANNELS), (SCALE * cues).round().astype(np.int16))

    def inputs(self, batch: Batch) -> tuple[Array, Array]:
        """Each token's row, and its cue: what the lexicon made of its context and valence."""
        rows, cues = np.empty(batch.size, np.int32), np.empty(batch.size, np.uint8)
        _look_up(self.rows, batch.annotations, rows, cues)
        return rows, cues

    def pooled(self, batch: Batch) -> Array:
        """[post, channel]: the highest activation in the post, times SCALE."""
        return self._highest(batch, batch.starts, batch.ends, batch.starts, batch.ends)

    def activations(self, batch: Batch) -> Array:
        """[token of each post in turn, channel], before pooling."""
        numbers, lengths = ranges(batch.starts, batch.ends), batch.ends - batch.starts
        return self._highest(
            batch, numbers, numbers + 1, np.repeat(batch.starts, lengths), np.repeat(batch.ends, lengths)
        )

    def shares(self, rows: Array, activations: Array) -> tuple[Array, Array]:
        """For one post, as [place, channel]: the tokens of each channel's best window, and their parts in it.

        A neighbour's part is how far it differs from a word with no meaning. The rest is the centre's.
        """
        centres, highest, channels = activations.argmax(axis=0), activations.max(axis=0), np.arange(CHANNELS)
        places = (centres + np.array([[-1], [0], [1]])).clip(0, len(rows) - 1)
        before, after = (
            self.parts[rows[places[side]], side, channels] - self.parts[UNKNOWN_WORD, side].astype(int)
            for side in (0, 2)
        )
        return places, np.array([before, highest - before - after, after]) * (highest > 0)

    def _highest(self, batch: Batch, firsts: Array, lasts: Array, starts: Array, ends: Array) -> Array:
        highest = np.zeros((len(firsts), CHANNELS), np.int16)
        _pool(self, *self.inputs(batch), firsts, lasts, starts, ends, highest)
        return highest


@fixed_kernel
def _look_up(row_of_word: Array, annotations: Annotations, rows: Array, cues: Array) -> None:
    for i in range(len(rows)):
        valence = int(min(max(annotations.valence[i] + VALENCE_STEPS / 2, 0), VALENCE_STEPS - 1))
        rows[i], cues[i] = row_of_word[annotations.sense[i]], valence * CONTEXTS + annotations.rules[i] % CONTEXTS


@fixed_kernel
def _pool(
    windows: Windows, rows: Array, cues: Array, firsts: Array, lasts: Array, starts: Array, ends: Array, highest: Array
) -> None:
    """Over each span of tokens from a first to a last, within a post that has that start and end."""
    for span in range(len(highest)):
        best = highest[span]
        for i in between(firsts[span], lasts[span]):
            before = windows.parts[rows[i - 1] if i > starts[span] else EDGE, 0]
            after = windows.parts[rows[i + 1] if i + 1 < ends[span] else EDGE, 2]
            word, cue = windows.parts[rows[i], 1], windows.cues[cues[i]]
            for channel in range(CHANNELS):
                best[channel] = max(
                    best[channel], np.int16(before[channel] + word[channel] + after[channel] + cue[channel])
                )
