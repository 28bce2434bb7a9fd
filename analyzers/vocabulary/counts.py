"""Exact counts and mood of the commonest terms in each period, taken from indexes in bounded memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array, offsets_of
from analyzers.compiled import kernel, prefetch
from analyzers.hashing import empty_table, find, pair, put
from analyzers.search.index import PLACE_BITS, Index
from analyzers.search.sequences import Sequences
from analyzers.search.term_names import TermNames
from analyzers.series.columns import DAY, HOUR, UNRATED
from analyzers.text.tokenizer import alphabet

TERMS_A_PERIOD, TERMS_BY_HOUR = 20_000, 2_000
MOST_ROWS = 300_000
SKETCH_SLOTS = 1 << 21

# [term, originals then reposts, these]
POSTS, RATED, SCORE = range(3)
_ROW = np.dtype(
    [("period", np.int32), ("term", np.int32), ("sums", np.int64, (2, 3)), ("hours", np.uint32, 24)], align=True
)
_POST = np.dtype(
    [("period", np.int32), ("score", np.int16), ("hour", np.uint8), ("repost", np.uint8), ("rated", np.uint8)]
)


class TermCounts(NamedTuple):
    """One period's terms, commonest first."""

    names: list[str]
    sums: Array
    hours: Array  # posts by hour of the UTC day, for the first few terms
    floor: int  # no word that was left out is in more posts than this

    def posts(self) -> Array:
        return np.asarray(self.sums[:, :, POSTS].sum(axis=1))


class Part(NamedTuple):
    terms: Index
    ratings: Array
    periods: Array  # of each post; -1 leaves it out


class _Tally:
    """A row for each term in each period, and the terms' names, a line a row."""

    def __init__(self, phrases: Sequence[str], admitted: Array) -> None:
        self._sequences, self._admitted = Sequences.of(phrases), admitted
        self._phrase_keys = alphabet().keys(phrases)
        self._phrase_names = "".join(f"{one}\n" for one in phrases).encode()
        self._table, self._rows, self._used = empty_table(MOST_ROWS), np.zeros(MOST_ROWS, _ROW), 0
        self._names = bytearray()

    def add(self, part: Part) -> bool:
        """False if the rows have run out."""
        phrases = Index(self._phrase_keys, *self._sequences.found_in(part.terms), self._phrase_names)
        posts = _posts_of(part)
        for terms, wanted in (
            (part.terms, self._admitted[part.terms.keys % SKETCH_SLOTS]),
            (phrases, np.ones(len(phrases.keys), bool)),
        ):
            used = _count(terms.keys, terms.counts, terms.postings, wanted, posts, self._table, self._rows, self._used)
            if used < 0:
                return False
            self._names += TermNames(terms.names).picked(self._rows["term"][self._used : used])
            self._used = used
        return True

    def by_period(self, periods: int, floor: int) -> Iterator[TermCounts]:
        rows = self._rows[: self._used]
        posts = rows["sums"][:, 0, POSTS] + rows["sums"][:, 1, POSTS]
        order = np.argsort(rows["period"].astype(np.int64) << 32 | (0xFFFFFFFF - posts))
        bounds = offsets_of(np.bincount(rows["period"], minlength=periods))
        spellings = TermNames(bytes(self._names))
        for first, last in pairwise(bounds):
            kept, dropped = np.split(order[first:last], [TERMS_A_PERIOD])
            hourly = kept[:TERMS_BY_HOUR][posts[kept[:TERMS_BY_HOUR]] > 2]
            yield TermCounts(
                spellings.picked(kept).decode().split("\n")[:-1],
                rows["sums"][kept],
                rows["hours"][hourly],
                max(floor, int(posts[dropped].max(initial=0))),
            )


def count_terms(parts: Callable[[Array], Iterable[Part]], periods: Array, phrases: Sequence[str]) -> list[TermCounts]:
    """Counts words and the given phrases. `parts` reads the posts of some of the periods.

    With too many words, it is called again for half of them at a time. In one period, the rarest words are shut out.
    """
    floor, tally = 0, _Tally(phrases, np.ones(SKETCH_SLOTS, bool))
    sketch = cache(lambda: _sketch(parts(periods)))
    while not all(map(tally.add, parts(periods))):
        if len(periods) > 1:
            del tally
            return [counts for half in np.array_split(periods, 2) for counts in count_terms(parts, half, phrases)]
        floor = 2 * floor + 1
        tally = _Tally(phrases, sketch() > floor)
    return list(tally.by_period(len(periods), floor))


def _sketch(parts: Iterable[Part]) -> Array:
    """A count-min sketch of one row: it can only overstate how often a word is used."""
    sketch = np.zeros(SKETCH_SLOTS, np.uint32)
    for index, _, periods in parts:
        is_counted = periods[index.postings >> PLACE_BITS] >= 0
        uses = np.add.reduceat(is_counted, offsets_of(index.counts)[:-1], dtype=np.uint32)
        np.add.at(sketch, index.keys % SKETCH_SLOTS, uses)
    return sketch


def _posts_of(part: Part) -> Array:
    """What each post adds to a row, worked out once and not for each of its words."""
    ratings, posts = part.ratings, np.empty(len(part.ratings), _POST)
    posts["period"], posts["score"], posts["hour"] = part.periods, ratings["score"], ratings["time"] % DAY // HOUR
    posts["repost"], posts["rated"] = ratings["repost"], ratings["label"] != UNRATED
    return posts


@kernel
def _count(
    keys: Array, counts: Array, postings: Array, admitted: Array, posts: Array, table: Array, rows: Array, used: int
) -> int:
    """Adds each term's posts to its row for their period. Returns how many rows are used, or -1 if they run out."""
    end = 0
    for term in range(len(keys)):
        start, end = end, end + counts[term]
        last_post, last_period, number = -1, -1, -1
        prefetch(table, pair(keys[min(term + 8, len(keys) - 1)], posts[0].period) & (len(table) - 1))
        for i in range(start, end if admitted[term] else start):
            post = posts[postings[i] >> PLACE_BITS]
            if postings[i] >> PLACE_BITS == last_post or post.period < 0:
                continue
            if post.period != last_period:
                key = pair(keys[term], post.period)
                number = find(table, key)
                if number < 0:
                    if used == len(rows):
                        return -1
                    number, used = used, used + 1
                    put(table, key, number)
                    rows[number].period, rows[number].term = post.period, term
            last_post, last_period, row = postings[i] >> PLACE_BITS, post.period, rows[number]
            row.sums[post.repost, POSTS] += 1
            row.sums[post.repost, RATED] += post.rated
            row.sums[post.repost, SCORE] += post.score
            row.hours[post.hour] += 1
    return used
