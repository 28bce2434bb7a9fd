"""What a cluster says of a source's topics: their ids, partitions and offsets."""

from collections.abc import Iterable
from typing import Any

from kafka import TopicPartition
from kafka.admin import OffsetSpec, OffsetTimestamp

from analyzers.errors import MoodwatchError
from streamer.transport.kafka import TIMEOUT_MS, Cluster, topic_id_of

UNKNOWN_TOPIC = 3


def partition_name(partition: TopicPartition) -> str:
    return f"{partition.topic}/{partition.partition}"


class Topics:
    def __init__(self, cluster: Cluster, admin: Any) -> None:
        self._cluster, self._admin = cluster, admin
        self.ids: dict[str, str] = {}  # a topic that is made again has another
        described = self._describe()
        if failed := next((topic for topic in described if topic["error_code"]), None):
            code = failed["error_code"]
            cause = "does not exist" if code == UNKNOWN_TOPIC else f"cannot be read (Kafka error {code})"
            others = ", ".join(sorted(admin.list_topics()))
            raise MoodwatchError(f"the topic {failed['name']} {cause}; {cluster.servers} has {others:.200}")
        self.cluster_id: str | None = admin.describe_cluster().get("cluster_id")
        self.true_ids = set(filter(None, map(topic_id_of, described)))
        self.leaders = {
            TopicPartition(topic["name"], part["partition_index"]): part["leader_id"]
            for topic in described
            for part in topic["partitions"]
        }

    def _describe(self) -> list[dict[str, Any]]:
        topics: list[dict[str, Any]] = self._admin.describe_topics(self._cluster.topics)
        self.ids |= {topic["name"]: str(topic.get("topic_id")) for topic in topics if not topic["error_code"]}
        return topics

    def missing(self) -> list[str]:
        return [topic["name"] for topic in self._describe() if topic["error_code"]]

    def first_offsets(self, partitions: list[TopicPartition], start: str | int) -> dict[TopicPartition, int]:
        if leaderless := next((partition for partition in partitions if self.leaders[partition] < 0), None):
            raise MoodwatchError(f"{partition_name(leaderless)} has no leader; try again once its broker is back")
        spec = OffsetSpec.EARLIEST if start == "earliest" else OffsetSpec.LATEST
        offsets = self._offsets(partitions, spec, "read_committed")
        if isinstance(start, int):
            offsets |= self._offsets(partitions, OffsetTimestamp(1000 * start), "read_committed")
        return offsets

    def high_watermarks(self, partitions: Iterable[TopicPartition]) -> dict[TopicPartition, int]:
        """They lie past an open transaction, where a consumer's own end offsets stop."""
        return self._offsets(partitions, OffsetSpec.LATEST, "read_uncommitted")

    def _offsets(self, partitions: Iterable[TopicPartition], spec: Any, isolation: str) -> dict[TopicPartition, int]:
        if not (specs := dict.fromkeys(partitions, spec)):
            return {}
        found = self._admin.list_partition_offsets(specs, isolation, TIMEOUT_MS)
        return {partition: one.offset for partition, one in found.items() if one and one.offset >= 0}
