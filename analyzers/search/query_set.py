"""Many queries matched at once. Those that only list words share one look at the index, and need no mask each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array, run_starts
from analyzers.search.index import PLACE_BITS
from analyzers.search.query import Phrases, Query, Searchable
from analyzers.search.sequences import Sequences

_POST_MASK = (1 << 32) - 1


class Hits(NamedTuple):
    """A row for each query and post that matches it. A query's rows stand together, in the order of its posts."""

    queries: Array
    posts: Array

    def among(self, is_wanted: Array) -> "Hits":
        """For the posts that a mask keeps."""
        kept = is_wanted[self.posts]
        return self if kept.all() else Hits(self.queries[kept], self.posts[kept])


class QuerySet:
    def __init__(self, queries: Sequence[Query]) -> None:
        plain = {number: query for number, query in enumerate(queries) if isinstance(query, Phrases)}
        self.size = len(queries)
        self._others = {number: query for number, query in enumerate(queries) if number not in plain}
        self._sequences = Sequences.joined([query.sequences for query in plain.values()])
        self._owners = np.repeat(np.array(list(plain), np.int64), [len(query.texts) for query in plain.values()])
        self._key_ranges = [(key, key) for key in sorted(set(self._sequences.keys.tolist()))]

    def hits(self, posts: Searchable) -> Hits:
        pairs = [number << 32 | np.flatnonzero(query.matches(posts)) for number, query in self._others.items()]
        if self._key_ranges:
            counts, postings = self._sequences.found_in(posts.index(self._key_ranges))
            uses = np.sort(np.repeat(self._owners, counts) << 32 | postings >> PLACE_BITS)
            pairs.append(uses[run_starts(uses)])
        joined = np.concatenate([np.empty(0, np.int64), *pairs])
        return Hits(joined >> 32, joined & _POST_MASK)
