"""How much text is analysed at once, which is what bounds memory."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, starmap

import numpy as np

from analyzers.search.index import MOST_POSTS
from streamer.model.limits import BATCH_CHARACTERS

_LEAST_ROOM = BATCH_CHARACTERS // MOST_POSTS + 1  # that a text takes, so that an index can number a portion's posts


def batch_slices(texts: Sequence[str]) -> Iterator[slice]:
    """Stretches of about equal size."""
    room = np.fromiter(map(len, texts), np.int64, len(texts)).clip(_LEAST_ROOM).cumsum()
    total = int(room.max(initial=0))
    limits = np.linspace(0, total, -(-total // BATCH_CHARACTERS) + 1)
    return starmap(slice, pairwise(np.unique(room.searchsorted(limits, "right")).tolist()))


def first_that_fit(texts: list[str], characters: int = BATCH_CHARACTERS) -> list[str]:
    """As many of the first texts as fit."""
    return texts[: bisect_right(list(accumulate(map(len, texts))), characters)]
