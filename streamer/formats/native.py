"""moodwatch's own records, which `publish` writes: a plain post, with room for edits and deletions."""

from datetime import UTC, datetime

from msgspec import convert, json, structs

from streamer.events import Deletion, Erasure, Event, Post
from streamer.formats.dates import DateReader
from streamer.formats.fields import Record

MARKER = "moodwatch"  # names the kind of any record that is more than a plain post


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
