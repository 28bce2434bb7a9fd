"""An inverted index of one batch: for each term, the posts and places where it stands.

Watches, search and term counts all read this one structure, which is why they always agree.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array, offsets_of, run_starts
from analyzers.compiled import kernel, prefetch, step
from analyzers.hashing import empty_table, find, put
from analyzers.search.term_names import TermNames
from analyzers.text.characters import INVISIBLE, key_of
from analyzers.text.tokens import HASHTAG, HASHTAG_WORD, LINK, MENTION, Batch

PLACE_BITS = 16  # a posting is a post's number over a place in it
MOST_POSTS = 1 << (32 - PLACE_BITS)
HASH_BITS = 48  # above them stand a term's first two letters, so that a prefix is a range of keys
BLOCK_POSTINGS = 2048

_TERM = np.dtype([("key", np.int64), ("start", np.int32), ("end", np.int32), ("count", np.int64)])


class Index(NamedTuple):
    keys: Array  # ascending
    counts: Array  # of each term's postings
    postings: Array  # term by term, ascending within each
    names: bytes  # a line a term

    @classmethod
    def joined(cls, blocks: Sequence["Index"]) -> "Index":
        keys, counts, postings, names = zip(_EMPTY, *blocks, strict=True)
        return cls(np.concatenate(keys), np.concatenate(counts), np.concatenate(postings), b"".join(names))

    def blocks(self) -> Iterator["Index"]:
        """Pieces small enough to fetch for one word."""
        offsets = offsets_of(self.counts)
        name_offsets = TermNames(self.names).offsets
        cuts = np.flatnonzero(run_starts(offsets[:-1] // BLOCK_POSTINGS) | (self.counts > BLOCK_POSTINGS))
        for first, last in pairwise([*cuts.tolist(), len(self.keys)]):
            postings = self.postings[offsets[first] : offsets[last]]
            names = self.names[name_offsets[first] : name_offsets[last]]
            yield Index(self.keys[first:last], self.counts[first:last], postings, names)

    def only(self, kept: Array) -> "Index":
        """For the posts that a mask keeps, numbered anew. Terms that only the others had are left out."""
        posts = self.postings >> PLACE_BITS
        rows, numbers = kept[posts], (kept.cumsum() - 1).astype(np.uint32)
        counts = np.diff(offsets_of(rows)[offsets_of(self.counts)]).astype(np.uint32)
        terms = np.flatnonzero(counts)
        postings = (numbers[posts] << PLACE_BITS | self.postings & ((1 << PLACE_BITS) - 1))[rows]
        return Index(self.keys[terms], counts[terms], postings, TermNames(self.names).picked(terms))

    def spellings(self) -> list[str]:
        return self.names.decode().split("\n")[:-1]


_EMPTY = Index(np.empty(0, np.int64), np.empty(0, np.uint32), np.empty(0, np.uint32), b"")


def prefix_range(prefix: str) -> tuple[int, int]:
    """The lowest and highest key of a term that may start with these folded letters."""
    second = (ord(prefix[1]) & 0xFF,) * 2 if len(prefix) > 1 else (0, 0xFF)
    low, high = (((ord(prefix[0]) & 0x7F) << 8 | letter) << HASH_BITS for letter in second)
    return low, high | ((1 << HASH_BITS) - 1)


def index_of(batch: Batch, *, hashtag_words: bool = True) -> Index:
    """A hashtag is indexed as itself, as a word, and as the words in it; a mention as itself and as a word."""
    numbers, postings = np.empty(2 * batch.size, np.int32), np.empty(2 * batch.size, np.uint32)
    capacity, found, count = 256 + batch.size // 32, -1, 0
    while found < 0:  # a table sized for the worst case would miss the cache
        capacity *= 4
        terms = np.zeros(capacity, _TERM)
        found, count = _gather(batch, hashtag_words, empty_table(capacity), terms, numbers, postings)
    order = np.argsort(terms["key"][:found])
    terms = terms.take(order)
    places = np.empty(found, np.int64)
    places[order] = offsets_of(terms["count"])[:-1]
    grouped = np.empty(count, np.uint32)
    _group(numbers[:count], postings, places, grouped)
    names = batch.characters.spelled(terms["start"], terms["end"])
    return Index(terms["key"].copy(), terms["count"].astype(np.uint32), grouped, names.encode())


@step
def _term_key(folded: Array, start: int, end: int, key: int) -> int:
    second = folded[start + 1] & 0xFF if end - start > 1 else 0
    letters: int = (folded[start] & 0x7F) << 8 | second
    return letters << HASH_BITS | (key & ((1 << HASH_BITS) - 1))


@kernel
def _gather(
    batch: Batch, hashtag_words: bool, table: Array, terms: Array, numbers: Array, postings: Array
) -> tuple[int, int]:
    """Lists each use of each term. Returns how many terms and uses there are, or -1 if `terms` is too short."""
    folded, tokens, found, count = batch.characters.folded, batch.tokens, 0, 0
    for post in range(len(batch.starts)):
        posting = post << PLACE_BITS
        last = batch.ends[post] - 1
        for i in range(batch.starts[post], last + 1):
            first, end, kind, following = tokens.start[i], tokens.end[i], tokens.kind[i], min(i + 1, last)
            prefetch(table, tokens.key[min(i + 12, len(tokens.key) - 1)] & (len(table) - 1))
            has_words = (kind == HASHTAG) & (tokens.kind[following] == HASHTAG_WORD)
            is_one_word = has_words & (tokens.end[following] - tokens.start[following] == end - first - 1)
            is_visible = folded[first] != INVISIBLE
            as_it_stands = is_visible & (kind != LINK) & ((kind != HASHTAG_WORD) | hashtag_words)
            without_its_sign = ((kind == HASHTAG) | (kind == MENTION)) & ~is_one_word & hashtag_words
            for start in range(first, first + as_it_stands + without_its_sign):
                key = tokens.key[i] if start == first else key_of(folded, start, end)
                number = find(table, key)
                if number < 0:
                    if found == len(terms):
                        return -1, 0
                    number, found = found, found + 1
                    put(table, key, number)
                    term = terms[number]
                    term.key, term.start, term.end = _term_key(folded, start, end, key), start, end
                terms[number].count += 1
                numbers[count], postings[count], count = number, posting, count + 1
            posting += is_visible & ~has_words
    return found, count


@kernel
def _group(numbers: Array, postings: Array, places: Array, grouped: Array) -> None:
    for i in range(len(numbers)):
        grouped[places[numbers[i]]] = postings[i]
        places[numbers[i]] += 1
