"""The Python API to a store. Each method is a command of the same name.

Queries are imported when they are first used, since some need numba and most commands should start at once.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from analyzers.errors import MoodwatchError
from analyzers.series.columns import LABELS
from streamer import rows
from streamer.model.events import Reject
from streamer.queries.timeline import Timeline, When, Window
from streamer.store import alerts, open_store, outbox, rejects, watches

if TYPE_CHECKING:
    from analyzers.search.query import Query
    from streamer.ingest.commit import Totals
    from streamer.scoring.scorer import Scorer


def _parsed(query: str) -> "Query | None":
    if not query.strip():
        return None
    from analyzers.search.query_parser import parse

    return parse(query)


class Monitor:
    """A store, by its SQLite path or `postgresql://` URL.

    `since` and `until` take a datetime, a date, a timedelta back from now, or text such as
    `2026-03-04` or `7d`. Errors that you can put right are `MoodwatchError`.
    """

    def __init__(self, db: str | Path = "moodwatch.db", *, create: bool = False) -> None:
        self.db = open_store(db, create=create)

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(
        self,
        *sources: str | Path,
        scorer: "Scorer | None" = None,
        fields: Mapping[str, str] | None = None,
        date_order: Literal["dmy", "mdy"] | None = None,
        tz: str = "UTC",
        encoding: str | None = None,
        plain_text: bool = False,
        kafka: Mapping[str, Any] | None = None,
    ) -> "Totals":
        """Reads files, or topics until they are caught up, and finishes the alerts and term counts."""
        from streamer.ingest.formats.records import ReadOptions
        from streamer.ingest.pipeline import Pipeline
        from streamer.ingest.sources import open_source
        from streamer.ingest.sources.base import KafkaOptions
        from streamer.scoring.scorer import Scorer

        options = ReadOptions(dict(fields or {}), date_order, tz, encoding, plain_text)
        pipeline = Pipeline(self.db, scorer or Scorer())
        consuming = KafkaOptions(pipeline.default_group, until_idle=True, settings=dict(kafka or {}))
        return pipeline.run([open_source(str(source), options, consuming) for source in sources])

    def status(self) -> rows.Status:
        from streamer.queries.status import status

        with self.db.reading():
            return status(self.db)

    def rejects(self, *, limit: int = rejects.MOST_KEPT, offset: int = 0) -> list[Reject]:
        return rejects.kept(self.db, limit, offset)

    def posts(
        self,
        query: str = "",
        *,
        since: When = None,
        until: When = None,
        tz: str = "UTC",
        label: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> Iterator[rows.PostRow]:
        from streamer.queries.posts import search

        if label not in (None, *LABELS):
            raise MoodwatchError(f"labels are {', '.join(LABELS)}, not {label!r:.30}")
        return search(self.db, _parsed(query), Window.of(since, until, tz), label=label, limit=limit, offset=offset)

    def mood(
        self, query: str = "", *, by: rows.Period | None = None, since: When = None, until: When = None, tz: str = "UTC"
    ) -> list[rows.Mood]:
        from streamer.queries.mood import mood_over_time

        with self.db.reading():
            return mood_over_time(self.db, _parsed(query), Timeline.of(self.db, Window.of(since, until, tz), by))

    def post(self, post_id: str) -> rows.PostRow:
        from streamer.queries.posts import post_row
        from streamer.store import posts

        if not (found := posts.by_id(self.db, [post_id])):
            raise MoodwatchError("there is no such post; it may have been deleted or pruned")
        return post_row(found[0])

    def watched(
        self,
        watch: str = "all",
        *,
        by: rows.Period | None = None,
        since: When = None,
        until: When = None,
        tz: str = "UTC",
        band: bool = True,
    ) -> list[rows.Watched]:
        from streamer.queries.watched import watched

        with self.db.reading():
            return watched(self.db, self.watch(watch), Timeline.of(self.db, Window.of(since, until, tz), by), band=band)

    def targets(
        self, query: str = "", *, since: When = None, until: When = None, tz: str = "UTC", limit: int = 20
    ) -> list[rows.Target]:
        from analyzers.search.query_parser import parse
        from streamer.queries.targets import ranked_targets

        return ranked_targets(self.db, parse(query), Window.of(since, until, tz), limit)

    def related(self, term: str, *, limit: int = 15) -> list[rows.Related]:
        from streamer.queries.related import related

        return related(self.db, [term], limit)

    def propose_words(self, *, limit: int = 30) -> list[rows.ProposedWord]:
        from streamer.queries.related import proposed_words

        return proposed_words(self.db, limit)

    def trend(
        self,
        *terms: str,
        by: rows.Period | None = None,
        since: When = None,
        until: When = None,
        tz: str = "UTC",
        reposts: bool = True,
        merge_forms: bool = False,
    ) -> list[rows.Trend]:
        from streamer.queries.trends import trend

        with self.db.reading():
            return trend(
                self.db,
                terms,
                Timeline.of(self.db, Window.of(since, until, tz), by),
                reposts=reposts,
                merge_forms=merge_forms,
            )

    def rising(self, *, since: When = None, until: When = None, tz: str = "UTC", limit: int = 20) -> list[rows.Rising]:
        from streamer.queries.rising import rising

        with self.db.reading():
            return rising(self.db, Window.of(since, until, tz), limit)

    def cycles(
        self,
        *terms: str,
        watch: str | None = None,
        since: When = None,
        until: When = None,
        tz: str = "UTC",
        limit: int = 20,
    ) -> list[rows.Cycle]:
        """Of the terms, or of a watch's mood; with neither, the `limit` most cyclic terms."""
        from streamer.queries import cycles

        window = Window.of(since, until, tz)
        with self.db.reading():
            if watch:
                return cycles.mood_cycles(self.db, f"mood of {watch}", _parsed(self.watch(watch).query), window)
            return cycles.term_cycles(self.db, terms, window) if terms else cycles.most_cyclic(self.db, window, limit)

    def phrases(self, *, limit: int = 30) -> list[rows.PhraseRow]:
        from streamer.store import terms

        return [rows.PhraseRow(*phrase) for phrase in terms.phrases(self.db)[:limit]]

    def continuations(self, phrase: str, *, limit: int = 30) -> list[rows.Continuation]:
        from streamer.queries.phrases import continuations

        return continuations(self.db, phrase, limit)

    def alerts(
        self, *, watch: str | None = None, since: When = None, until: When = None, tz: str = "UTC"
    ) -> list[rows.Alert]:
        from streamer.queries.alerts import listed

        with self.db.reading():
            return listed(self.db, watch and self.watch(watch).name, Window.of(since, until, tz))

    def alert(self, alert_id: str) -> rows.Alert:
        from streamer.queries.alerts import alert_row

        if not (found := alerts.by_id(self.db, alert_id)):
            raise MoodwatchError(f"there is no alert {alert_id!r:.40}; see `moodwatch alerts`")
        return alert_row(self.db, found, outbox.messages(self.db))

    def acknowledge(self, alert_id: str) -> rows.Alert:
        with self.db.writing():
            alerts.acknowledge(self.db, alert_id, int(time.time()))
        return self.alert(alert_id)

    def author(self, name: str) -> rows.Author:
        from streamer.queries.profiles import author

        with self.db.reading():
            return author(self.db, name)

    def watches(self) -> list[rows.Watch]:
        return watches.listed(self.db)

    def watch(self, name: str) -> rows.Watch:
        if not (found := [watch for watch in self.watches() if watch.name == name]):
            raise MoodwatchError(f"there is no watch {name!r:.80}; see `moodwatch watch list`")
        return found[0]

    def add_watches(self, *added: rows.Watch) -> None:
        """Each takes its baseline and its past alerts from the stored posts."""
        from streamer.jobs.alerts import AlertJob
        from streamer.watches.editing import add_watch

        for watch in added:
            add_watch(self.db, watch)
        with self.db.job_lock("alerts", wait=True):
            AlertJob(self.db, []).backfill(watches.awaiting_backfill(self.db))

    def remove_watch(self, name: str) -> None:
        from streamer.watches.editing import remove_watch

        remove_watch(self.db, name)

    def preview(self, query: str, *, muted: Sequence[str] = ()) -> rows.Preview:
        from streamer.queries.profiles import preview

        with self.db.reading():
            return preview(self.db, rows.Watch("preview", query, muted=tuple(muted)))
