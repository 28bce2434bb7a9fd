"""What sources hand to the pipeline."""

from dataclasses import dataclass, field

from msgspec import Struct


class Post(Struct, gc=False):
    text: str
    id: str = ""
    created_at: int = 0  # seconds since 1970; the decoder fills in a missing id and time
    author: str = ""
    language: str = ""  # as the source states it
    repost_of: str = ""
    version: int = 0  # an edit has a higher one than the post that it replaces
    alias: str = ""  # another id, which a deletion may use


class Deletion(Struct):
    id: str


class Erasure(Struct):
    """An account is gone, and its posts up to this time with it."""

    author: str
    at: int


Event = Post | Deletion | Erasure


class Reject(Struct):
    source: str
    partition: str
    position: int  # a line of a file, or an offset
    reason: str
    record: str


class Cursor(Struct):
    """How far one partition of a source has been read, and how it is doing."""

    source: str
    partition: str = ""
    position: int = 0
    mark: str = ""  # tells the source whether the position still means the same records
    latest: int | None = None  # the position of the partition's end
    behind: bool = False  # more is waiting to be read
    event_time: int = 0  # how far its posts have come
    arrived_at: float = 0  # when the last ones arrived; zero for a file
    seen_at: float = 0  # when a run last reported on it
    problem: str = ""


@dataclass
class Arrival:
    """Stored in one transaction, and only if each cursor still stands at its `previous` position."""

    posts: list[Post] = field(default_factory=list)
    deletions: list[Deletion] = field(default_factory=list)
    erasures: list[Erasure] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    cursors: list[tuple[int, Cursor]] = field(default_factory=list)  # each with its previous position
    rereads: str = ""  # a source that is being read again from its start, so that its old rejects no longer stand
    lost: int = 0  # records that the source dropped before they could be read
    progress: float | None = None  # the share of the source that is read, if it has an end
