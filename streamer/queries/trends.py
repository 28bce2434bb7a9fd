"""Use and mood of words and phrases over time."""

import re
from collections.abc import Sequence
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array
from analyzers.errors import MoodwatchError
from analyzers.search.query import Phrases
from analyzers.search.query_parser import LONGEST_QUERY
from analyzers.series.columns import DAY, MOOD_COLUMNS, UNRATED
from analyzers.syntax.lemmas import forms
from analyzers.text.tokenizer import tokenize
from streamer.queries.mood import feed_sums, matching_sums, mean_of, posts_in
from streamer.queries.timeline import Timeline
from streamer.rows import Trend, moment
from streamer.store import pruned, terms
from streamer.store.database import Database

MOST_TERMS, MOST_FORMS = 100, 64


class Uses(NamedTuple):
    sums: Array  # [term, period, (posts, rated, score)]
    exact: Array  # [term, period]
    totals: Array  # of all posts, by period


def _spellings(term: str, *, merge_forms: bool) -> list[str]:
    """The term as rollups name it, and its other forms if they are wanted."""
    batch = tokenize([term.strip('"“”')[:LONGEST_QUERY]])
    is_outside_hashtag = np.diff(np.maximum.accumulate(batch.tokens.end), prepend=0) > 0
    words = batch.spellings(np.flatnonzero(is_outside_hashtag))
    choices = [forms(word) if merge_forms and word.isalpha() else [word] for word in words]
    return list(dict.fromkeys([" ".join(words), *map(" ".join, islice(product(*choices), MOST_FORMS))]))


def count_uses(
    db: Database, wanted: Sequence[str], timeline: Timeline, *, reposts: bool = True, merge_forms: bool = False
) -> Uses:
    if len(wanted) > MOST_TERMS:
        raise MoodwatchError(f"that is {len(wanted)} terms; the limit is {MOST_TERMS}")
    if queried := [
        term for term in wanted if re.search(r"\w\*|\b(OR|AND|NOT) |\b(author|lang):|^[^\W\d][\w.]*:[^\s/]", term)
    ]:
        raise MoodwatchError(
            f"{queried[0]!r:.60} is a query, and a term is a word or phrase; for a query, chart its mood instead"
        )
    spellings = [_spellings(term, merge_forms=merge_forms) for term in wanted]
    queries = [
        Phrases.of(term.strip('"“”')[:LONGEST_QUERY], *names[1:]) for term, names in zip(wanted, spellings, strict=True)
    ]
    if empty := [term for term, query in zip(wanted, queries, strict=True) if not len(query.sequences.keys)]:
        raise MoodwatchError(f"{empty[0]!r:.60} has no words; links and empty terms are not counted")
    kept, feed = matching_sums(db, queries, timeline, reposts=reposts), feed_sums(db, timeline)
    sums = np.stack([posts_in(kept), kept[..., :UNRATED].sum(axis=-1), kept[..., -1]], axis=-1)
    uses = Uses(
        sums, np.ones(sums.shape[:2], bool), posts_in(feed) - (0 if reposts else feed[:, MOOD_COLUMNS.index("reposts")])
    )
    _add_pruned(db, spellings, timeline, uses, reposts=reposts)
    return uses


def _add_pruned(db: Database, spellings: list[list[str]], timeline: Timeline, uses: Uses, *, reposts: bool) -> None:
    """Where posts are gone, whole UTC days are all there is. A day counts in the period that holds its noon."""
    gone = set(pruned.days(db).tolist())
    for start, day in terms.days(
        db, int(timeline.edges[0]) - DAY + 1, min(int(timeline.edges[-1]), max(gone, default=0) + 1)
    ):
        if start not in gone:
            continue
        first, middle, last = timeline.periods_of(np.array([start, start + DAY // 2, start + DAY - 1]))
        touched = slice(max(first, 0), last + 1)
        uses.exact[:, touched] &= first == last
        for number, names in enumerate(spellings):
            rows = [day.names.index(name) for name in names if name in day.names]
            is_surely_absent = not day.floor and " " not in names[0]
            uses.exact[number, touched] &= len(rows) == len(names) == 1 or (len(rows) <= 1 and is_surely_absent)
            if 0 <= middle < len(timeline) and timeline.by not in ("minute", "hour"):
                uses.sums[number, middle] += day.sums[rows, : 1 + reposts].sum(axis=(0, 1))


def trend(db: Database, wanted: Sequence[str], timeline: Timeline, *, reposts: bool, merge_forms: bool) -> list[Trend]:
    uses = count_uses(db, wanted, timeline, reposts=reposts, merge_forms=merge_forms)
    periods = list(
        zip(map(moment, timeline.starts.tolist()), uses.totals.tolist(), timeline.partial.tolist(), strict=True)
    )
    return [
        Trend(term, start, count, count / total if total else None, mean_of(score, rated), partial, exact)
        for term, sums, exactness in zip(wanted, uses.sums.tolist(), uses.exact.tolist(), strict=True)
        for (start, total, partial), (count, rated, score), exact in zip(periods, sums, exactness, strict=True)
    ]
