"""The API's operations. Each is a thin skin over `Monitor`, and its signature is its OpenAPI description."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, TypedDict, TypeVar, Unpack

from msgspec import UNSET, Meta, Struct, UnsetType, structs

from analyzers.errors import MoodwatchError
from analyzers.search.query_parser import hint_for
from analyzers.series.changes import ALERT_KINDS
from streamer import rows
from streamer.model.paging import DEFAULT_LIMITS, ORDERS, Page
from streamer.monitor import Monitor
from streamer.rows import Reject
from streamer.scoring.scorer import Scorer
from streamer.sinks import reports
from streamer.web.cache import AnswerCache

MOST_ROWS, MOST_TEXTS = 10_000, 1000

Limit = Annotated[int, Meta(le=MOST_ROWS)]
SeriesLimit = Annotated[
    int, Meta(description=f"At most {MOST_ROWS:,}. A CSV with no limit has every row.", le=MOST_ROWS)
]
Few = Annotated[int, Meta(le=100)]
Offset = Annotated[int, Meta(le=1_000_000)]
AsOf = Annotated[int, Meta(ge=0, le=2**62)]
Query = Annotated[str, Meta(description="In the query language.")]
Time = Annotated[str, Meta(description="A date, a time, or a span back from now such as 7d.")]
By = rows.Period | None
Method = TypeVar("Method", bound=Callable[..., Any])

OPERATIONS: list[tuple[str, str, Callable[..., Any]]] = []
COUNTING = {"mood", "trend", "targets", "themes", "compare", "authors"}  # these say in a header which posts they saw


def operation(verb: str, path: str) -> Callable[[Method], Method]:
    """A parameter named `body` is the request's JSON; the rest come from the path and the query string."""

    def register(method: Method) -> Method:
        OPERATIONS.append((verb, f"/api/{path}", method))
        return method

    return register


class Range(TypedDict, total=False):
    since: Time
    until: Time
    tz: Annotated[str, Meta(description="The zone of day boundaries, and of times without one. By default UTC.")]


class Texts(Struct, forbid_unknown_fields=True):
    texts: Annotated[list[Annotated[str, Meta(max_length=65_000)]], Meta(max_length=MOST_TEXTS)]


class WatchChanges(Struct, forbid_unknown_fields=True, kw_only=True):
    """What is left out stays as it is. Targets are chosen by name, among those of the run."""

    query: str | UnsetType = UNSET
    false_alarms: float | UnsetType = UNSET
    muted: Annotated[tuple[Annotated[str, Meta(max_length=1000)], ...], Meta(max_length=1000)] | UnsetType = UNSET
    kinds: Annotated[tuple[str, ...], Meta(max_length=len(ALERT_KINDS))] | UnsetType = UNSET
    targets: Annotated[tuple[str, ...], Meta(max_length=100)] | UnsetType = UNSET
    direction: str | UnsetType = UNSET
    severity: str | UnsetType = UNSET
    names: Annotated[tuple[Annotated[str, Meta(max_length=200)], ...], Meta(max_length=20)] | UnsetType = UNSET

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in structs.asdict(self).items() if value is not UNSET}


class NewWatch(WatchChanges, kw_only=True):
    name: str
    query: str


class Correction(Struct, forbid_unknown_fields=True):
    id: str
    label: Literal["negative", "neutral", "positive"]


class Acknowledgement(Struct, forbid_unknown_fields=True):
    note: Annotated[str, Meta(max_length=2000)] = ""


class TargetName(Struct, forbid_unknown_fields=True):
    target: str


class Field(Struct):
    name: str


class Hint(Struct):
    hint: str


class Document(Struct):
    name: str
    content: str


class Snoozing(Struct, forbid_unknown_fields=True):
    span: Annotated[str, Meta(description="Such as 2h. Null ends the snooze.")] | None


class Api:
    def __init__(self, monitor: Monitor, scorer: Scorer | None = None) -> None:
        self.monitor, self._scorer, self._cache = monitor, scorer, AnswerCache()

    @operation("GET", "status")
    def status(self) -> rows.Status:
        """Counts and feed health."""
        return self.monitor.status()

    @operation("GET", "rejects")
    def rejects(self, limit: Limit = 100, offset: Offset = 0) -> list[Reject]:
        """Records that could not be read."""
        return self.monitor.rejects(limit=limit, offset=offset)

    @operation("GET", "posts")
    def posts(
        self,
        query: Query = "",
        label: Literal["negative", "neutral", "positive", "unrated"] | None = None,
        sort: Annotated[str, Meta(description=f"{', '.join(ORDERS)}, a field, or FIELD:asc.")] = "newest",
        fold: bool = False,
        limit: Limit = 50,
        offset: Offset = 0,
        **window: Unpack[Range],
    ) -> list[rows.PostRow]:
        """Matching posts. Folded ones also have `copies`."""
        return list(self.monitor.posts(query, **window, label=label, sort=sort, fold=fold, limit=limit, offset=offset))

    @operation("GET", "search")
    def search(
        self,
        query: Query = "",
        sort: str = "newest",
        fold: bool = False,
        praising: str | None = None,
        blaming: str | None = None,
        as_of: AsOf | None = None,
        limit: Few = 50,
        offset: Offset = 0,
        **window: Unpack[Range],
    ) -> rows.Results:
        """A page of posts with their total. Pass its `as_of` on, so that new posts do not shift the next page."""
        return self.monitor.search(
            query,
            **window,
            sort=sort,
            fold=fold,
            praising=praising,
            blaming=blaming,
            as_of=as_of,
            limit=limit,
            offset=offset,
        )

    @operation("GET", "export")
    def export(
        self,
        query: Query = "",
        praising: str | None = None,
        blaming: str | None = None,
        as_of: AsOf | None = None,
        **window: Unpack[Range],
    ) -> Iterator[str]:
        """Every matching post with its fields, always as CSV. With a search's `as_of`, it has just that one's posts."""
        return self.monitor.export_lines(query, **window, praising=praising, blaming=blaming, as_of=as_of)

    @operation("GET", "hints")
    def hints(self, query: Annotated[tuple[Query, ...], Meta(max_length=100)] = ()) -> list[Hint]:
        """What may not have been meant, in queries that are valid all the same."""
        return [Hint(hint) for hint in dict.fromkeys(map(hint_for, query)) if hint]

    @operation("GET", "fields")
    def fields(self) -> list[Field]:
        """The posts' own fields, as a query spells them."""
        return list(map(Field, self.monitor.fields()))

    @operation("GET", "post")
    def post(self, id: str) -> rows.PostRow:  # noqa: A002
        """One post."""
        return self.monitor.post(id)

    @operation("POST", "corrections")
    def correct(self, body: Correction) -> rows.PostRow:
        """Sets a post's label for good."""
        return self.monitor.correct(body.id, body.label)

    @operation("GET", "mood")
    def mood(
        self,
        query: Query = "",
        by: By = None,
        limit: SeriesLimit = MOST_ROWS,
        offset: Offset = 0,
        **window: Unpack[Range],
    ) -> list[rows.Mood]:
        """Mood over time."""
        return Page(limit, offset).of(self.monitor.mood(query, by=by, **window))

    @operation("GET", "watched")
    def watched(
        self,
        watch: str = "all",
        by: By = None,
        band: bool = True,
        limit: SeriesLimit = MOST_ROWS,
        offset: Offset = 0,
        **window: Unpack[Range],
    ) -> list[rows.Watched]:
        """A watch's mood, each voice counted once, with the band that its detector expected."""
        return Page(limit, offset).of(self.monitor.watched(watch, by=by, **window, band=band))

    @operation("GET", "trend")
    def trend(
        self,
        term: list[str],
        by: By = None,
        reposts: bool = True,
        merge_forms: bool = False,
        limit: SeriesLimit = MOST_ROWS,
        offset: Offset = 0,
        **window: Unpack[Range],
    ) -> list[rows.Trend]:
        """Use and mood of words or phrases over time."""
        return Page(limit, offset).of(
            self.monitor.trend(*term, by=by, **window, reposts=reposts, merge_forms=merge_forms)
        )

    @operation("GET", "rising")
    def rising(self, limit: Few = DEFAULT_LIMITS["rising"], **window: Unpack[Range]) -> list[rows.Rising]:
        """Terms far above their expected level. The answer may be from the previous request."""
        return self._cache.get(self.monitor.rising, **window, limit=limit)

    @operation("GET", "cycles")
    def cycles(
        self,
        term: tuple[str, ...] = (),
        watch: str | None = None,
        limit: Few = DEFAULT_LIMITS["cycles"],
        **window: Unpack[Range],
    ) -> list[rows.Cycle]:
        """Cycles of terms or of a watch's mood; with neither, the most cyclic terms.

        The answer may be from the previous request.
        """
        return self._cache.get(self.monitor.cycles, *term, watch=watch, **window, limit=limit)

    @operation("GET", "phrases")
    def phrases(self, limit: Limit = DEFAULT_LIMITS["phrases"], offset: Offset = 0) -> list[rows.PhraseRow]:
        """The feed's phrases."""
        return Page(limit, offset).of(self.monitor.phrases(limit=offset + limit))

    @operation("GET", "continuations")
    def continuations(self, phrase: str, limit: Few = DEFAULT_LIMITS["phrases"]) -> list[rows.Continuation]:
        """What is likeliest to follow some words."""
        return self.monitor.continuations(phrase, limit=limit)

    @operation("GET", "targets")
    def targets(
        self, query: Query = "", limit: Few = DEFAULT_LIMITS["targets"], **window: Unpack[Range]
    ) -> list[rows.Target]:
        """What is praised and blamed."""
        return self.monitor.targets(query, **window, limit=limit)

    @operation("GET", "themes")
    def themes(
        self, query: Query = "", limit: Few = DEFAULT_LIMITS["themes"], **window: Unpack[Range]
    ) -> list[rows.Theme]:
        """What the posts are about, largest first."""
        return self.monitor.themes(query, **window, limit=limit)

    @operation("GET", "compare")
    def compare(
        self,
        query: Annotated[tuple[Query, ...], Meta(max_length=100)] = (),
        field: str | None = None,
        watches: bool = False,
        by: By = None,
        limit: Limit = DEFAULT_LIMITS["compare"],
        words: bool = True,
        **window: Unpack[Range],
    ) -> list[rows.Comparison]:
        """Queries side by side; or, within one query, the values of a field or the watches."""
        return self.monitor.compare(*query, field=field, watches=watches, by=by, **window, limit=limit, words=words)

    @operation("GET", "authors")
    def authors(
        self, query: Query = "", limit: Few = DEFAULT_LIMITS["authors"], **window: Unpack[Range]
    ) -> list[rows.TopAuthor]:
        """Who posts most."""
        return self.monitor.authors(query, **window, limit=limit)

    @operation("GET", "report")
    def report(self, query: Query = "", **window: Unpack[Range]) -> rows.Report:
        """What a report says."""
        return self.monitor.report(query, **window)

    @operation("GET", "report/page")
    def report_page(self, query: Query = "", kind: Literal["html", "md"] = "html", **window: Unpack[Range]) -> Document:
        """A report as one page, to save or send."""
        return Document(f"report.{kind}", reports.rendered(self.monitor.report(query, **window), kind))

    @operation("GET", "related")
    def related(self, term: str, limit: Few = DEFAULT_LIMITS["related"]) -> list[rows.Related]:
        """Words and phrases used like this one."""
        return self.monitor.related(term, limit=limit)

    @operation("GET", "alerts")
    def alerts(
        self, watch: str | None = None, limit: SeriesLimit = 1000, offset: Offset = 0, **window: Unpack[Range]
    ) -> list[rows.Alert]:
        """Alerts, oldest first."""
        return Page(limit, offset).of(self.monitor.alerts(watch=watch, **window))

    @operation("GET", "alerts/{id}")
    def alert(self, id: str) -> rows.Alert:  # noqa: A002
        """One alert."""
        return self.monitor.alert(id)

    @operation("GET", "incidents")
    def incidents(
        self,
        state: Literal["open", "ended"] | None = None,
        acknowledged: bool | None = None,
        watch: str | None = None,
        kind: str | None = None,
        severity: Literal["low", "medium", "high"] | None = None,
        limit: SeriesLimit = 100,
        offset: Offset = 0,
        **window: Unpack[Range],
    ) -> list[rows.Incident]:
        """The open incidents, and then those that lasted into the range, newest first."""
        return self.monitor.incidents(
            **window,
            state=state,
            acknowledged=acknowledged,
            watch=watch,
            kind=kind,
            severity=severity,
            limit=limit,
            offset=offset,
        )

    @operation("GET", "alerts/{id}/incident")
    def incident(self, id: str) -> rows.Incident:  # noqa: A002
        """The incident that an alert belongs to."""
        return self.monitor.incident(id)

    @operation("POST", "alerts/{id}/acknowledge")
    def acknowledge(self, id: str, body: Acknowledgement) -> rows.Alert:  # noqa: A002
        """Marks an alert, and so its incident, as seen."""
        return self.monitor.acknowledge(id, body.note)

    @operation("DELETE", "alerts/{id}/acknowledge")
    def unacknowledge(self, id: str) -> rows.Alert:  # noqa: A002
        """Takes back the acknowledgement of an alert's incident."""
        return self.monitor.unacknowledge(id)

    @operation("POST", "alerts/{id}/retry")
    def retry(self, id: str, body: TargetName) -> rows.Alert:  # noqa: A002
        """Has the run try an alert's unsent messages to a target again."""
        return self.monitor.retry_delivery(id, body.target)

    @operation("POST", "tests")
    def request_test(self, body: TargetName) -> list[rows.TargetHealth]:
        """Has the run send a made-up alert to one of its targets. The status shows how that went."""
        self.monitor.request_test(body.target)
        return self.monitor.status().targets

    @operation("GET", "author")
    def author(self, name: str) -> rows.Author:
        """An author's usual mood and its changes."""
        return self.monitor.author(name)

    @operation("GET", "watches")
    def watches(self) -> list[rows.Watch]:
        """The watches."""
        return self.monitor.watches()

    @operation("GET", "standings")
    def standings(self) -> list[rows.Standing]:
        """Each watch's mood lately, against its usual."""
        return self.monitor.standings()

    @operation("GET", "preview")
    def preview(self, query: Query) -> rows.Preview:
        """What a watch of this query would have matched and raised."""
        return self.monitor.preview(query)

    def _checked(self, changes: WatchChanges, old: rows.Watch) -> dict[str, Any]:
        """A target that no run has would swallow the watch's alerts."""
        given, feed = changes.given(), self.monitor.status().feed
        if unknown := set(given.get("targets", ())) - {*old.targets, *(feed.targets if feed else ())}:
            raise MoodwatchError(f"the run has no target named {min(unknown)!r:.80}")
        return given

    @operation("POST", "watches")
    def add_watch(self, body: NewWatch) -> rows.Watch:
        """Adds a watch. One of the same name is edited."""
        old = {watch.name: watch for watch in self.monitor.watches()}.get(body.name, rows.Watch(body.name, ""))
        self.monitor.add_watches(structs.replace(old, **self._checked(body, old)))
        return self.monitor.watch(body.name)

    @operation("POST", "watches/{name}")
    def edit_watch(self, name: str, body: WatchChanges) -> rows.Watch:
        """Changes a watch. It keeps the alerts that were sent or acknowledged."""
        return self.monitor.edit_watch(name, **self._checked(body, self.monitor.watch(name)))

    @operation("POST", "watches/{name}/snooze")
    def snooze(self, name: str, body: Snoozing) -> list[rows.Snooze]:
        """Sends none of a watch's new alerts for a time, and returns all snoozes."""
        self.monitor.snooze(body.span, watch=name)
        return self.monitor.status().snoozes

    @operation("DELETE", "watches/{name}")
    def remove_watch(self, name: str) -> list[rows.Watch]:
        """Removes a watch and its alerts, and returns the rest."""
        self.monitor.remove_watch(name)
        return self.monitor.watches()

    @operation("POST", "score")
    def score(self, body: Texts) -> list[rows.Score]:
        """Scores texts, in order."""
        return (self._scorer or self.monitor.scorer()).score_many(body.texts)

    @operation("POST", "explain")
    def explain(self, body: Texts) -> list[rows.Explanation]:
        """Shows how texts were read."""
        return (self._scorer or self.monitor.scorer()).explain_many(body.texts)
