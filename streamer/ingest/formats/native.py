"""moodwatch's own records, which `publish` writes: a plain post, with room for edits and deletions."""

from datetime import UTC, datetime

from msgspec import convert, json, structs

from streamer.ingest.formats.dates import DateReader
from streamer.ingest.formats.generic import is_removed
from streamer.ingest.formats.paths import Record
from streamer.model.events import Deletion, Erasure, Event, Post
from streamer.model.mending import mended

MARKER = "moodwatch"  # names the kind of any record that is more than a plain post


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
