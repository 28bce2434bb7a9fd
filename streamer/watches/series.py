"""What is watched: a watch's posts, and those of each author that it names."""

from dataclasses import dataclass
from functools import lru_cache, partial

from analyzers.arrays import Array
from analyzers.search.query import Author, Query, wanted
from analyzers.search.query_parser import parse, without_authors
from analyzers.series.changes import Change, Detector, follow
from analyzers.series.columns import DAY, MINUTE
from analyzers.series.shifts import MoodDetector
from analyzers.series.voices import tally, voices
from analyzers.series.volume import SilenceDetector, SurgeDetector
from streamer.rows import EVERYTHING, Watch
from streamer.store.time_slices import TimeSlice

# Detection goes through time in fixed epochs, each with the same length of history before it, so that
# its results do not depend on where a run happened to start.
EPOCH_SECONDS, HISTORY_SECONDS = 28 * DAY, 56 * DAY


@dataclass(frozen=True, eq=False)
class Series:
    watch: Watch
    author: str  # empty for the watch as a whole
    query: Query
    measures: tuple[str, ...]

    def is_voice(self, time_slice: TimeSlice, posts: Array) -> Array:
        """Which of its posts are voices. An author who is watched is not capped."""
        return (
            voices(time_slice.ratings.take(posts), time_slice.identities.take(posts), capped=False)
            if self.author
            else time_slice.is_voice[posts]
        )

    def tally(self, time_slice: TimeSlice, posts: Array) -> Array:
        return tally(time_slice.ratings.take(posts), self.is_voice(time_slice, posts))

    def changes(
        self, measure: str, tally: Array, known: list[Change], since: int, until: int, breaks: list[int]
    ) -> list[Change]:
        """All changes up to `until`, given those `known` at `since`."""
        kinds = {
            "mood": partial(MoodDetector, breaks=[at // MINUTE for at in breaks]),
            "volume": SurgeDetector,
            "silence": SilenceDetector,
        }
        minutes = tally["minute"]
        for epoch in range(since - since % EPOCH_SECONDS, until, EPOCH_SECONDS):
            end = min(epoch + EPOCH_SECONDS, until) // MINUTE
            first, last = minutes.searchsorted([(epoch - HISTORY_SECONDS) // MINUTE, end])
            if last > first:
                detector: Detector = kinds[measure](tally[first:last], end, self.watch.false_alarms)  # type: ignore[operator]
                known = follow(detector, known, max(epoch, since) // MINUTE)
        return known


def author_series(watch: Watch, author: Author) -> Series:
    return Series(watch, author.name.lower(), author, ("mood", "volume", "silence"))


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
    # A watch of authors alone would only repeat their alerts.
    is_authors_alone = authors and all(isinstance(condition, Author) for condition in wanted(query))
    return [*authors.values()] if is_authors_alone else [whole, *authors.values()]
