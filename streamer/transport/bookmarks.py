"""A short note kept on a Kafka cluster, as the metadata of a consumer group's offset."""

import logging
from hashlib import blake2b

from kafka import KafkaConsumer, TopicPartition
from kafka.errors import KafkaError
from kafka.structs import OffsetAndMetadata

from streamer.transport.kafka import TIMEOUT_MS, Cluster

log = logging.getLogger(__name__)


class Bookmark:
    """It lives as long as the cluster keeps offsets, and goes with its topic."""

    def __init__(self, cluster: Cluster, subject: str) -> None:
        group = f"moodwatch-publish-{blake2b(subject.encode(), digest_size=6).hexdigest()}"
        self._consumer = cluster.client(KafkaConsumer, group_id=group, enable_auto_commit=False, metrics_enabled=False)
        self._partition, self._has_warned = TopicPartition(cluster.topics[0], 0), False

    def read(self) -> str:
        try:
            found = self._consumer.committed(self._partition, metadata=True, timeout_ms=6 * TIMEOUT_MS)
        except KafkaError as error:
            self._warn(error)
            return ""
        return str(found.metadata or "") if found else ""

    def write(self, note: str) -> None:
        try:
            self._consumer.commit({self._partition: OffsetAndMetadata(0, note, -1)}, timeout_ms=TIMEOUT_MS)
        except KafkaError as error:
            self._warn(error)

    def _warn(self, error: KafkaError) -> None:
        if not self._has_warned:
            group = self._consumer.config["group_id"]
            log.warning("the group %s cannot be used (%s), so a restart may miss posts", group, type(error).__name__)
        self._has_warned = True

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=TIMEOUT_MS)
