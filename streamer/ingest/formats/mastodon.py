"""Mastodon statuses, bare or inside the events of its streaming API."""

import html
import re
from typing import Any

from msgspec import Struct, convert, json

from streamer.ingest.formats.dates import DateReader
from streamer.ingest.formats.generic import Record
from streamer.model.events import REPOSTED_AUTHOR, Deletion, Event, Post

# Mastodon cleans a status down to a few well-formed tags, so patterns will do, and are quicker than a parser.
_BREAK = re.compile(r"<br ?/?>|</(?:p|li|blockquote|pre)>")
_TAG = re.compile(r"<[^<>]*>")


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


def _local_id(server: str, status_id: object) -> str:
    """A deletion names a status only by its number on the server that streams it."""
    return f"mastodon:{server}:{status_id}"


def _post(status: _Status, dates: DateReader, server: str) -> Post:
    original = status.reblog or status
    text = html.unescape(_TAG.sub("", _BREAK.sub("\n", original.content))).strip()
    alias = _local_id(server, status.id)
    return Post(
        f"{original.spoiler_text}\n{text}" if original.spoiler_text else text,
        status.uri or alias,
        dates.seconds(status.created_at),
        status.account.acct,
        original.language or "",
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
