"""The small network that the shipped models share. It reads each word with its neighbours and a memory of the rest.

The windows are those of Kim, "Convolutional Neural Networks for Sentence Classification" (2014). The memory is the
gated average of Bradbury et al., "Quasi-Recurrent Neural Networks" (2017), and lets a negation or a question reach far.
Both are folded into the word vectors when the model loads, so reading a word costs a few rows added together.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array, offsets_of
from analyzers.compiled import fixed_kernel, place_in, prefetch
from analyzers.sentiment.linear import CLASSES
from analyzers.text.tokens import Batch

CHANNELS, MEMORIES, HIDDEN = 64, 32, 32  # the first channels each have a memory
UNITS = -(-(HIDDEN + CLASSES) // 8) * 8  # the hidden units and the classes, padded to whole vector registers
MEMORY_GAIN = 4  # the most that a memory adds to its channel
EDGE, UNKNOWN_WORD = -2, -1  # the last two rows of the vectors: beyond the post, and a name or an unknown word
BEFORE, WORD, AFTER, GATES = range(4)
SCALE = 24  # parts of an activation are kept in 8 bits, and sums in 16
KEPT_UNIT, KEPT_OFFSET = 255, 128  # the share of a memory that a word keeps, as a signed byte
WRITTEN_UNIT = 127
AHEAD = 8  # tokens


class Reading(NamedTuple):
    """A batch as the network takes it."""

    rows: Array  # by token
    cues: Array  # by token
    votes: Array  # [post, vote], from other models


class Network(NamedTuple):
    parts: Array  # [row, place in the window or GATES, channel]
    cues: Array  # [cue, channel]
    layer: Array  # [channel or vote, hidden unit]; the last columns go straight to the classes
    output: Array  # [class, hidden unit]
    bias: Array

    @classmethod
    def folded(cls, arrays: Mapping[str, Array]) -> "Network":
        vectors, convolution = arrays["vectors"], arrays["convolution"].astype("f4")
        parts, pieces = np.empty((len(vectors), 4 * CHANNELS), np.int8), len(vectors) // 150 + 1
        for some, folded in zip(
            np.array_split(vectors, pieces), np.array_split(parts, pieces), strict=True
        ):  # in cache
            windows, keeps, writes = np.split(some @ convolution, [3 * CHANNELS, 3 * CHANNELS + MEMORIES], axis=1)
            kept = KEPT_UNIT / 2 * (1 + np.tanh(keeps / 2)) - KEPT_OFFSET
            folded[:] = np.rint(np.hstack([SCALE * windows, kept, WRITTEN_UNIT * np.tanh(writes)])).clip(-128, 127)
        straight, output = np.split(arrays["output"], [-HIDDEN], axis=1)
        layer = np.pad(np.hstack([arrays["hidden"].T, straight.T]), ((0, 0), (0, UNITS - HIDDEN - CLASSES)))
        layer[:CHANNELS] /= SCALE
        cues = (SCALE * arrays["cues"]).round().astype(np.int16)
        return cls(parts.reshape(-1, 4, CHANNELS), cues, np.ascontiguousarray(layer), output.copy(), arrays["bias"])

    def logits(self, batch: Batch, reading: Reading) -> Array:
        logits = np.empty((len(batch.starts), CLASSES), np.float32)
        pooled = self._highest(batch, reading, np.arange(len(logits) + 1), 0)
        _classify(self, pooled, reading.votes, np.empty(UNITS, np.float32), logits)
        return logits

    def shares(self, batch: Batch, reading: Reading) -> tuple[Array, Array]:
        """Parts of the positive logit less the negative: each token's, and for each post, that of a unit of each vote.

        The hidden units have no bias, so given which of them a post turns on, the network is linear.
        """
        offsets = offsets_of(batch.ends - batch.starts)
        posts = np.split(self._highest(batch, reading, offsets, 1), offsets[1:])
        weights, slopes = np.zeros(batch.size), np.zeros((len(batch.starts), len(self.layer)))
        hidden, straight = self.layer[:, :HIDDEN], self.layer[:, HIDDEN + 2] - self.layer[:, HIDDEN]
        for post, (first, last, activations) in enumerate(zip(batch.starts, batch.ends, posts, strict=False)):
            if last > first:
                is_on = np.append(activations.max(axis=0), reading.votes[post]) @ hidden > 0
                slopes[post] = straight + hidden @ (is_on * (self.output[2] - self.output[0]))
                places, parts = self._parts_of_peaks(reading.rows[first:last], activations)
                np.add.at(weights, first + places, parts * slopes[post, :CHANNELS])
        return weights, slopes[:, CHANNELS:]

    def _parts_of_peaks(self, rows: Array, activations: Array) -> tuple[Array, Array]:
        """For one post, as [place, channel]: the tokens of each channel's best window, and their parts in it.

        A neighbour's part is how far it differs from a word with no meaning. The rest is the centre's.
        """
        centres, highest, channels = activations.argmax(axis=0), activations.max(axis=0), np.arange(CHANNELS)
        places = (centres + np.array([[-1], [0], [1]])).clip(0, len(rows) - 1)
        before, after = (
            self.parts[rows[places[side]], side, channels] - self.parts[UNKNOWN_WORD, side].astype(int)
            for side in (BEFORE, AFTER)
        )
        return places, np.array([before, highest - before - after, after]) * (highest > 0)

    def _highest(self, batch: Batch, reading: Reading, offsets: Array, stride: int) -> Array:
        """Activations times SCALE: with a stride of 0 each post's highest, and with 1 each token's own."""
        highest = np.zeros((offsets[-1], CHANNELS), np.int16)
        scratch = np.zeros(MEMORIES, np.float32), np.zeros(CHANNELS, np.int16)
        _pool(self, reading, batch.starts, batch.ends, offsets.astype(np.int64), stride, *scratch, highest)
        return highest


@fixed_kernel
def _pool(
    network: Network,
    reading: Reading,
    starts: Array,
    ends: Array,
    offsets: Array,
    stride: int,
    memory: Array,
    remembered: Array,
    highest: Array,
) -> None:
    rows, parts = reading.rows, network.parts
    for post in range(len(starts)):
        for channel in range(MEMORIES):
            memory[channel], remembered[channel] = 0, 0
        for i in range(starts[post], ends[post]):
            for place in range(GATES + 1):  # a rare word's row is seldom in the cache
                prefetch(parts, (rows[min(i + AHEAD, len(rows) - 1)] * (GATES + 1) + place) * CHANNELS)
            before = parts[place_in(parts, rows[i - 1] if i > starts[post] else EDGE), BEFORE]
            after = parts[place_in(parts, rows[i + 1] if i + 1 < ends[post] else EDGE), AFTER]
            row = place_in(parts, rows[i])
            word, gates, cue = parts[row, WORD], parts[row, GATES], network.cues[reading.cues[i]]
            best = highest[offsets[post] + stride * (i - starts[post])]
            for channel in range(CHANNELS):
                window = before[channel] + word[channel] + after[channel] + cue[channel]
                best[channel] = max(best[channel], np.int16(window + remembered[channel]))
            for channel in range(MEMORIES):
                kept = (np.float32(gates[channel]) + np.float32(KEPT_OFFSET)) * np.float32(1 / KEPT_UNIT)
                written = np.float32(gates[MEMORIES + channel]) * np.float32(MEMORY_GAIN * SCALE / WRITTEN_UNIT)
                memory[channel] = written + kept * (memory[channel] - written)
                remembered[channel] = np.int16(np.rint(memory[channel]))


@fixed_kernel
def _classify(network: Network, pooled: Array, votes: Array, sums: Array, logits: Array) -> None:
    """Not a matrix product: BLAS rounds differently by batch size, and a post's score must not depend on its batch."""
    layer = network.layer
    for post in range(len(logits)):
        sums[:] = 0
        for row in range(0, CHANNELS, 4):  # four at a time, to spare loading and storing the sums
            a, b = np.float32(pooled[post, row]), np.float32(pooled[post, row + 1])
            c, d = np.float32(pooled[post, row + 2]), np.float32(pooled[post, row + 3])
            for unit in range(UNITS):
                two = sums[unit] + a * layer[row, unit] + b * layer[row + 1, unit]
                sums[unit] = two + c * layer[row + 2, unit] + d * layer[row + 3, unit]
        for row in range(CHANNELS, len(layer)):
            for unit in range(UNITS):
                sums[unit] += votes[post, row - CHANNELS] * layer[row, unit]
        for label in range(CLASSES):
            logit = network.bias[label] + sums[HIDDEN + label]
            for unit in range(HIDDEN):
                logit += max(sums[unit], np.float32(0)) * network.output[label, unit]
            logits[post, label] = logit
