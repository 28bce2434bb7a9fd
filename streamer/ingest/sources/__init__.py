"""Where posts come from."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from analyzers.errors import MoodwatchError
from streamer.ingest.formats.records import ReadOptions, ReadSettings
from streamer.ingest.sources.base import KafkaOptions, Source
from streamer.model.ranges import When, seconds_of
from streamer.model.zones import zone_of


class SourceSettings(ReadSettings, total=False):
    """Adds the keywords for Kafka sources."""

    kafka: Mapping[str, Any] | None
    group: str | None
    start: When
    follow: bool


def open_sources(addresses: Iterable[str | Path], settings: SourceSettings, default_group: str = "") -> list[Source]:
    """Checks the addresses and settings. Nothing is read, and no connection is made, until a source's batches are."""
    given: dict[str, Any] = dict(settings)
    client, group, start, follow = (given.pop(name, None) for name in ("kafka", "group", "start", "follow"))
    options = ReadOptions.of(given)
    if start != "latest":
        start = (start != "earliest" and seconds_of(start, zone_of(options.tz))) or "earliest"
    kafka = KafkaOptions(group or default_group, start, not follow, dict(client or {}))
    return [open_source(address, options, kafka) for address in dict.fromkeys(map(str, addresses))]


def open_source(address: str, options: ReadOptions, kafka: KafkaOptions) -> Source:
    """Each kind is imported only when it is used, as their libraries are slow to load."""
    scheme, is_url, _ = address.partition("://")
    if not is_url:
        from streamer.ingest.sources.files import FileSource, FolderSource
        from streamer.ingest.sources.pushed import PipeSource

        if address == "-" or (path := Path(address)).is_fifo():
            return PipeSource(address, options)
        return FolderSource(path, options) if path.is_dir() else FileSource(path, options)
    if scheme == "kafka":
        from streamer.ingest.sources.kafka import KafkaSource

        return KafkaSource(address, options, kafka)
    if scheme == "bluesky":
        from streamer.ingest.sources.bluesky import BlueskySource

        return BlueskySource(address, options)
    if scheme == "mastodon":
        from streamer.ingest.sources.mastodon import MastodonSource

        return MastodonSource(address, options)
    if scheme == "demo":
        from streamer.ingest.sources.synthetic import LiveSource

        return LiveSource(address, options)
    raise MoodwatchError(
        f"there is no {scheme}:// source; use kafka://, bluesky://, mastodon://, a file, or - for standard input"
    )
