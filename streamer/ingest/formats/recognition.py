"""Tells a record's format from its field names alone, so that it reads the same in any file or topic."""

from collections.abc import Callable, Set

from streamer.ingest.formats import bluesky, mastodon, native, reddit, x
from streamer.ingest.formats.dates import DateReader
from streamer.ingest.formats.generic import Record
from streamer.model.events import Event

Decoded = Event | list[Event] | None  # None for an event that is no post
PlatformReader = Callable[[Record, DateReader], Decoded]

# The first row whose names a record has all of.
_SIGNATURES: list[tuple[set[str], PlatformReader]] = [
    ({native.MARKER}, native.read),
    ({"did", "time_us", "kind"}, bluesky.read_v1),
    ({"$type", "payload"}, bluesky.read_v2),
    ({"$type", "error"}, bluesky.read_v2),
    ({"$type", "did", "seq"}, bluesky.read_v2),
    ({"content", "account", "created_at", "id", "uri"}, mastodon.read_status),
    ({"event", "stream"}, mastodon.read_event),
    ({"id_str", "created_at", "text"}, x.read_tweet),
    ({"id_str", "created_at", "full_text"}, x.read_tweet),
    *(({"id", "text", name}, x.read_tweet) for name in x.V2_FIELDS),
    ({"data", "includes"}, x.read_response),
    ({"data", "matching_rules"}, x.read_response),
    ({"id", "created_utc", "body"}, reddit.read_item),
    ({"id", "created_utc", "title"}, reddit.read_item),
]
# Envelopes: Kafka Connect's and Debezium's, X's, Reddit's API's, and whatever wraps a list of posts.
WRAPPERS = (
    "payload after data tweet post status record value _source posts tweets statuses comments messages "
    "children items results records rows"
).split()


def platform_reader(names: Set[str]) -> PlatformReader | None:
    if names == {"delete"}:
        return x.read_deletion
    if (len(names) == 1 and names <= x.NOTICES) or names == {"meta"}:
        return lambda _record, _dates: None
    return next((reader for signature, reader in _SIGNATURES if signature <= names), None)
