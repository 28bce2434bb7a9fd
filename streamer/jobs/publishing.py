"""Puts any source on a Kafka topic, as moodwatch's own records."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from threading import Event
from typing import Unpack

from streamer.ingest.formats import native
from streamer.ingest.sources import SourceSettings, open_sources
from streamer.ingest.sources.base import SavedCursors
from streamer.model.events import SourceBatch
from streamer.model.stopping import stop_on_error
from streamer.rows import Totals
from streamer.sinks.kafka import topic_writer

LOGGED_REJECTS = 10

log = logging.getLogger(__name__)


def publish(
    source: str | Path,
    topic: str,
    *,
    partitions: int | None = None,
    stop: Event | None = None,
    on_progress: Callable[[Totals], None] = lambda _: None,
    **settings: Unpack[SourceSettings],
) -> Totals:
    """Puts a source on `kafka://host:port/topic`, which is made with `partitions` if it does not exist.

    The other arguments are those of `Monitor.run`.
    """
    (opened,) = open_sources([source], settings, default_group="moodwatch-publish")
    stop, totals, cursors = stop or Event(), Totals(), SavedCursors()
    with topic_writer(topic, settings.get("kafka") or {}, partitions) as writer, stop_on_error(stop):
        for batch in filter(None, opened.batches(cursors, stop)):
            writer.send(_records(batch))
            opened.stored(batch)
            cursors.save(cursor for _, cursor in batch.cursors)
            for reject in batch.rejects[: max(LOGGED_REJECTS - totals.rejected, 0)]:
                log.warning("%s, at %d: %s", reject.source, reject.position, reject.reason)
            totals.posts += len(batch.posts)
            totals.rejected += len(batch.rejects)
            on_progress(totals)
    return totals


def _records(batch: SourceBatch) -> Iterator[tuple[str, bytes]]:
    """Keyed by id, so that the versions of a post stay in order."""
    yield from ((post.id, native.encode(post)) for post in batch.posts)
    yield from ((repost.repost_of, native.encode(repost)) for repost in batch.bare_reposts)  # after their originals
    yield from ((deletion.id, native.encode(deletion)) for deletion in batch.deletions)
    yield from ((erasure.author, native.encode(erasure)) for erasure in batch.erasures)
