"""moodwatch's own records, which `publish` writes: a plain post, with room for edits and deletions."""

from collections.abc import Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import Annotated, Any

from msgspec import DecodeError, Meta, Struct, convert, json, structs

from streamer.events import Deletion, Erasure, Event, Post
from streamer.formats.dates import LATEST, DateReader
from streamer.formats.fields import NO_REPOST, Record
from streamer.limits import LARGEST_RECORD, LONGEST_ID, LONGEST_TEXT

MARKER = "moodwatch"  # names the kind of any record that is more than a plain post


_Name = Annotated[str, Meta(max_length=LONGEST_ID // 3)]


class _Plain(Struct, forbid_unknown_fields=True, gc=False):
    text: Annotated[str, Meta(min_length=1, max_length=LONGEST_TEXT)]
    id: Annotated[_Name, Meta(min_length=1)]
    created_at: Annotated[datetime, Meta(tz=True)]
    author: _Name = ""
    language: str = ""
    repost_of: _Name = ""


_decode_plain = json.Decoder(_Plain).decode


def read_plain(values: Sequence[Any]) -> list[Post] | None:
    """A shortcut for a batch of nothing but tidy, whole posts. None sends the batch the long way, record by record."""
    try:
        records = list(map(_decode_plain, values))
    except (DecodeError, UnicodeError, TypeError, RecursionError):
        return None
    posts = [
        Post(one.text, one.id, int(one.created_at.timestamp()), one.author, one.language, one.repost_of)
        for one in records
    ]
    times, names = (
        [post.created_at for post in posts],
        "".join([post.id + post.author + post.repost_of for post in posts]),
    )
    if not posts or min(times) <= 0 or max(times) > LATEST or max(map(len, values)) > LARGEST_RECORD:
        return None
    is_untidy = " " in names or "+" in names or ".0" in names or not names.isprintable()
    is_untidy |= any(not NO_REPOST.isdisjoint(map(attrgetter(name), posts)) for name in ("id", "author", "repost_of"))
    return None if is_untidy or any("\0" in post.text or post.text.isspace() for post in posts) else posts


def encode(event: Event) -> bytes:
    if isinstance(event, Deletion | Erasure):
        return json.encode({MARKER: type(event).__name__.lower(), **structs.asdict(event)})
    record = {name: value for name, value in structs.asdict(event).items() if value}
    record["created_at"] = datetime.fromtimestamp(event.created_at, UTC)
    return json.encode({MARKER: "post", **record} if event.version or event.alias else record)


def read(record: Record, dates: DateReader) -> Event:
    if record[MARKER] == "deletion":
        return convert(record, Deletion)
    if record[MARKER] == "erasure":
        erasure = convert(record, Erasure)
        return Erasure(erasure.author, dates.seconds(erasure.at))
    post = convert(record | {"created_at": dates.seconds(record.get("created_at"))}, Post)
    post.version = min(max(post.version, 0), 2**32)
    return post
