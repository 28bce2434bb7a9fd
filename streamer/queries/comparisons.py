"""Queries, or the values of a field, side by side."""

import logging
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array, offsets_of, run_starts
from analyzers.errors import UsageError
from analyzers.search.fields import SOURCE, field_key
from analyzers.search.query_parser import BUILT_IN_FIELDS, OWN_FIELD_PREFIX
from analyzers.series.columns import LABELS, SCORE_UNIT, UNRATED
from analyzers.series.rhythm import POST_VARIANCE
from analyzers.text.tokenizer import fold, tokenize
from analyzers.vocabulary.subjects import Subjects, distinctive_words
from streamer.model.batch_size import first_that_fit
from streamer.model.ranges import Window
from streamer.queries.matches import Matches
from streamer.queries.mood import mean_of
from streamer.queries.parsing import both, parse_query
from streamer.queries.periods import Periods, difference, growth
from streamer.queries.themes import own_words
from streamer.queries.timeline import MOST_PERIODS, Timeline
from streamer.rows import Comparison, Period, moment
from streamer.store import posts, watches
from streamer.store.database import Database

SAMPLE_POSTS, MOST_WORDS = 12_000, 6
Z_95 = 1.96

log = logging.getLogger(__name__)


class _Group(NamedTuple):
    name: str
    query: str
    matches: Matches  # with those of the period before
    own_words: set[str]


def compare_queries(
    db: Database, queries: Mapping[str, str], window: Window, by: Period | None, *, words: bool = True
) -> list[Comparison]:
    """`queries` are by their names."""
    periods, groups = Periods.of(db, window), []
    for name, text in queries.items():
        query = parse_query(db, text)
        matches = Matches.of(db, query, Window(periods.since if by else periods.before, periods.until))
        groups.append(_Group(name, text, matches, own_words(query) if query else set()))
    return _compared(db, groups, None, window, by, words=words)


def compare_watches(
    db: Database, text: str, window: Window, by: Period | None, *, words: bool = True
) -> list[Comparison]:
    """Among the posts of a query, unless that is one of the watches' own: then it is set beside the others."""
    listed = watches.listed(db)[1:]
    text = "" if any(watch.query == text.strip() for watch in listed) else text
    muted = {watch.name: " ".join(f'NOT author:"{name}"' for name in watch.muted) for watch in listed}
    return compare_queries(
        db, {one.name: both(both(text, one.query), muted[one.name]) for one in listed}, window, by, words=words
    )


def compare_field(
    db: Database, field: str, text: str, window: Window, by: Period | None, limit: int, *, words: bool
) -> list[Comparison]:
    """Its commonest values, among the posts of a query."""
    periods, name = Periods.of(db, window), field.lower()
    key = SOURCE if name == "source" else field_key(name.removeprefix(OWN_FIELD_PREFIX))
    if name == "is":
        raise UsageError('to compare reposts, give the queries is:repost and "NOT is:repost"')
    if name not in BUILT_IN_FIELDS:
        parse_query(db, f"{(name := OWN_FIELD_PREFIX * (key in BUILT_IN_FIELDS or key[0].isdigit()) + key)}:a")
    found = Matches.of(db, parse_query(db, text), Window(periods.since if by else periods.before, periods.until), [key])
    built_in = {"author": found.identities["author"], "label": found.ratings["label"] + 1}
    keys = found.identities["language"].astype("S8").view("<i8") if name == "lang" else built_in.get(name, found.keys)
    order = np.argsort(keys, kind="stable")
    bounds = np.append(np.flatnonzero(run_starts(keys[order])), len(keys))  # of each value's posts in that order
    counts = np.diff(offsets_of(((found.ratings["time"] >= periods.since) & (keys != 0))[order])[bounds])
    if (values := np.count_nonzero(counts)) > limit:
        log.info("these are the %d commonest of %s values; --limit gives more", limit, f"{values:,}")
    chosen, groups = np.argsort(-counts, kind="stable")[: min(limit, values)], []
    rows = order[bounds[chosen]]
    spelled = posts.by_seq(db, found.identities["seq"][rows].tolist())
    for value, post, shown in zip(chosen, spelled, found.values(db, key, rows), strict=True):
        shown = {"author": post.author, "label": post.label, "lang": post.language}.get(name, shown)
        condition = f"{name}:{shown}" if shown.isalnum() else f'{name}:"{shown}"'
        groups.append(
            _Group(
                shown,
                both(text, condition),
                found.only(order[bounds[value] : bounds[value + 1]]),
                set(fold(shown).split()),
            )
        )
    return _compared(db, groups, found.ratings["time"][keys != 0], window, by, words=words)


def _compared(
    db: Database, groups: list[_Group], all_times: Array | None, window: Window, by: Period | None, *, words: bool
) -> list[Comparison]:
    """`all_times` are those of the posts that shares are taken of, if not just the groups'."""
    periods = Periods.of(db, window)
    timeline = Timeline.of(db, window, by) if by else periods.timeline
    if not groups or not len(timeline):
        return []
    if len(groups) * len(timeline) > MOST_PERIODS:
        raise UsageError(f"that is over {MOST_PERIODS:,} rows; narrow the range, or use a longer step")
    sums = np.array([_sums(group.matches, timeline) for group in groups])
    counts = sums[..., : len(LABELS)].sum(axis=-1)
    totals = counts.sum(axis=0) if all_times is None else np.histogram(all_times, timeline.edges - 0.5)[0]
    distinctive, rows = _words(db, groups, periods.since) if words else [[] for _ in groups], []
    for group, own, posts_in, apart in zip(groups, sums.tolist(), counts.tolist(), distinctive, strict=True):
        means = [mean_of(score, sum(labels[:UNRATED])) for *labels, score, _, _ in own]
        for period in range(len(timeline)) if by else (1,):
            (*labels, _, square, texts), mean = own[period], means[period]
            is_comparable = period and not timeline.partial[period - 1 : period + 1].any()
            rows.append(
                Comparison(
                    *(group.name, group.query, moment(timeline.starts[period]) if by else None, posts_in[period]),
                    *(round(posts_in[period] / max(int(totals[period]), 1), 4), mean),
                    *_interval(mean, square / max(sum(labels[:UNRATED]), 1), texts),
                    *labels,
                    growth(posts_in[period - 1], posts_in[period]) if is_comparable else None,
                    difference(means[period - 1], mean) if period else None,
                    apart,
                )  # type: ignore[call-arg]
            )
    return rows


def _sums(matches: Matches, timeline: Timeline) -> Array:
    """For each period: the posts of each label, the sums of the scores and of their squares, and the rated texts."""
    periods, size = timeline.periods_of(matches.ratings["time"]) + 1, len(timeline) + 2
    labels, scores = matches.ratings["label"], matches.ratings["score"].astype(float)
    by_label = np.bincount(periods * len(LABELS) + labels, minlength=size * len(LABELS)).reshape(size, -1)
    texts = np.sort((periods << 42 | matches.identities["text_key"] & (2**42 - 1))[labels != UNRATED])
    distinct = np.bincount(texts[run_starts(texts)] >> 42, minlength=size)
    moments = (np.bincount(periods, values, size) for values in (scores, scores**2))
    return np.column_stack([by_label, *moments, distinct])[1:-1].astype(np.int64)


def _interval(mean: float | None, mean_square: float, texts: int) -> tuple[float | None, float | None]:
    """The usual spread of scores counts as one more text, so that a few alike do not look certain."""
    if mean is None:
        return None, None
    variance = (texts * max(mean_square / SCORE_UNIT**2 - mean**2, 0) + POST_VARIANCE) / texts
    reach = Z_95 * (variance / texts) ** 0.5
    return round(max(mean - reach, -1), 4), round(min(mean + reach, 1), 4)


def _words(db: Database, groups: list[_Group], since: int) -> list[list[str]]:
    """From a sample of each group's texts: those with the lowest hashes."""
    texts, numbers, each = list[str](), list[int](), max(SAMPLE_POSTS // len(groups), 1)
    for number, group in enumerate(groups if len(groups) > 1 else ()):
        ratings, identities = group.matches.ratings, group.matches.identities
        rows = np.flatnonzero((ratings["time"] >= since) & ~ratings["repost"] & ~identities["is_list"])
        if len(rows) > 4 * each:
            rows = rows[np.argpartition(identities["text_key"][rows], 4 * each)[: 4 * each]]
        firsts = np.unique(identities["text_key"][rows], return_index=True)[1][:each]
        own = first_that_fit(posts.texts(db, identities["seq"][rows[firsts]].tolist()), 200 * each)
        texts, numbers = texts + own, numbers + [number] * len(own)
    if not texts:
        return [[] for _ in groups]
    ignored = {word for group in groups for word in group.own_words}
    return distinctive_words(Subjects.of(tokenize(texts), ignored), numbers, len(groups), MOST_WORDS)
