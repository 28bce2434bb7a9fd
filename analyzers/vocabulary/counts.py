"""Exact counts and mood of the commonest terms in each period, taken from indexes in bounded memory."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array, offsets_of
from analyzers.compiled import kernel
from analyzers.hashing import empty_table, find, pair, put
from analyzers.series.marks import DAY, HOUR, UNRATED
from analyzers.text.tokenizer import alphabet
from analyzers.vocabulary.index import PLACE_BITS, Index
from analyzers.vocabulary.sequences import Sequences

TERMS_A_PERIOD, TERMS_BY_HOUR = 20_000, 2_000
MOST_ROWS = 300_000
SKETCH_SLOTS = 1 << 21

# [term, originals then reposts, these]
POSTS, RATED, SCORE = range(3)
_ROW = np.dtype(
    [("period", np.int32), ("term", np.int32), ("sums", np.int64, (2, 3)), ("hours", np.uint32, 24)], align=True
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
    marks: Array
    periods: Array  # of each post; -1 leaves it out


def count_terms(parts: Callable[[], Iterable[Part]], periods: int, phrases: Sequence[str]) -> list[TermCounts]:
    """Counts words and the given phrases. With too many words, the rarest are shut out and `parts` is read again."""
    sequences, phrase_keys = Sequences.of(phrases), alphabet().keys(phrases)
    spelled = [phrase.encode() for phrase in phrases]
    sketch, floor = np.ones(SKETCH_SLOTS, np.uint32), 0
    while (counted := _count_all(parts(), sequences, phrase_keys, spelled, sketch > floor)) is None:
        if not floor:  # a count-min sketch of one row: it can only overstate a word
            sketch[:] = 0
            for index, _, chosen in parts():
                wanted = np.add.reduceat(
                    chosen[index.postings >> PLACE_BITS] >= 0, offsets_of(index.counts)[:-1], dtype=np.uint32
                )
                np.add.at(sketch, index.keys % SKETCH_SLOTS, wanted)
        floor = 2 * floor + 1
    rows, names = counted
    posts = rows["sums"][:, :, POSTS].sum(axis=1)
    order = np.argsort(rows["period"].astype(np.int64) << 32 | (0xFFFFFFFF - posts))
    bounds = offsets_of(np.bincount(rows["period"], minlength=periods))
    results = []
    for first, last in pairwise(bounds):
        kept, dropped = np.split(order[first:last], [TERMS_A_PERIOD])
        hours = rows["hours"][kept[:TERMS_BY_HOUR][posts[kept[:TERMS_BY_HOUR]] > 2]]
        results.append(
            TermCounts(
                [names[row].decode() for row in kept.tolist()],
                rows["sums"][kept],
                hours,
                max(floor, int(posts[dropped].max(initial=0))),
            )
        )
    return results


def _count_all(
    parts: Iterable[Part], sequences: Sequences, phrase_keys: Array, phrases: Sequence[bytes], admitted: Array
) -> tuple[Array, list[bytes]] | None:
    table, rows, names = empty_table(MOST_ROWS), np.zeros(MOST_ROWS, _ROW), list[bytes]()
    for index, marks, periods in parts:
        words = (index.keys, index.counts, index.postings, admitted[index.keys % SKETCH_SLOTS])
        found = (phrase_keys, *sequences.found_in(index), np.ones(len(phrases), bool))
        for (keys, counts, postings, wanted), spellings in ((words, index.names.split(b"\n")), (found, phrases)):
            used = _count(keys, counts, postings, wanted, marks, periods, table, rows, len(names))
            if used < 0:
                return None
            names += [spellings[term] for term in rows["term"][len(names) : used].tolist()]
    return rows[: len(names)], names


@kernel
def _count(
    keys: Array,
    counts: Array,
    postings: Array,
    admitted: Array,
    marks: Array,
    periods: Array,
    table: Array,
    rows: Array,
    used: int,
) -> int:
    """Adds each term's posts to its row for their period. Returns how many rows are used, or -1 if they run out."""
    end = 0
    for term in range(len(keys)):
        start, end = end, end + counts[term]
        last_post, last_period, number = -1, -1, -1
        for i in range(start, end if admitted[term] else start):
            post = postings[i] >> PLACE_BITS
            if post == last_post or periods[post] < 0:
                continue
            if periods[post] != last_period:
                key = pair(keys[term], periods[post])
                number = find(table, key)
                if number < 0:
                    if used == len(rows):
                        return -1
                    number, used = used, used + 1
                    put(table, key, number)
                    rows[number].period, rows[number].term = periods[post], term
            last_post, last_period = post, periods[post]
            mark, row = marks[post], rows[number]
            kind = np.int64(mark.repost)
            row.sums[kind, POSTS] += 1
            row.sums[kind, RATED] += mark.label != UNRATED
            row.sums[kind, SCORE] += mark.score
            row.hours[mark.time % DAY // HOUR] += 1
    return used
