"""moodwatch's own records, which `publish` writes: a plain post, with room for edits and deletions."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import repeat
from operator import contains
from typing import Annotated, Any

from msgspec import DecodeError, Meta, Struct, convert, json, structs

from analyzers.arrays import any_set
from analyzers.series.columns import DAY
from streamer.ingest.formats.dates import LATEST, DateReader
from streamer.ingest.formats.generic import NO_REPOST, is_removed
from streamer.ingest.formats.paths import Record
from streamer.model.events import Deletion, Erasure, Event, Post, Posts
from streamer.model.limits import LARGEST_RECORD, LONGEST_ID, LONGEST_TEXT
from streamer.model.mending import all_mended, mended

MARKER = "moodwatch"  # names the kind of any record that is more than a plain post


_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_Name = Annotated[str, Meta(max_length=LONGEST_ID // 3)]


class _Plain(Struct, forbid_unknown_fields=True, gc=False):
    text: Annotated[str, Meta(min_length=1, max_length=LONGEST_TEXT)]
    id: Annotated[_Name, Meta(min_length=1)]
    created_at: Annotated[datetime, Meta(tz=True)]
    author: _Name = ""
    language: str = ""
    repost_of: _Name = ""


_decode_plain = json.Decoder(_Plain).decode


def read_plain(values: Sequence[Any], source: str) -> Posts | None:
    """The fast path, for a batch of plain posts that need no cleaning. None leaves it to the general decoder."""
    try:
        records = list(map(_decode_plain, values))
    except (DecodeError, UnicodeError, TypeError, RecursionError):
        return None
    ages = [record.created_at - _EPOCH for record in records]  # twice as quick as `timestamp`
    posts = Posts(
        text=all_mended([record.text for record in records]),
        id=[record.id for record in records],
        created_at=[age.days * DAY + age.seconds for age in ages],
        author=[record.author for record in records],
        language=[record.language for record in records],
        repost_of=[record.repost_of for record in records],
        version=[0] * len(records),
        alias=[""] * len(records),
        url=[""] * len(records),
        fields=[None] * len(records),
        source=[source] * len(records),
        is_undated=[False] * len(records),
    )
    return posts if posts and max(map(len, values)) <= LARGEST_RECORD and _is_clean(posts) else None


def _is_clean(posts: Posts) -> bool:
    """Whether the general decoder would give the same posts."""
    columns = [column for column in (posts.id, posts.author, posts.repost_of) if any_set(column)]
    letters = "".join(map("".join, columns))
    return (
        min(posts.created_at) > 0
        and max(posts.created_at) <= LATEST
        and letters.isprintable()
        and not any(sign in letters for sign in (" ", "+", ".0"))
        and all(map(NO_REPOST.isdisjoint, columns))
        and "[" not in letters
        and (letters.isascii() or all_mended(posts.author) == posts.author)
        and all(posts.text)
        and not any(text.isspace() or is_removed(text) for text in posts.text if not text[0].isalpha())
        and not any(map(contains, posts.text, repeat("\0")))
    )


def encode(event: Event) -> bytes:
    """The topic is the source of whatever is read from it, and its timestamp is the time of an undated post."""
    record = {name: value for name, value in structs.asdict(event).items() if value and name != "source"}
    if not isinstance(event, Post):
        version = {"version": event.version} if isinstance(event, Deletion) else {}
        return json.encode({MARKER: type(event).__name__.lower(), **record, **version})
    record["created_at"] = datetime.fromtimestamp(event.created_at, UTC)
    if record.pop("is_undated", False):
        del record["created_at"]
    # A plain record would be taken for an export's, and have its text mended.
    is_plain = not (event.version or event.alias or is_removed(event.text)) and event.text == (
        mended(event.text) or None
    )
    return json.encode(record if is_plain else {MARKER: "post", **record})


def read(record: Record, dates: DateReader) -> Event:
    if record[MARKER] == "deletion":
        return convert(record, Deletion)
    if record[MARKER] == "erasure":
        erasure = convert(record, Erasure)
        return Erasure(erasure.author, dates.seconds(erasure.at))
    return convert({"text": ""} | record | {"created_at": dates.seconds(record.get("created_at"))}, Post)
