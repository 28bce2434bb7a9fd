"""Bluesky: Jetstream on both of its wires, and the post views and feed pages of its API."""

from typing import Any

from msgspec import Struct, convert, field

from analyzers.text.language import as_hint
from streamer.ingest.formats.dates import DateReader
from streamer.ingest.formats.errors import BadRecordError
from streamer.ingest.formats.paths import Record, value_at
from streamer.model.events import REPOSTED_AUTHOR, Deletion, Erasure, Event, Post

POSTS, REPOSTS = "app.bsky.feed.post", "app.bsky.feed.repost"
FEED_ITEM_NAMES = frozenset(("post", "reply", "reason", "feedContext", "reqId", "$type"))
# The other reasons for which an account is inactive are faults of its server, and pass.
WITHDRAWN = (None, "deleted", "takendown", "suspended", "deactivated")
# The client dates a post. Outside this span around the server's time, the server's is taken.
PLAUSIBLY_EARLY, PLAUSIBLY_LATE = 6 * 3600, 300


class _Record(Struct, rename="camel"):
    text: str = ""
    created_at: Any = None
    langs: list[str] | None = None
    reply: Any = None
    subject: Any = None  # of a repost


class _Commit(Struct):
    operation: str
    collection: str
    rkey: str
    record: Any = None


class _Account(Struct):
    active: bool = True
    status: str | None = None


class _Frame(Struct):
    did: str = ""
    time_us: int = 0
    time: str = ""
    commit: _Commit | None = None
    account: _Account | None = None


class _Profile(Struct):
    did: str
    handle: str = ""


class _View(Struct, rename="camel"):
    uri: str
    author: _Profile
    record: _Record
    indexed_at: str | None = None
    like_count: Any = None
    repost_count: Any = None
    reply_count: Any = None


class _Reason(Struct, rename="camel"):
    kind: str = field(default="", name="$type")
    by: _Profile | None = None
    uri: str = ""
    indexed_at: str | None = None


def _post(address: str, record: _Record, dates: DateReader, seen_at: int, earliest: int) -> Post:
    """A repost has no text; the pipeline gives it that of its original."""
    did, _, key = _parts(address)
    try:
        stated = dates.seconds(record.created_at)
    except BadRecordError:
        stated = 0
    is_plausible = earliest <= stated <= (seen_at or stated) + PLAUSIBLY_LATE
    created_at = stated if is_plausible else seen_at
    if record.subject:
        return _repost(address, did, created_at, convert(value_at(record.subject, "uri"), str))
    return Post(
        *(record.text, address, created_at, did, as_hint(record.langs[0] if record.langs else "")),
        url=f"https://bsky.app/profile/{did}/post/{key}",
        fields={"reply_to": value_at(record.reply, "parent.uri")} if record.reply else None,
    )


def _repost(address: str, did: str, created_at: int, original: str) -> Post:
    author, _, key = _parts(original)
    url = f"https://bsky.app/profile/{author}/post/{key}"
    return Post("", address, created_at, did, repost_of=original, url=url, fields={REPOSTED_AUTHOR: author})


def _parts(address: str) -> list[str]:
    """The account, collection and key."""
    if not address.startswith("at://") or len(parts := address.split("/", 4)[2:]) < 3:
        raise BadRecordError(f"{address!r:.80} is not the address of a record")
    return parts


def _event(frame: _Frame, seen_at: int, dates: DateReader) -> Event | None:
    if frame.account and not frame.account.active and frame.account.status in WITHDRAWN:
        return Erasure(frame.did, seen_at)
    commit = frame.commit
    if not commit or commit.collection not in (POSTS, REPOSTS):
        return None
    address, is_edit = f"at://{frame.did}/{commit.collection}/{commit.rkey}", commit.operation == "update"
    if commit.operation == "delete":
        return Deletion(address)
    record = convert(commit.record, _Record)
    if commit.collection == POSTS:
        record.subject = None  # anyone can add a field to their own record
    post = _post(address, record, dates, seen_at, earliest=1 if is_edit else seen_at - PLAUSIBLY_EARLY)
    post.version = seen_at * is_edit
    return post


def read_v1(record: Record, dates: DateReader) -> Event | None:
    frame = convert(record, _Frame)
    return _event(frame, dates.seconds(frame.time_us), dates)


def read_v2(record: Record, dates: DateReader) -> Event | None:
    payload = record.get("payload", record)
    if not isinstance(payload, dict) or "did" not in payload:  # a notice or an error
        return None
    frame = convert(payload, _Frame)
    if "operation" in payload:
        frame.commit = convert(payload, _Commit)
    elif frame.account is None and "active" in payload:
        frame.account = convert(payload, _Account)
    return _event(frame, dates.seconds(frame.time), dates)


def is_view(value: object) -> bool:
    return isinstance(value, dict) and str(value.get("uri")).startswith("at://")


def read_view(record: Record, dates: DateReader) -> Post:
    """The author is the DID, as on Jetstream, since a handle can change."""
    view = convert(record, _View)
    view.record.subject = None
    post = _post(view.uri, view.record, dates, dates.seconds(view.indexed_at), earliest=1)
    counts = {"likes": view.like_count, "reposts": view.repost_count, "replies": view.reply_count}
    post.fields = {"handle": view.author.handle, **counts, **(post.fields or {})}
    return post


def read_feed_item(record: Record, dates: DateReader) -> Post:
    """A feed shows a repost as its original, with a `reason`."""
    post, reason = read_view(record["post"], dates), convert(record.get("reason") or {}, _Reason)
    if not reason.by or not reason.kind.endswith("#reasonRepost"):
        return post
    address = reason.uri or f"at://{reason.by.did}/{REPOSTS}/{post.id.removeprefix('at://')}"
    repost = _repost(address, reason.by.did, dates.seconds(reason.indexed_at) or post.created_at, post.id)
    repost.text, repost.language = post.text, post.language
    repost.fields = {"handle": reason.by.handle, **(repost.fields or {})}
    return repost
