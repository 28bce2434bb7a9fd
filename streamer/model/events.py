"""What sources hand to the pipeline."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from msgspec import Struct, structs

from analyzers.arrays import Array
from streamer.rows import Reject

ACTIVE_SECONDS = 30  # a run reports on its cursors more often than this, so an older report means that it has ended
LIVE_DELAY_SECONDS = 15 * 60  # a feed is live if its posts arrive this soon after they were made


Scalar = str | int | float | bool
LAST_VERSION = 2**63 - 1
REPOSTED_AUTHOR = "reposted_author"  # the field in which a platform names whose text a repost carries
AUTHOR_ID = "author_id"  # and that with the account's id, where notices name it by that and not by its handle


class Post(Struct, gc=False):
    text: str
    id: str = ""
    created_at: int = 0  # seconds since 1970; the decoder fills in a missing id and time
    author: str = ""
    language: str = ""  # as the source states it
    repost_of: str = ""
    version: int = 0  # an edit has a higher one than the post that it replaces
    alias: str = ""  # another name, which an edit or a deletion may use
    url: str = ""
    fields: dict[str, Any] | None = None  # the record's other columns; the decoder flattens them to scalars
    source: str = ""  # the address of its file, topic or feed
    is_undated: bool = False  # its record had no time, so `created_at` is when it arrived


def transposed(rows: Iterable[Struct], kind: type[Struct]) -> dict[str, list[Any]]:
    """A column for each attribute. It is three times as quick as `zip`."""
    names, cells = kind.__struct_fields__, list(chain.from_iterable(map(structs.astuple, rows)))
    return {name: cells[place :: len(names)] for place, name in enumerate(names)}


class Posts(Struct):
    """Posts as a column for each attribute. Later stages work column by column, which is far quicker."""

    text: list[str] = []
    id: list[str] = []
    created_at: list[int] = []
    author: list[str] = []
    language: list[str] = []
    repost_of: list[str] = []
    version: list[int] = []
    alias: list[str] = []
    url: list[str] = []
    fields: list[dict[str, Scalar] | None] = []
    source: list[str] = []
    is_undated: list[bool] = []

    @classmethod
    def of(cls, posts: Sequence[Post]) -> "Posts":
        return cls(**transposed(posts, Post))

    def __len__(self) -> int:
        return len(self.text)

    def __iter__(self) -> Iterator[Post]:
        return map(Post, *structs.astuple(self))

    def __getitem__(self, part: slice) -> "Posts":
        if part.indices(len(self)) == (0, len(self), 1):
            return self
        return Posts(*(column[part] for column in structs.astuple(self)))

    def at(self, rows: Sequence[int]) -> list[Post]:
        return list(map(Post, *([column[row] for row in rows] for column in structs.astuple(self))))

    def extend(self, more: "Posts") -> None:
        for column, values in zip(structs.astuple(self), structs.astuple(more), strict=True):
            column += values


class Labelled(NamedTuple):
    """Texts to learn from."""

    texts: list[str]
    labels: Array  # indexes into LABELS


class Deletion(Struct, omit_defaults=True):
    id: str  # a post's id or alias
    version: int = LAST_VERSION  # a table's row can be made again, and then has a later one
    own_id: str = ""  # a row's id and text, where its event has them; store format 1 knew rows by these alone
    text: str = ""
    source: str = ""


class Erasure(Struct):
    """An account is gone, and its posts up to this time with it."""

    author: str
    at: int


Event = Post | Deletion | Erasure


class FailedRecord(Reject):
    """A reject, with all that it takes to read the record again."""

    address: str = ""  # what its post's `source` would be
    options: int = 0  # a checksum of the options that it failed with
    timestamp: int = 0  # a Kafka record's, in milliseconds
    key: bytes = b""
    raw: bytes = b""  # the value, if it is not text


class Cursor(Struct):
    """How far one partition of a source has been read, and how it is doing."""

    source: str
    partition: str = ""
    position: int = 0
    fingerprint: str = ""  # identifies the file or topic, so that a replaced one is read from its start
    latest: int | None = None  # the position of the partition's end
    behind: bool = False  # more is waiting to be read
    event_time: int = 0  # the time of the posts that have been reached
    arrived_at: float = 0  # when the last ones arrived; zero for a file
    seen_at: float = 0  # when a run last reported on it
    problem: str = ""

    def is_active(self, now: float) -> bool:
        """Whether a run is reading this partition."""
        return now - self.seen_at < ACTIVE_SECONDS

    @property
    def is_file(self) -> bool:
        return bool(self.fingerprint) and not self.partition

    @property
    def is_live(self) -> bool:
        """Whether its last posts arrived soon after they were made."""
        return 0 < self.arrived_at < self.event_time + LIVE_DELAY_SECONDS


class SourceGap(NamedTuple):
    """A live source could not give the posts of this span."""

    source: str
    since: int
    until: int
    reason: str


@dataclass
class SourceBatch:
    """Stored in one transaction, and only if each cursor still stands at its `previous` position."""

    posts: Posts = field(default_factory=Posts)
    bare_reposts: list[Post] = field(default_factory=list)  # they name their original, and lack its text
    withdrawn: Posts = field(default_factory=Posts)  # were read wrongly; unlike deleted ones, they may come again
    deletions: list[Deletion] = field(default_factory=list)
    erasures: list[Erasure] = field(default_factory=list)
    rejects: list[FailedRecord] = field(default_factory=list)
    cursors: list[tuple[int, Cursor]] = field(default_factory=list)  # each with its previous position
    stale_rejects: tuple[str, int] | None = None  # a source whose records are being read again from this position on
    was_in_format_1: bool = False  # store format 1 read these records, and kept their posts without fields
    lost: int = 0  # records that the source dropped before they could be read
    gaps: list[SourceGap] = field(default_factory=list)
    progress: float | None = None  # the share of the source that is read, if it has an end
