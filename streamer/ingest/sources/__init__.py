"""Where posts come from."""

from pathlib import Path

from analyzers.errors import MoodwatchError
from streamer.ingest.formats.records import ReadOptions
from streamer.ingest.sources.base import KafkaOptions, Source


def open_source(address: str, options: ReadOptions, kafka: KafkaOptions) -> Source:
    """Each kind is imported only when it is used, as their libraries are slow to load."""
    scheme, is_url, _ = address.partition("://")
    if not is_url:
        from streamer.ingest.sources.files import FileSource
        from streamer.ingest.sources.pushed import PipeSource

        return (
            PipeSource(address, options)
            if address == "-" or Path(address).is_fifo()
            else FileSource(Path(address), options)
        )
    if scheme == "kafka":
        from streamer.ingest.sources.kafka import KafkaSource

        return KafkaSource(address, options, kafka)
    if scheme == "bluesky":
        from streamer.ingest.sources.bluesky import BlueskySource

        return BlueskySource(address, options)
    if scheme == "mastodon":
        from streamer.ingest.sources.mastodon import MastodonSource

        return MastodonSource(address, options)
    raise MoodwatchError(
        f"there is no {scheme}:// source; use kafka://, bluesky://, mastodon://, a file, or - for standard input"
    )
