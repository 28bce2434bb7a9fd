"""Terms far above their expected level."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import repeat

import numpy as np

from analyzers.arrays import Array
from analyzers.series.bursts import FEWEST_POSTS, expected_shares, reference_days, surprises
from analyzers.series.columns import DAY, HOUR, MINUTE
from analyzers.vocabulary.counts import POSTS, RATED, SCORE, TermCounts
from analyzers.vocabulary.ngrams import is_telling
from analyzers.vocabulary.phrases import without_fragments
from streamer.model.ranges import Window
from streamer.queries.mood import feed_sums, mean_of, posts_in
from streamer.queries.term_counts import count_periods
from streamer.queries.timeline import Timeline
from streamer.rows import Rising
from streamer.store import backlog, mood, terms
from streamer.store.database import Database


def rising(db: Database, window: Window, limit: int) -> list[Rising]:
    first, last = mood.extent(db)[0], mood.latest_minute(db) + MINUTE
    until = min(window.until, last)
    # "Now" is the last 12 to 36 hours, which whole days' rollups can answer; or the last quarter of a young feed.
    default = (
        (until - DAY // 2) // DAY * DAY if until - first > 3 * DAY else (3 * until + first) // 4 // MINUTE * MINUTE
    )
    since = default if window.start is None else window.start
    if since <= first or since >= until:
        return []
    until += -until % DAY * (until == last)
    names, sums = _summed(_counted(db, since, until))
    if not names:
        return []
    counts = sums[:, :, POSTS].sum(axis=1)
    shares = _expected_shares(db, {name: number for number, name in enumerate(names)}, since, until)
    expected = shares * _posts_between(db, since, until)
    # A storm of reposts is one post's words, so the surprise goes by what people wrote themselves.
    surprise = surprises(sums[:, 0, POSTS], expected)
    ranked = np.argsort(-surprise, kind="stable")[: min(np.count_nonzero(surprise), 10 * limit)].tolist()
    shown = (
        ranked[number] for number in without_fragments([(names[number], counts[number]) for number in ranked], limit)
    )
    return [
        Rising(
            names[row],
            int(counts[row]),
            round(float(expected[row]), 1),
            mean_of(int(sums[row, :, SCORE].sum()), int(sums[row, :, RATED].sum())),
            round(float(surprise[row]), 1),
        )
        for row in shown
    ]


def _posts_between(db: Database, since: int, until: int) -> int:
    return int(posts_in(feed_sums(db, Timeline.between(since - since % MINUTE, until - until % MINUTE))).sum())


def _counted(db: Database, since: int, until: int) -> list[TermCounts]:
    """From rollups where they cover a whole day and are up to date; the rest from the index."""
    stale = {day.start for day in backlog.pending(db, "terms")}
    days = range(since - since % DAY, until, DAY)
    cut = np.array([day for day in days if day in stale or day < since or day + DAY > until])
    fresh = [count_periods(db, np.array([max(day, since)]), np.array([min(day + DAY, until)]))[0] for day in cut]
    return fresh + [counts for day, counts in terms.days(db, since, until) if day not in cut]


def _summed(periods: Iterable[TermCounts]) -> tuple[list[str], Array]:
    """The telling terms that were used often enough to rise."""
    numbers: dict[str, int] = defaultdict(lambda: len(numbers))
    rows = [(np.fromiter(map(numbers.__getitem__, period.names), int), period.sums) for period in periods]
    sums = np.zeros((len(numbers), 2, 3), np.int64)
    for places, values in rows:
        sums[places] += values
    names = list(numbers)
    kept = [
        number for number in np.flatnonzero(sums[:, 0, POSTS] >= FEWEST_POSTS).tolist() if is_telling(names[number])
    ]
    return [names[number] for number in kept], sums[kept]


def _aligned(period: TermCounts, numbers: dict[str, int]) -> tuple[Array, Array]:
    """Each wanted term's posts in the period, and in each hour where that was kept."""
    places = np.fromiter(map(numbers.get, period.names, repeat(-1)), int, len(period.names))
    posts, hours = np.full(len(numbers) + 1, max(period.floor - 1, 0) / 2), np.zeros((len(numbers) + 1, 24), np.float32)
    posts[places], hours[places[: len(period.hours)]] = period.posts(), period.hours
    return posts[:-1], hours[:-1]


def _expected_shares(db: Database, numbers: dict[str, int], since: int, until: int) -> Array:
    references = reference_days(since // DAY, (until - 1) // DAY)
    uses, hourly, feed_hours = dict[int, tuple[Array, int]](), np.zeros((len(numbers), 24)), np.zeros(24)
    for day in sorted({day for spans in references for span in spans for day in span}):
        for _, counts in terms.days(db, day * DAY, (day + 1) * DAY):
            starts, sums = mood.sums(db, HOUR, day * DAY, (day + 1) * DAY)
            posts, hours = _aligned(counts, numbers)
            uses[day] = posts, int(posts_in(sums).sum())
            if day in references[0][0]:
                hourly += hours
                feed_hours[starts % DAY // HOUR] += posts_in(sums)

    def share(days: range) -> Array | None:
        seen = [uses[day] for day in days if day in uses]
        return (
            np.sum([posts for posts, _ in seen], axis=0) / total if (total := sum(total for _, total in seen)) else None
        )

    shares = [[found for span in spans if (found := share(span)) is not None] for spans in references]
    if not shares[0]:  # a feed younger than a day
        earlier = count_periods(db, np.array([since - DAY]), np.array([since]))[0]
        shares[0] = [_aligned(earlier, numbers)[0] / max(_posts_between(db, since - DAY, since), 1)]
    # Within a day, a term such as "breakfast" has its hours.
    hours = np.unique(np.arange(since // HOUR, -(-min(until, mood.extent(db)[1]) // HOUR)) % 24)
    usual = (feed_hours[hours].sum() + 1) / (feed_hours.sum() + 1)
    return np.asarray(
        expected_shares(shares) * ((hourly[:, hours].sum(axis=1) + usual) / (hourly.sum(axis=1) + 1) / usual).clip(1)
    )
