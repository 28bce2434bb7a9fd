"""Tells a record's platform from its field names alone, so that it reads the same in any file or topic."""

from collections.abc import Callable, Set
from typing import NamedTuple

from streamer.ingest.formats import bluesky, mastodon, native, reddit, x
from streamer.ingest.formats.containers import Items
from streamer.ingest.formats.dates import DateReader
from streamer.ingest.formats.paths import Record
from streamer.model.events import Event

Decoded = Event | list[Event] | Items | None  # None for an event that is no post


class Platform(NamedTuple):
    name: str
    read: Callable[[Record, DateReader], Decoded]


# The first row whose names a record has all of.
_SIGNATURES: list[tuple[set[str], Platform]] = [
    ({native.MARKER}, Platform("moodwatch", native.read)),
    ({"did", "time_us", "kind"}, Platform("Bluesky Jetstream v1", bluesky.read_v1)),
    *(
        ({"$type", *names}, Platform("Bluesky Jetstream v2", bluesky.read_v2))
        for names in (["payload"], ["error"], ["did", "seq"])
    ),
    ({"uri", "cid", "author", "record"}, Platform("Bluesky post views", bluesky.read_view)),
    ({"content", "account", "created_at", "id", "uri"}, Platform("Mastodon", mastodon.read_status)),
    ({"event", "stream"}, Platform("Mastodon", mastodon.read_event)),
    ({"type", "actor", "object"}, Platform("Mastodon outbox", mastodon.read_activity)),
    *(({"id_str", "created_at", name}, Platform("X", x.read_tweet)) for name in ("text", "full_text")),
    *(({"id", "text", name}, Platform("X", x.read_tweet)) for name in x.V2_FIELDS),
    *(({"data", name}, Platform("X", x.read_response)) for name in ("includes", "matching_rules")),
    *(({"id", "created_utc", name}, Platform("Reddit", reddit.read_item)) for name in ("body", "title")),
]


def platform_of(record: Record) -> Platform | None:
    names: Set[str] = record.keys()
    if len(names) == 1 and names <= x.NOTICES:
        return Platform("X", x.read_notice)
    if "post" in names and names <= bluesky.FEED_ITEM_NAMES and bluesky.is_view(record["post"]):
        return Platform("Bluesky feed", bluesky.read_feed_item)
    return next((platform for signature, platform in _SIGNATURES if signature <= names), None)
