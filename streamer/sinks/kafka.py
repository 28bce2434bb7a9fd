"""A Kafka topic as a sink."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any

from kafka import KafkaProducer
from kafka.errors import TopicAlreadyExistsError

from analyzers.errors import MoodwatchError
from streamer.transport.kafka import Cluster

SETTINGS = {"linger_ms": 20, "batch_size": 256 << 10, "compression_type": "lz4", "metrics_enabled": False}


class TopicWriter:
    def __init__(self, producer: Any, topic: str) -> None:
        self._producer, self._topic = producer, topic

    def send(self, records: Iterable[tuple[str, bytes]]) -> None:
        """Takes keys and values, and returns once the broker has them all."""
        sent = [self._producer.send(self._topic, value, key.encode()) for key, value in records]
        self._producer.flush()
        if failed := next((future for future in sent if future.failed()), None):
            raise failed.exception


@contextmanager
def topic_writer(url: str, settings: Mapping[str, Any], partitions: int | None = None) -> Iterator[TopicWriter]:
    """Makes the topic if need be. A Kafka error inside the block becomes a one-line cause."""
    cluster = Cluster.at(url, settings)
    if len(cluster.topics) > 1:
        raise MoodwatchError(f"{url} names several topics; write to one")
    (topic,) = cluster.topics
    with cluster.admin() as admin:
        if topic not in admin.list_topics():
            with suppress(TopicAlreadyExistsError):
                admin.create_topics({topic: {"num_partitions": partitions or -1}}, wait_for_metadata=True)
        with closing(cluster.client(KafkaProducer, **SETTINGS)) as producer:
            yield TopicWriter(producer, topic)
