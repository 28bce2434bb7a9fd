"""Bluesky's Jetstream, on both of its wires."""

from typing import Any

from msgspec import Struct, convert

from streamer.ingest.formats.dates import DateReader
from streamer.ingest.formats.errors import BadRecordError
from streamer.ingest.formats.generic import Record, getter
from streamer.model.events import Deletion, Erasure, Event, Post

POSTS = "app.bsky.feed.post"
# The client dates a post. Outside this span around the server's time, the server's is taken.
PLAUSIBLY_EARLY, PLAUSIBLY_LATE = 6 * 3600, 300
_parent = getter(["parent.uri"], ())


class _Post(Struct, rename="camel"):
    text: str = ""
    created_at: Any = None
    langs: list[str] | None = None
    reply: Any = None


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


def _event(frame: _Frame, seen_at: int, dates: DateReader) -> Event | None:
    if frame.account and not frame.account.active and frame.account.status == "deleted":
        return Erasure(frame.did, seen_at)
    commit = frame.commit
    if not commit or commit.collection != POSTS:
        return None
    address = f"at://{frame.did}/{POSTS}/{commit.rkey}"
    if commit.operation == "delete":
        return Deletion(address)
    post, is_edit = convert(commit.record, _Post), commit.operation == "update"
    try:
        stated = dates.seconds(post.created_at)
    except BadRecordError:
        stated = 0
    plausible = (1 if is_edit else seen_at - PLAUSIBLY_EARLY) <= stated <= seen_at + PLAUSIBLY_LATE
    language = post.langs[0] if post.langs and len(post.langs) == 1 else ""
    return Post(
        *(post.text, address, stated if plausible else seen_at, frame.did, language),
        version=seen_at * is_edit,
        url=f"https://bsky.app/profile/{frame.did}/post/{commit.rkey}",
        fields={"reply_to": _parent(post.reply)} if post.reply else None,
    )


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
