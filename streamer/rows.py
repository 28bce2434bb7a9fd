"""What queries return. The command line, the Python API and the web all give these same rows."""

from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct

from analyzers.series.changes import DEFAULT_FALSE_ALARMS

Period = Literal["minute", "hour", "day", "week", "month"]


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)


class Score(Struct, gc=False):  # they are made by the million, and hold no cycles
    label: str
    score: float | None
    language: str
    probabilities: dict[str, float] | None
    text: str


class RecordScore(Score, gc=False):
    """The score of a file's record, with the rest of that record."""

    id: str | None
    fields: dict[str, str | int | float | bool]


class Token(Struct, omit_defaults=True):
    text: str
    tag: str
    lemma: str
    weight: float  # how far it moved the post from negative towards positive, in log odds
    lexicon: float = 0  # its valence after the rules
    bayes: float = 0  # naive Bayes's log odds for it
    rules: list[str] = []
    words: list[str] = []  # of a hashtag


class Chunk(Struct):
    type: str
    text: str


class Sentence(Struct, omit_defaults=True):
    tokens: list[Token]
    chunks: list[Chunk]
    names: list[str] = []
    tree: str | None = None


class Opinion(Struct):
    text: str  # what it is about
    label: str
    words: list[str]


class Explanation(Score):
    sentences: list[Sentence]
    targets: list[Opinion]
    parts: dict[str, float]  # the scores of the lexicon and of naive Bayes alone
    scored_by: str | None = None  # if it is a Hugging Face model, the weights are still those of the fast one


class Evaluation(Struct):
    model: str
    posts: int
    accuracy: float
    macro_recall: float
    macro_f1: float
    posts_a_second: int
    precision: dict[str, float]  # TP / (TP + FP)
    recall: dict[str, float]  # TP / (TP + FN)
    f1: dict[str, float]
    confusion: dict[str, dict[str, int]]  # by true label, then by the label given
    features: dict[str, list[str]]


class PostRow(Struct):
    id: str
    created_at: datetime
    author: str | None
    text: str
    label: str
    score: float | None
    language: str
    repost_of: str | None
    source: str | None = None  # its file's name, topic or feed; unknown for a post of store format 1
    url: str | None = None
    scored_by: str | None = None  # a model, or `correction`
    fields: dict[str, str | int | float | bool] = {}


class FoldedPost(PostRow):
    copies: int = 1  # matching posts with this text, itself and reposts included


class Results(Struct):
    """One page of a search."""

    total: int  # of the matching posts, with copies unfolded
    as_of: int  # give it for the next page, so that posts which have arrived since do not shift it
    posts: list[PostRow]


class Mood(Struct):
    start: datetime
    posts: int
    mean: float | None
    negative: int
    neutral: int
    positive: int
    unrated: int
    partial: bool  # the range or the feed covers only some of the period


class Watched(Struct):
    """A watch's mood as its detector sees it, with each voice counted once."""

    start: datetime
    posts: int
    mean: float | None
    low: float | None  # the expected band, which holds about 19 periods in 20
    high: float | None


class Trend(Struct):
    term: str
    start: datetime
    count: int
    share: float | None
    mean: float | None
    partial: bool
    exact: bool


class Rising(Struct):
    term: str
    count: int
    expected: float
    mean: float | None
    surprise: float  # in standard deviations


class Cycle(Struct):
    term: str
    name: str
    period_days: float
    strength: float  # the share of the variation, trend aside, that it explains
    p_value: float
    peak: str
    next_peak: datetime
    shape: dict[str, float]  # one turn, as a multiple of the usual level; for mood, as a difference from it


class Target(Struct):
    term: str
    praised: int
    blamed: int
    words: list[str]  # the usual opinion words
    examples: list[str]
    sampled: float  # the share of the matching posts that was read


class Theme(Struct):
    """A change is against the period before, and None if the feed does not cover one."""

    theme: str
    query: str  # gives exactly its posts
    posts: int
    share: float  # of the posts that were asked about; a post can have several themes
    mean: float | None
    posts_change: float | None  # 0.5 is half as many again
    mean_change: float | None
    examples: list[PostRow]


class Comparison(Struct):
    name: str
    query: str
    start: datetime | None  # of its period, if the comparison is over time
    posts: int
    share: float  # of voice: of the posts of all that are compared
    mean: float | None
    low: float | None  # the mean's 95% interval, with copies of a text counted once
    high: float | None
    negative: int
    neutral: int
    positive: int
    unrated: int
    posts_change: float | None  # as in a theme
    mean_change: float | None
    words: list[str]  # that set it apart from the others


class TopAuthor(Struct):
    author: str
    posts: int
    share: float
    mean: float | None
    followers: int | None  # the most that their posts' fields have shown
    reposted: int  # reposts of theirs that the store has in the range
    together: list[str]  # accounts that post the same texts, or at the same moments


class Related(Struct):
    term: str
    similarity: float
    count: int


class ProposedWord(Struct):
    term: str
    valence: float
    count: int


class PhraseRow(Struct):
    term: str
    count: int
    cohesion: float


class Continuation(Struct):
    term: str
    probability: float


class Watch(Struct, frozen=True):
    name: str
    query: str
    false_alarms: float = DEFAULT_FALSE_ALARMS  # mood alerts a month that chance alone may raise
    muted: tuple[str, ...] = ()  # authors
    targets: tuple[str, ...] = ()  # none means all
    # These choose which of its alerts are sent. The rest are still stored.
    kinds: tuple[str, ...] = ()  # none means all
    direction: str = ""  # up, down, or both if empty
    severity: str = "low"  # the least
    names: tuple[str, ...] = ()  # of the one thing that it is about; with no query, it follows the posts that have any


EVERYTHING = Watch("all", "")


class Snooze(Struct):
    kind: str  # watch or target
    name: str
    until: datetime


class Driver(Struct):
    term: str
    shift: float  # its part in the change of mood, or of the share of posts
    posts: int


class TargetShift(Struct):
    term: str
    before: float  # praise less blame, for each hundred posts
    after: float


class Delivery(Struct):
    target: str
    event: str  # opened, worse or ended
    state: str  # waiting, sent, failed, or merged into its incident's message
    attempts: int
    problem: str


class Alert(Struct):
    id: str
    watch: str
    kind: str
    direction: str
    started_at: datetime
    detected_at: datetime
    before: float  # mean score, or posts an hour
    after: float
    posts: int
    authors: int
    terms: list[str]
    examples: list[PostRow]
    campaign: bool
    state: str  # open, recovered, new normal, or closed by a change to its watch
    ended_at: datetime | None = None
    measure: str = "mood"  # or volume, silence, partition
    subject: str | None = None  # the author or partition
    drivers: list[Driver] = []
    targets: list[TargetShift] = []
    mood_toward: float | None = None  # the watch's own terms
    acknowledged_at: datetime | None = None
    deliveries: list[Delivery] = []
    incident: str = ""  # the same for alerts with one cause
    severity: str = "low"
    peak: float = 0  # the furthest that `after` has gone
    campaign_text: str | None = None  # that many accounts posted or reposted
    campaign_accounts: int = 0
    themes: list[str] = []  # that grew
    note: str = ""  # of its acknowledgement


class Incident(Struct):
    """Alerts with one cause."""

    id: str
    state: str  # open or ended
    severity: str
    started_at: datetime
    ended_at: datetime | None
    acknowledged_at: datetime | None  # of the first of its alerts to be acknowledged
    note: str
    alerts: list[Alert]  # the most telling first


class Standing(Struct):
    """A watch's mood lately, against that of the four weeks before. Every post counts, as in `mood`."""

    watch: str
    query: str  # gives exactly its posts, so muted authors are left out
    since: datetime
    until: datetime
    posts: int
    mean: float | None
    usual: float | None
    verdict: str  # lower, higher, usual, or unknown for want of posts
    days: list[float | None]  # the mean of each 24 hours, oldest first
    from_config: bool  # so the next run sets it back to what its config file says
    as_of: int  # for `search`, to give the posts that were counted


class AuthorChange(Struct):
    measure: str
    direction: str
    started_at: datetime
    detected_at: datetime
    before: float
    after: float


class Author(Struct):
    author: str
    posts: int
    mean: float | None
    posts_a_day: float
    first_post: datetime
    last_post: datetime
    changes: list[AuthorChange]


class Preview(Struct):
    query: str
    posts: int
    posts_a_day: float
    mean: float | None
    alerts: int  # that it would have raised
    related: list[str]
    examples: list[PostRow]
    unknown_fields: list[str] = []  # that it asks for and no post has had
    widened: dict[str, str] = {}  # for each related term, the query that takes it in too


class Report(Struct):
    title: str
    query: str
    since: datetime
    until: datetime
    tz: str
    summary: list[str]  # what changed, in sentences
    by: Period
    mood: list[Mood]
    incidents: list[list[Alert]]  # the main one first, each led by its most telling alert
    more_incidents: int  # that are not listed
    themes: list[Theme]
    watches: list[Comparison]
    rising: list[Rising]
    critical: list[PostRow]
    praising: list[PostRow]


class Schedule(Struct, frozen=True):
    """A report of each whole day, or of each week from Monday, which is sent at an hour of the day after."""

    name: str
    target: str  # the name of a destination
    every: Literal["day", "week"] = "week"
    query: str = ""
    hour: int = 8
    tz: str = "UTC"


class Reject(Struct):
    source: str
    partition: str
    position: int  # a line of a file, or an offset
    reason: str
    record: str


class Totals(Struct):
    """What one run has done."""

    posts: int = 0
    known: int = 0  # read, but already stored or deleted
    rejected: int = 0
    first_reject: str = ""  # its reason
    progress: float | None = None  # the share of the current file that has been read

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            self.posts + other.posts,
            self.known + other.known,
            self.rejected + other.rejected,
            self.first_reject or other.first_reject,
            self.progress,
        )


class Partition(Struct):
    source: str
    partition: str
    position: int
    lag: int | None
    state: str  # caught up, behind, stalled, failing or stopped
    problem: str


class TargetHealth(Struct):
    target: str
    waiting: int
    failed: int
    problem: str
    test: str | None = None  # the state of the last test that the dashboard asked for


class FeedState(Struct):
    state: str  # live, behind, finished, dead (stopped or killed before its sources ended), or unread
    since: datetime | None  # when a run that is over was last heard of
    latest_post: datetime | None  # that is not dated in the future
    targets: list[str]  # the names of those that the run sends alerts to


class JobFailure(Struct):
    job: str
    problem: str
    since: datetime


class Gap(Struct):
    """A live source could not give the posts of this span."""

    source: str
    since: datetime
    until: datetime
    reason: str


class Status(Struct):
    posts: int
    duplicates: int
    rejected: int
    late: int
    deleted: int
    lost: int
    pruned: int
    too_old: int  # refused, as their days had been pruned
    first_post: datetime | None
    last_post: datetime | None
    watched_until: datetime | None
    open_alerts: int
    backlog: dict[str, int]  # periods that each job has yet to go over
    model: str | None
    partitions: list[Partition]
    targets: list[TargetHealth]
    failing_jobs: list[JobFailure]
    problems: list[str]
    snoozes: list[Snooze] = []
    gaps: list[Gap] = []  # the latest few
    feed: FeedState | None = None


class ColumnChoice(Struct):
    field: str
    columns: list[str]
    reason: str


class Inspection(Struct):
    """How a file, topic or feed would be read."""

    source: str
    format: str
    columns: list[ColumnChoice]
    fields: list[str]  # the other columns that would be kept
    posts: list[PostRow]
    rejects: list[Reject]
