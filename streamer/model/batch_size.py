"""How much text is analysed at once, which is what bounds memory."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, starmap

import numpy as np

from analyzers.search.index import MOST_POSTS
from streamer.model.limits import BATCH_CHARACTERS

_LEAST_LENGTH = BATCH_CHARACTERS // MOST_POSTS + 1  # characters that a text counts as, to keep within MOST_POSTS


def batch_slices(texts: Sequence[str]) -> Iterator[slice]:
    """Slices of the texts, about equal in size, each small enough to analyse at once."""
    room = np.fromiter(map(len, texts), np.int64, len(texts)).clip(_LEAST_LENGTH).cumsum()
    total = int(room.max(initial=0))
    limits = np.linspace(0, total, -(-total // BATCH_CHARACTERS) + 1)
    return starmap(slice, pairwise(np.unique(room.searchsorted(limits, "right")).tolist()))


def first_that_fit(texts: list[str], characters: int = BATCH_CHARACTERS) -> list[str]:
    """As many of the first texts as fit."""
    return texts[: bisect_right(list(accumulate(map(len, texts))), characters)]
