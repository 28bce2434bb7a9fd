"""What a watch would find, worked out on demand: an author's profile, and the preview of a query."""

import numpy as np

from analyzers.arrays import Array
from analyzers.errors import MoodwatchError
from analyzers.search.query import Author as AuthorCondition
from analyzers.search.query import Phrases, wanted
from analyzers.search.query_parser import author_keys, parse, widened
from analyzers.series.changes import Change
from analyzers.series.columns import DAY, MINUTE, TALLY, TALLY_BLOCK_SECONDS
from analyzers.series.voices import tally as tally_of
from streamer.model.paging import Page
from streamer.model.ranges import Window
from streamer.queries.mood import mean_of
from streamer.queries.parsing import unknown_fields
from streamer.queries.posts import search
from streamer.queries.related import RareTermError, related
from streamer.rows import Author, AuthorChange, Preview, Watch, moment
from streamer.store import models, mood, pruned
from streamer.store.alerts import direction_name
from streamer.store.database import Database
from streamer.store.time_slices import joined, periods_with_posts
from streamer.watches.history import History, history_start
from streamer.watches.series import Series, author_series, query_of, series_of
from streamer.watches.tallies import Tallier

PREVIEW_SECONDS = 12 * 7 * DAY


def _tally(db: Database, series: Series, since: int) -> Array:
    tallier = Tallier(db, [series])
    spans = tallier.slices(periods_with_posts(db, TALLY_BLOCK_SECONDS, since))
    return joined([np.empty(0, TALLY), *(tally_of(tallier.counted(*span))[1] for span in spans)])


def _changes(series: Series, tally: Array, history: History) -> list[tuple[str, Change]]:
    found = [(measure, change) for measure in series.measures for change in series.changes(measure, tally, history, [])]
    return sorted(found, key=lambda pair: pair[1].detected)


def _mean(tally: Array) -> float | None:
    return mean_of(int(tally["score"].sum()), int(tally["voices"].sum()))


def _daily(posts: int, seconds: float) -> float:
    return round(posts * DAY / max(seconds, MINUTE), 2)


def author(db: Database, name: str) -> Author:
    series = author_series(Watch("author", ""), AuthorCondition(name, int(author_keys([name])[0])))
    tally = _tally(db, series, 0)
    if not name or not len(tally):
        raise MoodwatchError(f"the store has no posts by {name!r:.60}")
    # An author's own changes count, whatever the rest of the feed did.
    history = History(tally, int(tally["minute"][0]) * MINUTE, mood.extent(db)[1], models.changes(db))
    changes = [
        AuthorChange(
            measure,
            direction_name(change.direction),
            moment(change.started * MINUTE),
            moment(change.detected * MINUTE),
            round(change.before, 3),
            round(change.after, 3),
        )
        for measure, change in _changes(series, tally, history)
    ]
    first, last = (moment(int(tally["minute"][end]) * MINUTE) for end in (0, -1))
    posts = int(tally["posts"].sum())
    return Author(
        name, posts, _mean(tally), _daily(posts, max((last - first).total_seconds(), DAY)), first, last, changes
    )


def _wider(db: Database, watch: Watch) -> list[str]:
    terms = [text for part in wanted(parse(watch.query)) if isinstance(part, Phrases) for text in part.texts]
    try:
        return [row.term for row in related(db, terms, 8)] if terms else []
    except RareTermError:
        return []


def preview(db: Database, watch: Watch) -> Preview:
    """Over the last twelve weeks of the feed."""
    first, last = mood.extent(db)
    since = max(last - PREVIEW_SECONDS, first, pruned.horizon(db)) // MINUTE * MINUTE
    every, history = series_of(watch), History.load(db, since, last, pruned.horizon(db))
    tallies = [_tally(db, series, history_start(since)) for series in every]
    alerts = sum(len(_changes(series, tally, history)) for series, tally in zip(every, tallies, strict=True))
    whole = np.concatenate(tallies) if every[0].author else tallies[0]
    whole = whole[whole["minute"] >= since // MINUTE]
    examples = list(search(db, query_of(watch), Window(), Page(5)))
    wider = _wider(db, watch)
    return Preview(
        watch.query,
        int(whole["posts"].sum()),
        _daily(int(whole["posts"].sum()), last - since),
        _mean(whole),
        alerts,
        wider,
        examples,
        unknown_fields(db, parse(watch.query)),
        {term: widened(watch.query, term) for term in wider},
    )
