"""Puts any source on a Kafka topic, as moodwatch's own records."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from threading import Event
from typing import Any

from kafka import KafkaProducer
from kafka.errors import TopicAlreadyExistsError

from analyzers.errors import MoodwatchError
from streamer.ingest.formats import native
from streamer.ingest.sources.base import Source
from streamer.model.events import Cursor, Deletion, Post, SourceBatch
from streamer.transport.kafka import Cluster

SETTINGS = {"linger_ms": 20, "batch_size": 256 << 10, "compression_type": "lz4", "metrics_enabled": False}

log = logging.getLogger(__name__)


def publish(
    source: Source, url: str, settings: Mapping[str, Any], partitions: int | None, stop: Event
) -> Iterator[Counter[str]]:
    """Gives the totals after each batch that the broker has taken whole."""
    cluster, totals = Cluster.at(url, settings), Counter[str]()
    if len(cluster.topics) > 1:
        raise MoodwatchError("publish writes to one topic")
    cursors: dict[str, Cursor] = {}
    with cluster.admin() as admin:
        if cluster.topics[0] not in admin.list_topics():
            with suppress(TopicAlreadyExistsError):
                admin.create_topics({cluster.topics[0]: {"num_partitions": partitions or -1}}, wait_for_metadata=True)
        with closing(cluster.client(KafkaProducer, **SETTINGS)) as producer:
            for batch in filter(None, source.batches(cursors.copy, stop)):
                _send(producer, cluster.topics[0], batch)
                source.stored(batch)
                cursors |= {cursor.partition: cursor for _, cursor in batch.cursors}
                for reject in batch.rejects[: max(10 - totals["rejected"], 0)]:
                    log.warning("%s, at %d: %s", reject.source, reject.position, reject.reason)
                totals.update(posts=len(batch.posts), rejected=len(batch.rejects))
                yield totals


def _send(producer: Any, topic: str, batch: SourceBatch) -> None:
    """Keyed by id, so that the versions of a post stay in order."""
    events: list[Post | Deletion] = [*batch.posts, *batch.deletions]
    sent = [producer.send(topic, native.encode(event), event.id.encode()) for event in events]
    sent += [producer.send(topic, native.encode(erasure), erasure.author.encode()) for erasure in batch.erasures]
    producer.flush()
    if failed := next((future for future in sent if future.failed()), None):
        raise failed.exception
