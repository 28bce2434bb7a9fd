"""Cycles in terms' shares of the feed, in its mood, and in outside series."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, tzinfo
from itertools import repeat

import numpy as np

from analyzers.arrays import Array
from analyzers.errors import MoodwatchError
from analyzers.search.query import Query
from analyzers.series.columns import DAY, HOUR, SCORE_UNIT, UNRATED
from analyzers.series.cycles import (
    FEWEST_STEPS,
    SIGNIFICANCE,
    FoundCycle,
    find_cycles,
    log_scaled,
    resampled,
    screening_scores,
)
from analyzers.series.periods import NAMED
from analyzers.series.spectrum import grid_of
from analyzers.vocabulary.ngrams import is_telling
from analyzers.vocabulary.phrases import without_fragments
from streamer.model.ranges import Window
from streamer.queries.mood import feed_sums, matching_sums, posts_in
from streamer.queries.timeline import LENGTHS, Timeline
from streamer.queries.trends import count_uses
from streamer.rows import Cycle, Period, moment
from streamer.store import mood, terms
from streamer.store.database import Database

HOURLY_DAYS = 56  # a daily cycle is sought in this many of the latest days
SCANNED_TERMS, SCANNED_BY_HOUR, FEWEST_USES = 10_000, 2_000, 30
# Shares stay linear up to this many posts, since the log of a small count depends on the feed's volume.
LINEAR_POSTS = 10

log = logging.getLogger(__name__)


def _row(term: str, found: FoundCycle, zone: tzinfo) -> Cycle:
    step = 1 / 24 if found.period.days < 2 else 1
    local = datetime.fromtimestamp(round(found.next_peak // step * step * DAY), UTC)
    peak = moment(local.replace(tzinfo=zone).timestamp())
    p_value = float(f"{np.exp(-min(found.surprise, 700)):.1g}")
    return Cycle(
        term,
        found.period.name,
        round(found.period.days, 2),
        round(found.strength, 3),
        p_value,
        found.period.describe(found.next_peak),
        peak,
        found.shape,
    )


def _note_short_history(days: float) -> None:
    if missing := [
        f"{period.name} ({np.ceil(period.days * period.fewest_turns):.0f} days)"
        for period in NAMED
        if days < period.days * period.fewest_turns
    ]:
        log.info("%.0f days of history are too short to show these cycles: %s", days, ", ".join(missing))


def _timelines(db: Database, window: Window) -> Iterator[tuple[Timeline, Array]]:
    """By day and by hour, each with the middles of its periods in local days."""
    first, last = mood.extent(db)
    since, until = max(first, window.since), min(last, window.until)
    _note_short_history(max(until - since, 0) / DAY)
    starts: dict[Period, int] = {"day": since, "hour": max(since, until - HOURLY_DAYS * DAY)}
    for by, start in starts.items():
        timeline = Timeline.of(db, Window(start - start % HOUR, until - until % -HOUR, window.zone), by)
        span = LENGTHS[by]
        if len(timeline) >= FEWEST_STEPS:
            local = datetime.fromtimestamp(timeline.starts[-1], window.zone).replace(tzinfo=UTC).timestamp()
            yield timeline, (local + span * (np.arange(len(timeline)) - len(timeline) + 1.5)) / DAY


def _usable(totals: Array) -> tuple[Array, float]:
    """Which periods have enough posts for a share, and the share below which values stay linear."""
    known = totals > 0.05 * np.convolve(totals, np.ones(11) / 11, "same")
    return known, LINEAR_POSTS / float(np.percentile(totals[known], 20)) if known.any() else 1.0


def term_cycles(db: Database, wanted: Sequence[str], window: Window) -> list[Cycle]:
    rows = []
    for timeline, times in _timelines(db, window):
        uses = count_uses(db, wanted, timeline)
        known, least = _usable(uses.totals)
        for term, sums, exact in zip(wanted, uses.sums, uses.exact, strict=True):
            usable = known & (exact | (timeline.by == "day"))
            rows += [
                _row(term, found, window.zone)
                for found in find_cycles(times, sums[:, 0] / uses.totals.clip(1), usable, least=least)
            ]
    return sorted(rows, key=lambda row: (list(wanted).index(row.term), -row.strength))


def mood_cycles(db: Database, name: str, query: Query | None, window: Window) -> list[Cycle]:
    rows = []
    for timeline, times in _timelines(db, window):
        sums = matching_sums(db, [query], timeline)[0] if query else feed_sums(db, timeline)
        rated = sums[:, :UNRATED].sum(axis=1)
        rows += [
            _row(name, found, window.zone)
            for found in find_cycles(times, sums[:, -1] / rated.clip(1) / SCORE_UNIT, _usable(rated)[0], relative=False)
        ]
    return sorted(rows, key=lambda row: -row.strength)


def column_cycles(columns: dict[str, tuple[Array, Array]], window: Window) -> list[Cycle]:
    """Each column is its times in seconds and its values."""
    columns = {
        name: (times[inside], values[inside])
        for name, (times, values) in columns.items()
        if (inside := (times >= window.since) & (times < window.until)).any()
    }
    if not columns:
        raise MoodwatchError("the series has no values in this range")
    _note_short_history(max(float(np.ptp(times)) for times, _ in columns.values()) / DAY)
    grids = (
        (name, grid)
        for name, (times, values) in columns.items()
        if len(np.unique(times)) >= FEWEST_STEPS
        for grid in resampled(times / DAY, values)
    )
    return [_row(name, found, UTC) for name, grid in grids for found in find_cycles(*grid)]


def most_cyclic(db: Database, window: Window, limit: int) -> list[Cycle]:
    """A quick test of the commonest terms together, then the full one of the most promising. Days are UTC."""
    window, rows, uses = Window(window.start, window.end), list[Cycle](), Counter[str]()
    timelines = list(_timelines(db, window))
    names = _common_terms(db, window) if timelines else []
    for timeline, times in timelines:
        some = names if timeline.by == "day" else names[:SCANNED_BY_HOUR]
        totals, counts = posts_in(feed_sums(db, timeline)), _counts(db, some, timeline)
        known, least = _usable(totals)
        if not some or known.sum() < FEWEST_STEPS:
            continue
        shares = counts / totals.clip(1).astype("f4")
        screened = np.concatenate(
            [
                screening_scores(grid_of(times, log_scaled(part, known, least), known))
                for part in np.array_split(shares, len(some) // 1000 + 1)
            ]
        )
        for row in np.argsort(-screened)[
            : min(5 * limit + 50, np.sum(screened > np.log(len(some) / SIGNIFICANCE) - 3))
        ]:
            rows += [
                _row(some[row], found, UTC)
                for found in find_cycles(times, shares[row], known, least=least, tested=len(some))
            ]
            uses[some[row]] = max(uses[some[row]], int(counts[row].sum()))
    ranked = list(dict.fromkeys(row.term for row in sorted(rows, key=lambda row: -row.strength)))
    shown = [ranked[number] for number in without_fragments([(term, uses[term]) for term in ranked], limit)]
    return [row for term in shown for row in rows if row.term == term]


def _common_terms(db: Database, window: Window) -> list[str]:
    """By their posts on a few hundred days, drawn at random so that no cycle biases them."""
    first, last = mood.extent(db)
    days = np.arange(max(first, window.since) // DAY, -(-min(last, window.until) // DAY))
    chosen, posts = np.random.default_rng(0).permutation(days)[:200], Counter[str]()
    for day in chosen.tolist():
        for _, counts in terms.days(db, day * DAY, (day + 1) * DAY):
            posts.update(dict(zip(counts.names, counts.posts().tolist(), strict=True)))
    return [
        name
        for name, count in posts.most_common()
        if count * len(days) >= FEWEST_USES * len(chosen) and is_telling(name)
    ][:SCANNED_TERMS]


def _counts(db: Database, names: list[str], timeline: Timeline) -> Array:
    numbers, first = {name: number for number, name in enumerate(names)}, int(timeline.starts[0]) // DAY * DAY
    width = 1 if timeline.by == "day" else 24
    counts = np.zeros((-(-(int(timeline.edges[-1]) - first) // DAY), len(names) + 1, width), "f4")
    for start, day in terms.days(db, first, int(timeline.edges[-1])):
        values = day.posts()[:, None] if width == 1 else day.hours
        counts[(start - first) // DAY, np.fromiter(map(numbers.get, day.names, repeat(-1)), int, len(values))] = values
    skipped = (int(timeline.starts[0]) - first) // HOUR
    return counts.transpose(1, 0, 2).reshape(len(names) + 1, -1)[:-1, skipped : skipped + len(timeline)]
