"""What a report says: the answers to the other questions, and a summary of them in sentences."""

import re
from collections import defaultdict

from analyzers.errors import MoodwatchError
from analyzers.search.query import Phrases
from analyzers.series.changes import SEVERITIES
from analyzers.series.columns import DAY, HOUR
from analyzers.series.voices import LIST_TICKERS
from streamer.model.paging import Page
from streamer.model.ranges import Window
from streamer.queries.alerts import alert_row
from streamer.queries.comparisons import compare_queries, compare_watches
from streamer.queries.explained import explained
from streamer.queries.mood import matching_sums, means_in, mood_over_time, posts_in
from streamer.queries.orders import sorted_posts
from streamer.queries.parsing import parse_query
from streamer.queries.periods import Periods
from streamer.queries.rising import rising
from streamer.queries.summary import summary
from streamer.queries.themes import own_words, themes
from streamer.queries.timeline import Timeline
from streamer.rows import EVERYTHING, Alert, Period, PostRow, Report, Rising, Theme, moment
from streamer.store import alerts, mood, posts, segments, watches
from streamer.store.database import Database
from streamer.watches.routing import most_telling
from streamer.watches.severity import severity_of

MOST_INCIDENTS, MOST_THEMES, MOST_WATCHES, MOST_RISING, MOST_POSTS = 5, 6, 10, 8, 3
SMALLEST_THEME = 10  # posts
TELLING_AMONG = 60  # of the strongest posts


def report(db: Database, text: str, window: Window, tz: str) -> Report:
    first, last = mood.extent(db)
    if not last or window.since >= last or window.until <= first:
        span = f"; its posts run from {moment(first).date()} to {moment(last - 1).date()}" if last else ""
        raise MoodwatchError(f"the store has no posts in that range{span}")
    periods = Periods.of(db, window)
    window = Window(periods.since, periods.until, window.zone)
    incidents = _incidents(db, text, window)
    shown = [[alert_row(db, alert, []) for alert in explained(db, members)] for members in incidents[:MOST_INCIDENTS]]
    with db.reading():
        return _report(db, text, window, tz, shown, len(incidents) - len(shown))


def _report(db: Database, text: str, window: Window, tz: str, incidents: list[list[Alert]], more: int) -> Report:
    query, periods = parse_query(db, text), Periods.of(db, window)
    days = (periods.until - periods.since) / DAY
    by: Period = "hour" if days <= 3 else "day" if days <= 100 else "week" if days <= 700 else "month"
    # With no period before, the later half is set against the earlier.
    changing = (
        window if periods.has_before else Window((periods.since + periods.until) // 2 // HOUR * HOUR, periods.until)
    )
    found_themes, others = themes(db, text, window, 2 * MOST_THEMES), compare_watches(db, text, window, None)
    result = Report(
        title=f"Mood of {_watch_of(db, text) or text or 'all posts'}",
        query=text,
        since=moment(periods.since),
        until=moment(periods.until),
        tz=tz,
        summary=[],
        by=by,
        mood=mood_over_time(db, query, Timeline.of(db, window, by)),
        incidents=incidents,
        more_incidents=more,
        themes=[theme for theme in found_themes if theme.posts >= SMALLEST_THEME][:MOST_THEMES],
        watches=sorted(others, key=lambda row: -row.posts)[:MOST_WATCHES],
        rising=_rising(db, text, changing),
        critical=_telling(db, text, window, "negative", found_themes),
        praising=_telling(db, text, window, "positive", found_themes),
    )
    whole = compare_queries(db, {"": text}, window, None, words=False)[0]
    result.summary = summary(
        result,
        whole,
        compare_queries(db, {"": text}, changing, None, words=False)[0] if changing != window else whole,
        periods,
    )
    return result


def _watch_of(db: Database, text: str) -> str:
    return next((watch.name for watch in watches.listed(db) if text.strip() and watch.query == text.strip()), "")


def _incidents(db: Database, text: str, window: Window) -> list[list[alerts.StoredAlert]]:
    """Those that were open at some time in the range. For a query, those of its watch, or whose examples match it."""
    own, grouped = _watch_of(db, text), defaultdict(list)
    found = [one for one in alerts.listed(db, own or None, 0, window.until) if (one.ended_at or 2**33) > window.since]
    if text.strip() and not own:
        found = [alert for alert in explained(db, found) if _is_about(db, text, alert)]
    for alert in found:
        grouped[alert.incident or alert.id].append(alert)
    led = []
    for members in grouped.values():
        lead = most_telling([one for one in members if one.watch == EVERYTHING.name] or members)
        led.append([lead, *(one for one in members if one is not lead)])
    return sorted(led, key=lambda members: _precedence(members[0], window))


def _precedence(lead: alerts.StoredAlert, window: Window) -> tuple[int, ...]:
    """New before old, bad news before good, and the whole feed before a watch; then by severity and size."""
    is_good = lead.measure == "mood" and lead.direction > 0
    is_old, is_part = lead.detected_at < window.since, lead.watch != EVERYTHING.name
    return is_old, is_good, is_part, -SEVERITIES.index(severity_of(lead)), -lead.reasons.posts


def _is_about(db: Database, text: str, alert: alerts.StoredAlert) -> bool:
    query, examples, matching = parse_query(db, text), posts.by_id(db, alert.reasons.examples), 0
    with db.reading():
        for post in examples:
            for segment in segments.overlapping(db, post.created_at, post.created_at + 1):
                matching += bool(query and query.matches(segment)[segment.identities["seq"] == post.seq].any())
    return matching > len(examples) / 2


def _rising(db: Database, text: str, window: Window) -> list[Rising]:
    """For a query, the feed's rising terms that are mostly in its posts, counted in those."""
    if not (query := parse_query(db, text)):
        return rising(db, window, MOST_RISING)
    found = [row for row in rising(db, window, 5 * MOST_RISING) if not set(row.term.split()) <= own_words(query)]
    sums = matching_sums(db, [Phrases.of(row.term) for row in found], Periods.of(db, window).current, among=query)[:, 0]
    return [
        Rising(row.term, count, row.expected, mean, row.surprise)
        for row, count, mean in zip(found, posts_in(sums).tolist(), means_in(sums), strict=True)
        if count >= max(row.count / 2, 2 * row.expected)
    ][:MOST_RISING]


def _telling(db: Database, text: str, window: Window, label: str, found: list[Theme]) -> list[PostRow]:
    """Strong posts that are about something: each has a theme that those before it lack, if any does."""
    strongest = sorted_posts(db, parse_query(db, text), window, Page(TELLING_AMONG), label, label, fold=True)
    left, chosen = {post.id: post for post in strongest if post.text.count("$") < LIST_TICKERS}, list[PostRow]()
    subjects = [set(re.findall(r"\w+", theme.theme)) for theme in found]
    while left and len(chosen) < MOST_POSTS:
        words = {name: set(re.findall(r"\w+", post.text.lower())) for name, post in left.items()}
        worth = {
            name: sum(1 / (rank + 2) for rank, one in enumerate(subjects) if one & own) + min(len(own), 15) / 50
            for name, own in words.items()
        }
        chosen.append(left.pop(best := max(worth, key=worth.__getitem__)))
        subjects = [set() if one & words[best] else one for one in subjects]
    return chosen
