"""Names kept as one run of bytes, a line each, so that a million terms need not become a million objects."""

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import kernel


class TermNames:
    def __init__(self, text: bytes) -> None:
        self._text = np.frombuffer(text, np.uint8)
        self.offsets = np.append(0, np.flatnonzero(self._text == ord("\n")) + 1)

    def picked(self, numbers: Array) -> bytes:
        starts, ends = self.offsets[numbers], self.offsets[numbers + 1]
        picked = np.empty((ends - starts).sum(), np.uint8)
        _copy(self._text, starts, ends, picked)
        return picked.tobytes()


@kernel
def _copy(text: Array, starts: Array, ends: Array, picked: Array) -> None:
    length = 0
    for line in range(len(starts)):
        for i in range(starts[line], ends[line]):
            picked[length], length = text[i], length + 1
