"""A Kafka topic as a sink."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from kafka import KafkaProducer
from kafka.errors import KafkaError, TopicAlreadyExistsError

from analyzers.errors import MoodwatchError, UsageError
from streamer.transport.kafka import Cluster, topic_id_of

SETTINGS = {
    "linger_ms": 20,
    "batch_size": 256 << 10,
    "compression_type": "lz4",
    "metrics_enabled": False,
    "request_timeout_ms": 15_000,
    "delivery_timeout_ms": 30_000,  # a broker that stays away is then reported
    "max_block_ms": 15_000,
}


class TopicWriter:
    def __init__(self, cluster: Cluster, producer: Any, topic_id: str) -> None:
        self._cluster, self._producer, self.topic_id = cluster, producer, topic_id

    def send(self, records: Iterable[tuple[str, bytes | None]]) -> None:
        """Takes keys and values, and returns once the broker has them all. A value of None is a tombstone."""
        try:
            sent = [self._producer.send(self._cluster.topics[0], value, key.encode()) for key, value in records]
            if sent:
                self._producer.flush()
            if failed := next((future for future in sent if future.failed()), None):
                raise failed.exception
        except KafkaError as error:
            raise MoodwatchError(self._cluster.cause(error)) from None


def cluster_of(url: str, settings: Mapping[str, Any]) -> Cluster:
    """Checks the address of a topic to write to."""
    if not url.startswith("kafka://") or len((cluster := Cluster.at(url, settings)).topics) > 1:
        raise UsageError("write the topic as kafka://host:port/topic")
    return cluster


@contextmanager
def topic_writer(url: str, settings: Mapping[str, Any], partitions: int | None = None) -> Iterator[TopicWriter]:
    """Makes the topic if need be."""
    cluster = cluster_of(url, settings)
    (topic,) = cluster.topics
    with cluster.admin() as admin:
        if topic not in admin.list_topics():
            with suppress(TopicAlreadyExistsError):
                admin.create_topics({topic: {"num_partitions": partitions or -1}}, wait_for_metadata=True)
        topic_id = topic_id_of(admin.describe_topics([topic])[0])
        producer = cluster.client(KafkaProducer, **SETTINGS)
    try:
        yield TopicWriter(cluster, producer, topic_id)
    finally:
        producer.close(timeout=5)
