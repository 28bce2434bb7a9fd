"""What sources hand to the pipeline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct, structs

from analyzers.arrays import Array
from streamer.rows import Reject

ACTIVE_SECONDS = 30  # a run reports on its cursors more often than this, so an older report means that it has ended
LIVE_DELAY_SECONDS = 15 * 60  # a feed is live if its posts arrive this soon after they were made


class Post(Struct, gc=False):
    text: str
    id: str = ""
    created_at: int = 0  # seconds since 1970; the decoder fills in a missing id and time
    author: str = ""
    language: str = ""  # as the source states it
    repost_of: str = ""
    version: int = 0  # an edit has a higher one than the post that it replaces
    alias: str = ""  # another id, which a deletion may use


class Posts(Struct):
    """Posts as a column for each field. Later stages work column by column, which is far quicker than post by post."""

    text: list[str] = []
    id: list[str] = []
    created_at: list[int] = []
    author: list[str] = []
    language: list[str] = []
    repost_of: list[str] = []
    version: list[int] = []
    alias: list[str] = []

    @classmethod
    def of(cls, posts: Sequence[Post]) -> "Posts":
        return cls(*(list(map(attrgetter(name), posts)) for name in cls.__struct_fields__))

    def __len__(self) -> int:
        return len(self.text)

    def __iter__(self) -> Iterator[Post]:
        return map(Post, *structs.astuple(self))

    def __getitem__(self, part: slice) -> "Posts":
        if part.indices(len(self)) == (0, len(self), 1):
            return self
        return Posts(*(column[part] for column in structs.astuple(self)))

    def extend(self, more: "Posts") -> None:
        for column, values in zip(structs.astuple(self), structs.astuple(more), strict=True):
            column += values


class Labelled(NamedTuple):
    """Texts to learn from."""

    texts: list[str]
    labels: Array  # indexes into LABELS


class Deletion(Struct):
    id: str


class Erasure(Struct):
    """An account is gone, and its posts up to this time with it."""

    author: str
    at: int


Event = Post | Deletion | Erasure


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
    def is_live(self) -> bool:
        """Whether its last posts arrived soon after they were made."""
        return 0 < self.arrived_at < self.event_time + LIVE_DELAY_SECONDS


@dataclass
class SourceBatch:
    """Stored in one transaction, and only if each cursor still stands at its `previous` position."""

    posts: Posts = field(default_factory=Posts)
    withdrawn: Posts = field(default_factory=Posts)  # were read wrongly; unlike deleted ones, they may come again
    deletions: list[Deletion] = field(default_factory=list)
    erasures: list[Erasure] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    cursors: list[tuple[int, Cursor]] = field(default_factory=list)  # each with its previous position
    rereads: str = ""  # a source that is being read again from its start, so that its old rejects no longer stand
    lost: int = 0  # records that the source dropped before they could be read
    progress: float | None = None  # the share of the source that is read, if it has an end
