"""The Python API to a store, which the command line and the web call too. `Monitor.run` puts a run together.

Most modules are imported on first use, since they load numba and a command should start at once.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, timedelta
from functools import reduce
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

from msgspec import structs

from analyzers.errors import MoodwatchError, UsageError
from analyzers.learning import DEFAULT_FEATURES
from analyzers.series.columns import LABELS, UNRATED
from streamer import rows
from streamer.model.paging import DEFAULT_LIMITS, Page, checked_limit
from streamer.model.ranges import END_OF_TIME, When, Window, seconds_of, span_of
from streamer.queries.parsing import both, note_unknown_fields, own_fields, parse_query
from streamer.queries.timeline import Timeline
from streamer.store import alerts, counters, fields, mood, open_store, outbox, pauses, rejects, runs, watches
from streamer.store import sources as stored_sources

if TYPE_CHECKING:
    from streamer.ingest.formats.records import ReadSettings
    from streamer.ingest.sources import SourceSettings
    from streamer.jobs.runner import Job
    from streamer.scoring.scorer import Scorer
    from streamer.scoring.user_lexicon import Lexicon
    from streamer.sinks.destinations import Destination, Notify
    from streamer.store.alerts import StoredAlert


class Monitor:
    """A store, by its SQLite path or `postgresql://` URL. With `create`, one is made if there is none.

    `since` and `until` take a datetime, a date, a timedelta back from now, or text such as `2026-03-04` or `7d`.
    `tz` is the zone of day boundaries, and of times given without one. `by` is the length of a period, and by
    default suits the range. Errors that you can put right are `MoodwatchError`.
    """

    def __init__(self, db: str | Path = "moodwatch.db", *, create: bool = False) -> None:
        self._address, self.db = str(db), open_store(db, create=create)

    def close(self) -> None:
        """Closes the connections of every thread, as leaving a `with` block does."""
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Running

    def scorer(self, *models: str | Path, lexicon: "Lexicon" = None, second_opinion: bool = False) -> "Scorer":
        """The models and lexicon that the store was last scored with, which every call uses unless given a `scorer`.

        The arguments are those of `Scorer`. Any `models` replace the store's, and a `lexicon` replaces its lexicon.
        """
        from streamer.queries.scorers import scorer_with, stored_setup

        scorer = scorer_with(stored_setup(self.db).with_given(*models, lexicon=lexicon, second_opinion=second_opinion))
        scorer.load()
        return scorer

    def run(
        self,
        *sources: str | Path,
        scorer: "Scorer | None" = None,
        notify: "Notify" = (),
        dashboard_url: str | None = None,
        reports: Sequence[rows.Schedule] = (),
        sink: str | None = None,
        keep: timedelta | str | None = None,
        track: bool = True,
        workers: int = 1,
        stop: Event | None = None,
        on_progress: Callable[[rows.Totals], None] = lambda _: None,
        **settings: "Unpack[SourceSettings]",
    ) -> rows.Totals:
        """Scores and stores posts, raises alerts and sends them to `notify`, counts terms, and tidies the store.

        It ends when files are read and topics are caught up; with `follow`, topics are read on, as live feeds always
        are. Setting `stop` or pressing Ctrl-C ends it after the batches in hand. If a job cannot finish, the posts
        are stored all the same and `MoodwatchError` is raised. `sink` is a `kafka://` topic for the scored posts.
        With a `dashboard_url`, messages link to their alerts' pages. Each of `reports` goes to one of `notify`.

        The other keywords are the options of `moodwatch run`: `fields`, `keep_fields`, `drop_fields`, `date_order`,
        `tz`, `encoding` and `plain_text` for reading, and `kafka`, `group`, `start` and `schema_registry` for topics.
        `on_progress` is called after each batch.
        """
        from streamer.ingest.pipeline import Pipeline
        from streamer.ingest.sources import open_sources
        from streamer.ingest.workers import Assignment, extra_workers
        from streamer.jobs.heartbeat import heartbeat
        from streamer.jobs.runner import JobRunner
        from streamer.sinks.destinations import destinations_of

        scorer, stop = scorer or self.scorer(), stop or Event()
        opened = open_sources(sources, settings, counters.consumer_group(self.db))
        if sink in sources:
            raise UsageError("the sink is also a source, so its posts would go round for ever")
        jobs = self._tracking_jobs(keep, terms=track, may_wait=True)
        kafka = settings.get("kafka") or {}
        destinations = list({one.name: one for one in destinations_of(notify, kafka)}.values())
        jobs += self._sending_jobs(destinations, dashboard_url, reports, sink, kafka)
        pipeline = Pipeline(self.db, scorer, stop, on_progress)
        assignment = Assignment(self._address, scorer, list(map(str, sources)), settings)
        with (
            heartbeat(self.db, [one.name for one in destinations if one.takes_alerts], stop),
            JobRunner(self.db, jobs, stop).running(),
            extra_workers(workers - 1, assignment, stop) as others,
        ):
            totals = pipeline.run(opened)
        return sum(others, totals)

    def track(self, *, keep: timedelta | str | None = None, follow: bool = False, stop: Event | None = None) -> None:
        """Runs the terms and upkeep jobs alone until they are up to date; with `follow`, until `stop` or Ctrl-C."""
        from streamer.jobs.runner import JobRunner

        stop = stop or Event()
        with JobRunner(self.db, self._tracking_jobs(keep, terms=True), stop).running():
            stop.wait(None if follow else 0)

    def _sending_jobs(
        self,
        destinations: "Sequence[Destination]",
        dashboard_url: str | None,
        reports: Sequence[rows.Schedule],
        sink: str | None,
        kafka: Mapping[str, Any],
    ) -> "list[Job]":
        from streamer.jobs.alerts import AlertJob
        from streamer.jobs.delivery import DeliveryJob
        from streamer.sinks.destinations import checked_dashboard_url

        link = checked_dashboard_url(dashboard_url)
        alerted = [one for one in destinations if one.takes_alerts]
        jobs = [AlertJob(self.db, alerted), *(DeliveryJob(self.db, one, link) for one in alerted)]
        if reports:
            from streamer.jobs.reports import ReportJob, destination_of

            jobs += [ReportJob(self.db, one, destination_of(one, destinations), link) for one in reports]
        if sink:
            from streamer.jobs.sink import SinkJob

            jobs.append(SinkJob(self.db, sink, kafka))
        return jobs

    def _tracking_jobs(self, keep: timedelta | str | None, *, terms: bool, may_wait: bool = False) -> "list[Job]":
        from streamer.jobs.terms import TermJob
        from streamer.jobs.upkeep import UpkeepJob

        upkeep = UpkeepJob(self.db, span_of(keep, "--keep") if keep else None)
        return [upkeep, TermJob(self.db, may_wait=may_wait)] if terms else [upkeep]

    # Posts and mood

    def status(self) -> rows.Status:
        """Counts, and the health of the sources, jobs and alert targets."""
        from streamer.queries.status import status

        with self.db.reading():
            return status(self.db)

    @contextmanager
    def snapshot(self) -> Iterator[int]:
        """Within it, this thread's questions all see the same posts. It gives their `as_of`, for `search`."""
        with self.db.reading():
            yield counters.get(self.db, "next_seq")

    def rejects(self, *, limit: int = rejects.MOST_LISTED, offset: int = 0) -> list[rows.Reject]:
        """The latest records that could not be read, oldest first, each with its position and the reason."""
        return rejects.latest(self.db, checked_limit(limit), checked_limit(offset))

    def posts(
        self,
        query: str = "",
        *,
        since: When = None,
        until: When = None,
        tz: str = "UTC",
        label: str | None = None,
        sort: str = "newest",
        fold: bool = False,
        limit: int | None = None,
        offset: int = 0,
    ) -> Iterator[rows.PostRow]:
        """The posts that match a query. They are fetched as you iterate.

        `sort` is newest, oldest, negative, positive, reposted, unsure, or a field, with its highest values first unless
        it is written `FIELD:asc`. With `fold`, copies of one text are one `FoldedPost`, as they always are for
        reposted and unsure.
        """
        from streamer.queries.orders import sorted_posts

        if label not in (None, *LABELS):
            raise MoodwatchError(f"labels are {', '.join(LABELS)}, not {label!r:.30}")
        parsed, window, page = parse_query(self.db, query), Window.of(since, until, tz), Page(limit, offset)
        return sorted_posts(self.db, parsed, window, page, label, sort, fold=fold)

    def search(
        self,
        query: str = "",
        *,
        since: When = None,
        until: When = None,
        tz: str = "UTC",
        sort: str = "newest",
        fold: bool = False,
        praising: str | None = None,
        blaming: str | None = None,
        limit: int = 50,
        offset: int = 0,
        as_of: int | None = None,
    ) -> rows.Results:
        """One page of `posts`, with their total. Give a page's `as_of` for the next, so that new posts shift nothing.

        `praising` or `blaming` is a term from `targets`, and gives the posts that were counted for it.
        """
        from streamer.queries.results import opinions, results

        window, page = Window.of(since, until, tz), Page(limit, offset)
        with self.db.reading():
            if term := praising or blaming:
                return opinions(self.db, query, window, term, page, as_of, is_praise=bool(praising))
            return results(self.db, query, window, sort, page, as_of, fold=fold)

    def fields(self) -> list[str]:
        """The names of the posts' own fields, as a query spells them."""
        return own_fields(self.db)

    def export(
        self,
        output: str | Path,
        query: str = "",
        *,
        since: When = None,
        until: When = None,
        tz: str = "UTC",
        raw: bool = False,
    ) -> int:
        """Writes the matching posts with all their fields to a .csv, .jsonl or .parquet file, and returns how many.

        In CSV, text that a spreadsheet would run starts with an apostrophe, unless it is `raw`.
        """
        from streamer.queries.posts import in_stored_order
        from streamer.sinks.exports import export

        if str(Path(output).resolve()) in stored_sources.addresses(self.db):
            raise UsageError(f"{output} is where these posts came from; name another file")
        with self.db.reading():
            found = in_stored_order(self.db, parse_query(self.db, query), Window.of(since, until, tz))
            return export(found, Path(output), fields.catalog(self.db), raw=raw)

    def export_lines(
        self,
        query: str = "",
        *,
        since: When = None,
        until: When = None,
        tz: str = "UTC",
        praising: str | None = None,
        blaming: str | None = None,
        as_of: int | None = None,
    ) -> Iterator[str]:
        """The text of a CSV `export`, in pieces. They hold a snapshot of the store, so take them all on one thread."""
        from streamer.queries.posts import in_stored_order
        from streamer.queries.results import pinned
        from streamer.sinks.files import wide_csv_lines

        with self.db.reading():
            found = in_stored_order(self.db, pinned(self.db, query, as_of)[0], Window.of(since, until, tz))
            if praising or blaming:  # these are of a sample, so they fit in memory
                listed = self.search(
                    query, since=since, until=until, tz=tz, praising=praising, blaming=blaming, as_of=as_of, limit=2**31
                )
                found = iter(listed.posts)
            yield from wide_csv_lines(found, rows.PostRow, list(fields.catalog(self.db)), raw=False)

    def post(self, post_id: str) -> rows.PostRow:
        """One post, by its id."""
        from streamer.queries.posts import post_row
        from streamer.store import posts

        if not (found := posts.by_id(self.db, [post_id])):
            raise MoodwatchError("there is no such post; it may have been deleted or pruned")
        return post_row(found[0])

    def mood(
        self, query: str = "", *, by: rows.Period | None = None, since: When = None, until: When = None, tz: str = "UTC"
    ) -> list[rows.Mood]:
        """The mean score and the labels of the matching posts, period by period."""
        from streamer.queries.mood import mood_over_time

        with self.db.reading():
            return mood_over_time(
                self.db, parse_query(self.db, query), Timeline.of(self.db, Window.of(since, until, tz), by)
            )

    def targets(
        self,
        query: str = "",
        *,
        since: When = None,
        until: When = None,
        tz: str = "UTC",
        limit: int = DEFAULT_LIMITS["targets"],
    ) -> list[rows.Target]:
        """What the matching posts praise and blame most, from a sample of them."""
        from analyzers.search.query import All
        from streamer.queries.targets import ranked_targets

        return ranked_targets(
            self.db, parse_query(self.db, query) or All([]), Window.of(since, until, tz), checked_limit(limit)
        )

    def author(self, name: str) -> rows.Author:
        """An author's usual mood and activity, and when they changed."""
        from streamer.queries.profiles import author

        with self.db.reading():
            return author(self.db, name)

    # An analyst's questions

    def themes(
        self,
        query: str = "",
        *,
        since: When = None,
        until: When = None,
        tz: str = "UTC",
        limit: int = DEFAULT_LIMITS["themes"],
    ) -> list[rows.Theme]:
        """What the matching posts are about, largest first. Each theme has a query that gives exactly its posts."""
        from streamer.queries.themes import themes

        with self.db.reading():
            return themes(self.db, query, Window.of(since, until, tz), checked_limit(limit))

    def compare(
        self,
        *queries: str,
        field: str | None = None,
        watches: bool = False,
        by: rows.Period | None = None,
        since: When = None,
        until: When = None,
        tz: str = "UTC",
        limit: int = DEFAULT_LIMITS["compare"],
        words: bool = True,
    ) -> list[rows.Comparison]:
        """Queries side by side, and with `by` over time.

        With a `field` it compares that field's `limit` commonest values, and with `watches` the watches. Either is
        among the posts that match all the queries. Without `words` it is quicker, and finds none that set them apart.
        """
        from streamer.queries import comparisons

        if bool(field) + watches > 1 or not (queries or field or watches):
            raise UsageError("compare some queries, the values of a --field, or the --watches")
        window, among = Window.of(since, until, tz), reduce(both, queries, "")
        with self.db.reading():
            if field:
                return comparisons.compare_field(self.db, field, among, window, by, checked_limit(limit), words=words)
            if watches:
                return comparisons.compare_watches(self.db, among, window, by, words=words)
            return comparisons.compare_queries(
                self.db, {query or "all": query for query in queries}, window, by, words=words
            )

    def authors(
        self,
        query: str = "",
        *,
        since: When = None,
        until: When = None,
        tz: str = "UTC",
        limit: int = DEFAULT_LIMITS["authors"],
    ) -> list[rows.TopAuthor]:
        """Who wrote most of the matching posts, with their mood, their reach and the accounts that move with them."""
        from streamer.queries.authors import top_authors

        with self.db.reading():
            return top_authors(self.db, parse_query(self.db, query), Window.of(since, until, tz), checked_limit(limit))

    def report(
        self,
        query: str = "",
        *,
        output: str | Path | None = None,
        since: When = None,
        until: When = None,
        tz: str = "UTC",
    ) -> rows.Report:
        """What changed in a range, and why. With `output`, it is also written as one page, to a .html or .md file."""
        from streamer.queries.reports import report
        from streamer.sinks.reports import rendered

        if output and Path(output).suffix.lower() not in (".html", ".md"):
            raise UsageError(f"a report is a .html or .md file, not {Path(output).name}")
        made = report(self.db, query, Window.of(since, until, tz), tz)
        if output:
            Path(output).write_text(rendered(made, Path(output).suffix[1:].lower()), encoding="utf-8")
        return made

    # Terms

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
        """The use and mood of words or phrases, period by period. `merge_forms` counts delay and delayed as one."""
        from streamer.queries.trends import trend

        with self.db.reading():
            timeline = Timeline.of(self.db, Window.of(since, until, tz), by)
            return trend(self.db, terms, timeline, reposts=reposts, merge_forms=merge_forms)

    def rising(
        self, *, since: When = None, until: When = None, tz: str = "UTC", limit: int = DEFAULT_LIMITS["rising"]
    ) -> list[rows.Rising]:
        """The terms that are furthest above their expected use, by default in the last 12 to 36 hours."""
        from streamer.queries.rising import rising

        with self.db.reading():
            return rising(self.db, Window.of(since, until, tz), checked_limit(limit))

    def cycles(
        self,
        *terms: str,
        watch: str | None = None,
        since: When = None,
        until: When = None,
        tz: str = "UTC",
        limit: int = DEFAULT_LIMITS["cycles"],
    ) -> list[rows.Cycle]:
        """The cycles of some terms, or of a watch's mood; with neither, of the `limit` most cyclic terms."""
        from streamer.queries import cycles

        window = Window.of(since, until, tz)
        with self.db.reading():
            if watch:
                return cycles.mood_cycles(
                    self.db, f"mood of {watch}", parse_query(self.db, self.watch(watch).query), window
                )
            if terms:
                return cycles.term_cycles(self.db, terms, window)
            return cycles.most_cyclic(self.db, window, checked_limit(limit))

    def phrases(self, *, limit: int = DEFAULT_LIMITS["phrases"]) -> list[rows.PhraseRow]:
        """The word sequences that act as one term in this feed, commonest and most cohesive first."""
        from streamer.store import terms

        return [rows.PhraseRow(*phrase) for phrase in Page(limit).of(terms.phrases(self.db))]

    def continuations(self, phrase: str, *, limit: int = DEFAULT_LIMITS["phrases"]) -> list[rows.Continuation]:
        """The words that are likeliest to follow a phrase in this feed."""
        from streamer.queries.phrases import continuations

        return continuations(self.db, phrase, checked_limit(limit))

    def related(self, term: str, *, limit: int = DEFAULT_LIMITS["related"]) -> list[rows.Related]:
        """The words and phrases that this feed uses like the term."""
        from streamer.queries.related import related

        return related(self.db, [term], checked_limit(limit))

    def propose_words(self, *, limit: int = 30) -> list[rows.ProposedWord]:
        """Words that the lexicon lacks and that this feed uses like opinion words, each with a likely valence."""
        from streamer.queries.related import proposed_words

        return proposed_words(self.db, checked_limit(limit))

    # Watches and alerts

    def watches(self) -> list[rows.Watch]:
        """Every watch, with `all` first."""
        return watches.listed(self.db)

    def watch(self, name: str) -> rows.Watch:
        """One watch, by its name."""
        if not (found := [watch for watch in self.watches() if watch.name == name]):
            raise MoodwatchError(f"there is no watch {name!r:.80}")
        return found[0]

    def standings(self) -> list[rows.Standing]:
        """Each watch's mood in the feed's latest hours or days, against its usual."""
        from streamer.queries.standings import standings

        with self.db.reading():
            return standings(self.db)

    def add_watches(self, *added: rows.Watch) -> None:
        """Adds watches, or replaces those of the same names. Each takes its baseline and past alerts from the store.

        A watch that is replaced keeps the alerts that were sent or acknowledged.
        """
        from streamer.jobs.alerts import AlertJob
        from streamer.watches.editing import add_watches

        if added:
            add_watches(self.db, added)
        if mood.extent(self.db)[1]:  # otherwise the run that brings the first posts says so
            note_unknown_fields(self.db, added)
        with self.db.job_lock("alerts", wait=True):
            AlertJob(self.db).backfill()

    def edit_watch(self, name: str, **changes: Any) -> rows.Watch:
        """Changes the fields of a watch that are given, such as `query` or `muted`, and returns it."""
        if unknown := changes.keys() - set(rows.Watch.__struct_fields__[1:]):
            raise UsageError(f"a watch has no setting {min(unknown)}")
        changes = {field: tuple(value) if isinstance(value, list) else value for field, value in changes.items()}
        self.add_watches(structs.replace(self.watch(name), **changes))
        return self.watch(name)

    def snooze(self, span: timedelta | str | None, *, watch: str | None = None, target: str | None = None) -> None:
        """Sends no new alert of a watch, or nothing to a target, for a span such as `2h`. None ends the snooze.

        Alerts are still found and stored, and those that are still open afterwards are sent then.
        """
        if bool(watch) == bool(target):
            raise UsageError("name either a watch or a target to snooze")
        until = 0 if span is None else min(time.time() + span_of(span, "a snooze"), END_OF_TIME)
        with self.db.writing():
            pauses.put(self.db, "target" if target else "watch", target or self.watch(watch or "").name, until)

    def remove_watch(self, name: str) -> None:
        """Removes a watch and its alerts."""
        from streamer.watches.editing import remove_watch

        remove_watch(self.db, name)

    def preview(self, query: str, *, muted: Sequence[str] = ()) -> rows.Preview:
        """What a watch of this query would have matched and raised in the feed's last twelve weeks."""
        from streamer.queries.profiles import preview

        with self.db.reading():
            return preview(self.db, rows.Watch("preview", query, muted=tuple(muted)))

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
        """A watch's mood with each voice counted once, period by period; with `band`, the range that was expected."""
        from streamer.queries.watched import watched

        with self.db.reading():
            return watched(self.db, self.watch(watch), Timeline.of(self.db, Window.of(since, until, tz), by), band=band)

    def alerts(
        self, *, watch: str | None = None, since: When = None, until: When = None, tz: str = "UTC"
    ) -> list[rows.Alert]:
        """The alerts detected in a range, oldest first, with the reasons for each."""
        from streamer.queries.alerts import listed

        return listed(self.db, watch and self.watch(watch).name, Window.of(since, until, tz))

    def alert(self, alert_id: str) -> rows.Alert:
        """One alert, by its id. If late, deleted or corrected posts have moved it, this is the one in its place."""
        from streamer.queries.alerts import alert_row
        from streamer.queries.explained import explained

        return alert_row(self.db, explained(self.db, [self._stored_alert(alert_id)])[0], outbox.messages(self.db))

    def _stored_alert(self, alert_id: str) -> "StoredAlert":
        if not (found := alerts.latest_version(self.db, alert_id)):
            raise MoodwatchError(f"there is no alert {alert_id!r:.40}")
        return found

    def incidents(
        self,
        *,
        since: When = None,
        until: When = None,
        tz: str = "UTC",
        state: Literal["open", "ended"] | None = None,
        acknowledged: bool | None = None,
        watch: str | None = None,
        kind: str | None = None,
        severity: Literal["low", "medium", "high"] | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[rows.Incident]:
        """The open incidents, and then those that lasted into a range, newest first. `severity` is the least."""
        from streamer.queries.incidents import Wanted, listed

        wanted = Wanted(state, acknowledged, watch, kind, severity)
        return listed(self.db, Window.of(since, until, tz), wanted, Page(limit, offset))

    def incident(self, alert_id: str) -> rows.Incident:
        """The incident that an alert belongs to."""
        from streamer.queries.incidents import incident_row

        members = alerts.of_incident(self.db, self._stored_alert(alert_id).incident)
        return incident_row(self.db, members, outbox.messages(self.db))

    def acknowledge(self, alert_id: str, note: str = "") -> rows.Alert:
        """Marks an alert, and so its incident, as seen. After that, late posts cannot revise the alert."""
        alert_id = self._stored_alert(alert_id).id
        with self.db.writing():
            alerts.acknowledge(self.db, alert_id, int(time.time()), note.replace("\0", ""))
        return self.alert(alert_id)

    def unacknowledge(self, alert_id: str) -> rows.Alert:
        """Takes back every acknowledgement of an alert's incident, with its note."""
        members = self.incident(alert_id).alerts
        with self.db.writing():
            for alert in members:
                alerts.unacknowledge(self.db, alert.id)
        return self.alert(alert_id)

    def retry_delivery(self, alert_id: str, target: str) -> rows.Alert:
        """Has a run try at once to send an alert's failed or waiting messages to a target."""
        with self.db.writing():
            if not outbox.retry(self.db, alert_id, target, time.time()):
                raise MoodwatchError(f"this alert has no unsent message for {target!r:.80}")
            pauses.put(self.db, "backoff", target, 0)
        return self.alert(alert_id)

    def request_test(self, target: str) -> None:
        """Has the run that is going send a made-up alert to one of its targets. `status` shows how that went."""
        with self.db.writing():
            if not any(run.is_alive and target in run.targets for run in runs.latest(self.db)):
                raise MoodwatchError(f"no run that sends to {target!r:.80} is going, and only a run knows its address")
            outbox.queue_test(self.db, target, time.time())
            pauses.put(self.db, "backoff", target, 0)

    # Maintenance

    def retry_rejects(self, *, scorer: "Scorer | None" = None, **reading: "Unpack[ReadSettings]") -> int:
        """Reads the rejects again, with `run`'s keywords for reading. Returns how many posts that added."""
        from streamer.ingest.formats.records import ReadOptions
        from streamer.jobs.maintenance import retry_rejects

        return retry_rejects(self.db, scorer or self.scorer(), ReadOptions.of(reading))

    def rescore(self, scorer: "Scorer | None" = None, *, on_progress: Callable[[int], None] = lambda _: None) -> int:
        """Scores the stored posts again, and returns how many. Past alerts are worked out anew, and none is sent."""
        from streamer.jobs.rescoring import rescore

        return rescore(self.db, scorer or self.scorer(), on_progress)

    def correct(self, post_id: str, label: str) -> rows.PostRow:
        """Sets a post's label for good, with a score of -1, 0 or 1. Rollups follow, and `rescore` leaves it."""
        from streamer.jobs.maintenance import correct

        if label not in LABELS[:UNRATED]:
            raise UsageError(f"a label is negative, neutral or positive, not {label!r:.30}")
        correct(self.db, post_id, label)
        return self.post(post_id)

    def train_on_corrections(
        self,
        output: str | Path,
        file: str | Path | None = None,
        *,
        features: int = DEFAULT_FEATURES,
        lexicon: "Lexicon" = None,
        **reading: "Unpack[ReadSettings]",
    ) -> list[rows.Evaluation]:
        """Adapts the default model to the corrected English posts, and to those of a labelled `file` if one is given.

        Returns how the default and the adapted model do on posts that were held out from it.
        """
        from streamer.ingest.formats.records import ReadOptions
        from streamer.ingest.labelled import read_labelled
        from streamer.jobs.training import train_on_corrections

        more = read_labelled(str(file), ReadOptions.of(reading)) if file else None
        return train_on_corrections(self.db, Path(output), more, features, lexicon)

    def forget(self, author: str) -> int:
        """Erases an author's posts everywhere, and returns how many. Reading them again does not bring them back."""
        from streamer.jobs.maintenance import forget

        if not author.strip("@ "):
            raise UsageError("name the author to forget")
        return forget(self.db, author)

    def prune(self, before: When) -> int:
        """Drops the posts of whole UTC days before a time, and returns how many. Their rollups and alerts stay."""
        from streamer.jobs.maintenance import prune

        return prune(self.db, seconds_of(before, UTC) or 0)

    def backup(self, destination: str | Path) -> int:
        """Copies the store, even during a run, to a new file or an empty PostgreSQL database. Returns its posts."""
        from streamer.store.copying import copy_store

        return copy_store(self.db, str(destination))
