"""A Kafka topic as a sink."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from kafka import KafkaProducer
from kafka.errors import KafkaError, MessageSizeTooLargeError, TopicAlreadyExistsError

from analyzers.errors import MoodwatchError, UsageError
from streamer.transport.kafka import Cluster, topic_id_of

SETTINGS = {
    "linger_ms": 20,
    "batch_size": 256 << 10,
    "max_request_size": 1_000_000,  # Event Hubs takes a little less than the client's usual 1 MiB
    "compression_type": "lz4",
    "metrics_enabled": False,
    "request_timeout_ms": 15_000,
    "delivery_timeout_ms": 30_000,  # a broker that stays away is then reported
    "max_block_ms": 15_000,
}


class _Producer:
    def __init__(self, cluster: Cluster, **defaults: Any) -> None:
        self._producer = cluster.client(KafkaProducer, **defaults)
        self.close = self._producer.close

    def send_all(self, topic: str, records: Sequence[tuple[str, bytes | None]], refuse: Callable[[str], None]) -> None:
        sent = []
        for key, value in records:
            try:
                sent.append((key, self._producer.send(topic, value, key.encode())))
            except MessageSizeTooLargeError:
                refuse(key)
        for key, future in sent:
            try:
                future.get()  # `flush` would fail where the client splits a batch that is too large
            except MessageSizeTooLargeError:
                refuse(key)


def _producer(cluster: Cluster) -> Any:
    if cluster.uses_confluent:
        from streamer.transport import confluent

        return confluent.Producer(cluster, **SETTINGS)
    return _Producer(cluster, **SETTINGS)


class TopicWriter:
    def __init__(self, cluster: Cluster, producer: Any, topic_id: str) -> None:
        self._cluster, self._producer, self.topic_id = cluster, producer, topic_id

    def send(
        self, records: Iterable[tuple[str, bytes | None]], on_too_large: Callable[[str], None] | None = None
    ) -> None:
        """Takes keys and values, and returns once the broker has them all. A value of None is a tombstone."""

        def refuse(key: str) -> None:
            if not on_too_large:
                raise MoodwatchError(f"the record {key:.100} is too large for the topic {self._cluster.topics[0]}")
            on_too_large(key)

        try:
            self._producer.send_all(self._cluster.topics[0], list(records), refuse)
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
        producer = _producer(cluster)
    try:
        yield TopicWriter(cluster, producer, topic_id)
    finally:
        producer.close(timeout=5)
