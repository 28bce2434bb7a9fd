"""Mastodon statuses: bare, inside the events of its streaming API, or as the activities of an account's archive."""

import html
import re
from typing import Any

from msgspec import Struct, convert, json

from analyzers.text.language import as_hint
from streamer.ingest.formats.dates import DateReader
from streamer.ingest.formats.paths import Record
from streamer.model.events import REPOSTED_AUTHOR, Deletion, Event, Post

# Mastodon cleans a status down to a few well-formed tags, so patterns will do, and are quicker than a parser.
_BREAK = re.compile(r"<br ?/?>|</(?:p|li|blockquote|pre)>")
_TAG = re.compile(r"<[^<>]*>")
_QUOTE_FALLBACK = re.compile(r'<(p|span) class="[^"<>]*\bquote-inline\b[^"<>]*">')
_ACCOUNT_ADDRESS = re.compile(r"https?://([^/]+)/(?:users/|@)([^/]+)")


class _Account(Struct):
    acct: str = ""
    bot: Any = None
    followers_count: Any = None


class _Status(Struct):
    id: str | int
    created_at: str
    content: str
    account: _Account
    uri: str = ""
    edited_at: str | None = None
    spoiler_text: str | None = None
    language: str | None = None
    url: Any = None
    in_reply_to_id: Any = None
    favourites_count: Any = None
    reblogs_count: Any = None
    replies_count: Any = None
    reblog: "_Status | None" = None


class _Note(Struct, rename="camel"):
    id: str
    published: str
    content: str | None = None
    content_map: dict[str, str] | None = None
    summary: str | None = None
    updated: str | None = None
    url: Any = None
    in_reply_to: Any = None


def _text(content: str, warning: str | None) -> str:
    if fallback := _QUOTE_FALLBACK.search(content):
        content = content[: fallback.start()] + content[_end_of_element(content, fallback) :]
    text = html.unescape(_TAG.sub("", _BREAK.sub("\n", content))).strip()
    return f"{warning}\n{text}" if warning else text


def _end_of_element(content: str, opening: re.Match[str]) -> int:
    """A link is itself split over spans, so elements of the same name may nest."""
    depth = 0
    for tag in re.compile(rf"<(/?){opening[1]}\b[^<>]*>").finditer(content, opening.start()):
        if not (depth := depth + (-1 if tag[1] else 1)):
            return tag.end()
    return opening.end()


def _local_id(server: str, status_id: object) -> str:
    """A deletion names a status only by its number on the server that streams it."""
    return f"mastodon:{server}:{status_id}"


def _post(status: _Status, dates: DateReader, server: str) -> Post:
    original = status.reblog or status
    alias = _local_id(server, status.id)
    return Post(
        _text(original.content, original.spoiler_text),
        status.uri or alias,
        dates.seconds(status.created_at),
        status.account.acct,
        as_hint(original.language or ""),
        repost_of=(original.uri or _local_id(server, original.id)) if status.reblog else "",
        version=dates.seconds(status.edited_at),
        alias=alias,
        url=original.url if isinstance(original.url, str) else "",
        fields={
            "likes": status.favourites_count,
            "reposts": status.reblogs_count,
            "replies": status.replies_count,
            "followers": status.account.followers_count,
            "bot": status.account.bot,
            "reply_to": status.in_reply_to_id and _local_id(server, status.in_reply_to_id),
            REPOSTED_AUTHOR: status.reblog and status.reblog.account.acct,
        },
    )


def read_status(record: Record, dates: DateReader) -> Post:
    return _post(convert(record, _Status), dates, server="")


def read_event(record: Record, dates: DateReader) -> Event | None:
    """`update` is a new status and `status.update` an edit. Our own reader of the stream adds `server`."""
    payload, server = record.get("payload"), str(record.get("server", ""))
    if record["event"] == "delete":
        return Deletion(_local_id(server, payload))
    if record["event"] not in ("update", "status.update"):
        return None
    return _post(
        json.decode(payload, type=_Status) if isinstance(payload, str) else convert(payload, _Status), dates, server
    )


def read_activity(record: Record, dates: DateReader) -> Post | None:
    """A boost names only its original's address. A direct message is addressed to neither the public nor followers."""
    audience = str([record.get("to"), record.get("cc")])
    is_direct = "to" in record and "Public" not in audience and "/followers" not in audience
    if record["type"] not in ("Create", "Update") or is_direct:
        return None
    note, actor = convert(record["object"], _Note), convert(record["actor"], str)
    account = _ACCOUNT_ADDRESS.fullmatch(actor)
    return Post(
        _text(note.content or "", note.summary),
        note.id,
        dates.seconds(note.published),
        f"{account[2]}@{account[1]}" if account else actor,
        as_hint(next(iter(note.content_map or ()), "")),
        version=dates.seconds(note.updated),
        alias=_local_id("", note.id),
        url=note.url if isinstance(note.url, str) else "",
        fields={"reply_to": note.in_reply_to},
    )
