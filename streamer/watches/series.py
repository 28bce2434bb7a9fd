"""What is watched: a watch's posts, and those of each author that it names."""

from dataclasses import dataclass
from functools import lru_cache

from analyzers.arrays import Array
from analyzers.search.query import All, Any, Author, Query, wanted
from analyzers.search.query_parser import parse, without_authors
from analyzers.series.changes import Change, Detector, follow
from analyzers.series.columns import MINUTE
from analyzers.series.feed import Feed
from analyzers.series.languages import merged
from analyzers.series.shifts import MoodDetector
from analyzers.series.silences import SilenceDetector
from analyzers.series.surges import SurgeDetector
from streamer.rows import EVERYTHING, Watch
from streamer.watches.history import History


@dataclass(frozen=True, eq=False)
class Series:
    watch: Watch
    author: str  # empty for the watch as a whole
    query: Query
    measures: tuple[str, ...]

    @property
    def key(self) -> tuple[str, str]:
        return self.watch.name, self.author

    def changes(
        self, measure: str, tally: Array, history: History, known: list[Change], since: int = 0
    ) -> list[Change]:
        """All changes up to the history's end, given those `known` at its start, or at `since` if that is later."""
        for start, feed in history.epochs:
            own = tally[slice(*tally["minute"].searchsorted([feed.origin, feed.until]))]
            after = max(start, since // MINUTE)
            is_open = known and not known[-1].is_over_by(after)
            if after <= feed.until and (len(own) or is_open):
                known = follow(self._detector(measure, own, feed, history.breaks), known, after)
        return known

    def _detector(self, measure: str, tally: Array, feed: Feed, breaks: list[int]) -> Detector:
        if measure == "mood":
            return MoodDetector(tally, feed, self.watch.false_alarms, breaks)
        if measure == "volume":
            return SurgeDetector(merged(tally), feed, self.watch.false_alarms)
        return SilenceDetector(merged(tally), feed)


def author_series(watch: Watch, author: Author) -> Series:
    """Those of the author's posts that the watch matches."""
    return Series(watch, author.name.lower(), All([author, query_of(watch)]), ("mood", "volume", "silence"))


def query_of(watch: Watch) -> Query:
    return without_authors(parse(watch.query), watch.muted)


@lru_cache(maxsize=2000)
def series_of(watch: Watch) -> list[Series]:
    query = query_of(watch)
    authors = {
        condition.key: author_series(watch, condition) for condition in wanted(query) if isinstance(condition, Author)
    }
    whole = Series(
        watch, "", query, ("mood", "volume", "silence") if watch.name == EVERYTHING.name else ("mood", "volume")
    )
    # A watch of its authors' posts alone would only repeat their alerts.
    return [*authors.values()] if _needs_author(query) else [whole, *authors.values()]


def _needs_author(query: Query) -> bool:
    if isinstance(query, All | Any):
        return (any if isinstance(query, All) else all)(map(_needs_author, query.parts))
    return isinstance(query, Author)
