"""Puts any source on a Kafka topic, as moodwatch's own records."""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from threading import Event
from typing import Unpack

from msgspec import json

from streamer.ingest.formats import native
from streamer.ingest.sources import SourceSettings, open_sources
from streamer.ingest.sources.base import SavedCursors
from streamer.model.events import Cursor, SourceBatch
from streamer.model.stopping import stop_on_error
from streamer.rows import Totals
from streamer.sinks.kafka import cluster_of, topic_writer
from streamer.transport.bookmarks import Bookmark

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

    Bluesky and Mastodon are taken up where the last call for the same topic left them.
    The other arguments are those of `Monitor.run`.
    """
    (opened,) = open_sources([source], settings, default_group="moodwatch-publish")
    stop, totals, kafka = stop or Event(), Totals(), settings.get("kafka") or {}

    def reject(place: str, reason: str) -> None:
        totals.rejected += 1
        if totals.rejected <= LOGGED_REJECTS:
            log.warning("%s: %s", place, reason)

    def refuse(key: str) -> None:
        totals.posts -= 1
        reject(key, "the post is too large for the topic")

    with topic_writer(topic, kafka, partitions) as writer, ExitStack() as stack, stop_on_error(stop):
        cursors, bookmark = SavedCursors(), None
        if opened.can_resume:
            bookmark = stack.enter_context(closing(Bookmark(cluster_of(topic, kafka), opened.name)))
            cursors.save(_cursors_in(bookmark.read(), opened.name))
        for batch in filter(None, opened.batches(cursors, stop)):
            writer.send(_records(batch), on_too_large=refuse)
            opened.stored(batch)
            cursors.save(cursor for _, cursor in batch.cursors)
            if bookmark and (last := batch.cursors[-1][1]):
                bookmark.write(json.encode([last.position, last.event_time, last.seen_at]).decode())
            for failed in batch.rejects:
                reject(f"{failed.source}, at {failed.position}", failed.reason)
            totals.posts += len(batch.posts)
            on_progress(totals)
    return totals


def _cursors_in(note: str, source: str) -> list[Cursor]:
    if not note:
        return []
    position, event_time, seen_at = json.decode(note)
    return [Cursor(source, "", position, event_time=event_time, seen_at=seen_at)]


def _records(batch: SourceBatch) -> Iterator[tuple[str, bytes]]:
    """Keyed by id, so that the versions of a post stay in order."""
    yield from ((post.id, native.encode(post)) for post in batch.posts)
    yield from ((repost.repost_of, native.encode(repost)) for repost in batch.bare_reposts)  # after their originals
    yield from ((deletion.id, native.encode(deletion)) for deletion in batch.deletions)
    yield from ((erasure.author, native.encode(erasure)) for erasure in batch.erasures)
