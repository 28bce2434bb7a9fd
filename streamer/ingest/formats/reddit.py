"""Reddit dumps: comments and submissions."""

import html
from math import isfinite
from typing import Any

from msgspec import Struct, convert, field

from streamer.ingest.formats.dates import DateReader
from streamer.ingest.formats.fields import typed
from streamer.ingest.formats.generic import is_removed
from streamer.ingest.formats.paths import Record
from streamer.model.events import Deletion, Event, Post


class _Item(Struct):
    id: str
    created_utc: Any
    author: str | None = None
    body: str | None = None
    title: str | None = None
    selftext: str | None = None
    edited: bool | float | None = None
    crosspost_parent: str | None = None
    permalink: Any = None
    subreddit: Any = None
    score: Any = None
    num_comments: Any = None
    parent_id: Any = None
    meta: dict[str, Any] | None = field(default=None, name="_meta")


def read_item(record: Record, dates: DateReader) -> Event:
    item = convert(record, _Item)
    name = f"reddit:{'t1' if item.title is None else 't3'}_{item.id}"  # the two kinds are numbered apart
    if is_removed(item.body or item.title or "") or (item.meta and item.meta.get("was_deleted_later")):
        return Deletion(name)
    text = item.body or "\n".join(part for part in (item.title, item.selftext) if part and not is_removed(part))
    return Post(
        html.unescape(text),
        name,
        dates.seconds(item.created_utc),
        item.author if item.author and not is_removed(item.author) else "",
        repost_of=f"reddit:{item.crosspost_parent}" if item.crosspost_parent else "",
        version=int(item.edited) if item.edited and isfinite(item.edited) else 0,
        url=f"https://www.reddit.com{item.permalink}" if str(item.permalink).startswith("/") else "",
        fields={
            "subreddit": item.subreddit,
            "likes": typed(item.score),
            "replies": typed(item.num_comments),
            "reply_to": item.parent_id and f"reddit:{item.parent_id}",
        },
    )
