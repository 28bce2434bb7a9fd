"""Finds words that stand in a given order, by intersecting their postings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array, is_among, offsets_of
from analyzers.compiled import kernel, step
from analyzers.search.index import PLACE_BITS, Index, index_of
from analyzers.text.characters import composed
from analyzers.text.tokenizer import tokenize


class Sequences(NamedTuple):
    """Words or phrases to look for, each as index keys at places counted from its start."""

    keys: Array
    places: Array
    offsets: Array

    @classmethod
    def of(cls, phrases: Sequence[str]) -> "Sequences":
        """Phrases are read exactly as posts are, by indexing them."""
        # A hashtag's words keep their places but are not asked for: capitals may have split it otherwise.
        index = index_of(tokenize([*map(composed, phrases)]), hashtag_words=False)
        order = np.argsort(index.postings, kind="stable")
        keys, postings = np.repeat(index.keys, index.counts)[order], index.postings[order].astype(np.int64)
        offsets = offsets_of(np.bincount(postings >> PLACE_BITS, minlength=len(phrases)))
        return cls(keys, postings & ((1 << PLACE_BITS) - 1), offsets)

    @classmethod
    def joined(cls, parts: Sequence["Sequences"]) -> "Sequences":
        keys, places, lengths = ([np.empty(0, np.int64)] for _ in range(3))
        for part in parts:
            keys.append(part.keys)
            places.append(part.places)
            lengths.append(np.diff(part.offsets))
        return cls(np.concatenate(keys), np.concatenate(places), offsets_of(np.concatenate(lengths)))

    def found_in(self, index: Index) -> tuple[Array, Array]:
        """How many postings each phrase has in the index, and those postings."""
        bounds, rows = offsets_of(index.counts), index.keys.searchsorted(self.keys)
        starts, ends = bounds[rows], bounds[rows + is_among(self.keys, index.keys)]
        room = np.minimum.reduceat(np.append(ends - starts, len(index.postings)), self.offsets[:-1]).sum()
        counts, found = np.zeros(len(self.offsets) - 1, np.uint32), np.empty(room, np.uint32)
        total = _intersect(self, index.postings, starts, ends, counts, found)
        return counts, found[:total]


@step
def _first_at_least(postings: Array, low: int, end: int, wanted: int) -> int:
    """Gallops ahead, then halves back."""
    stride = 1
    while low + stride < end and postings[low + stride] < wanted:
        low, stride = low + stride, stride * 2
    high = min(low + stride, end)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if postings[middle] < wanted else (low, middle)
    return low


@kernel
def _intersect(phrases: Sequences, postings: Array, starts: Array, ends: Array, counts: Array, found: Array) -> int:
    total = 0
    for phrase in range(len(counts)):
        first, last = phrases.offsets[phrase], phrases.offsets[phrase + 1]
        if first == last:
            continue
        rarest = first
        for word in range(first, last):
            if ends[word] - starts[word] < ends[rarest] - starts[rarest]:
                rarest = word
        for posting in postings[starts[rarest] : ends[rarest]]:
            whole = True
            for word in range(first, last):
                if whole and word != rarest:
                    wanted = np.int64(posting) + phrases.places[word] - phrases.places[rarest]
                    starts[word] = _first_at_least(postings, starts[word], ends[word], wanted)
                    whole = starts[word] < ends[word] and postings[starts[word]] == wanted
            found[total] = posting
            total, counts[phrase] = total + whole, counts[phrase] + whole
    return total
