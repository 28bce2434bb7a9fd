"""A member of a consumer group, which is made anew when it stops making progress."""

import logging
import time
from contextlib import suppress
from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer, TopicPartition
from kafka.errors import KafkaConnectionError, KafkaError

from streamer.model.limits import BATCH_BYTES
from streamer.transport.kafka import OFFSET_ERRORS, TIMEOUT_MS, Cluster, Fetched

STALL_SECONDS = 30  # of polling in vain, with a backlog or with no assignment
LOST_JOIN_SECONDS = 4  # from the answer to JoinGroup; the assignment usually follows within milliseconds
SETTINGS = {
    "enable_auto_commit": False,
    "auto_offset_reset": "earliest",
    "isolation_level": "read_committed",
    "allow_auto_create_topics": False,
    "max_poll_records": 2000,  # few enough to be decoded within the processor's cache
    "fetch_max_bytes": BATCH_BYTES,
    "max_partition_fetch_bytes": 2 << 20,
    "metrics_enabled": False,
    "session_timeout_ms": 10_000,  # how long a killed run holds up its successor
    "heartbeat_interval_ms": 1500,
    "metadata_max_age_ms": 10_000,  # how soon added partitions are read
    "reconnect_backoff_max_ms": 3000,
}

log = logging.getLogger(__name__)


class _Assignments(ConsumerRebalanceListener):  # type: ignore[misc]
    """Runs on the client's IO thread, which must not call the consumer, so it only counts rebalances."""

    changes = 0

    def on_partitions_revoked(self, revoked: object) -> None:
        pass

    def on_partitions_assigned(self, assigned: object) -> None:  # noqa: ARG002
        self.changes += 1


class GroupMember:
    """With no group, it takes all the partitions and leaves no trace on the broker.

    kafka-python rejoins its group whenever it learns of other partitions than those it assigned. If a poll times out
    between that JoinGroup and its SyncGroup, the client forgets the join, and never fetches again. So it is given the
    partitions before it first joins, and a join that is forgotten all the same is told by its generation.
    """

    def __init__(self, cluster: Cluster, group: str | None, partitions: list[TopicPartition]) -> None:
        self._cluster, self._group, self._partitions = cluster, group, partitions
        self.problem = ""
        self._subscribe(self._new_consumer())

    def _new_consumer(self) -> Any:
        if self._cluster.uses_confluent:
            from streamer.transport import confluent

            return confluent.Consumer(self._cluster, group_id=self._group, **SETTINGS)
        return self._cluster.client(KafkaConsumer, group_id=self._group, **SETTINGS)

    def _subscribe(self, consumer: Any) -> None:
        self.consumer, self._assignments, self._seen_changes, self._generation = consumer, _Assignments(), 0, -1
        self._idle_seconds = self._joining_seconds = 0.0
        if not self._group:
            consumer.assign(self._partitions)
            self._assignments.changes = 1
            return
        consumer.subscribe(self._cluster.topics, listener=self._assignments)
        with suppress(*OFFSET_ERRORS):
            consumer.beginning_offsets(self._partitions, TIMEOUT_MS)  # which makes it fetch their metadata

    @property
    def is_reassigned(self) -> bool:
        return self._seen_changes != self._assignments.changes

    @property
    def is_settled(self) -> bool:
        return self._seen_changes == self._assignments.changes > 0 and not self._joining_seconds

    def accept_assignment(self) -> set[TopicPartition]:
        self._seen_changes, self._generation = self._assignments.changes, self.consumer.group_metadata().generation_id
        self._idle_seconds = self._joining_seconds = 0.0
        return set(self.consumer.assignment())

    def ask_for_reassignment(self) -> None:
        """So that the source goes back to the stored offsets."""
        self._seen_changes = -1

    def poll(self, timeout_ms: int) -> dict[TopicPartition, Fetched]:
        """Only time spent here counts toward a stall, since a slow store holds up the caller."""
        started = time.monotonic()
        try:
            fetched: dict[TopicPartition, Any] = self.consumer.poll(timeout_ms=timeout_ms)
        except KafkaConnectionError:  # the broker has just gone away, which the source reports
            fetched = {}
            time.sleep(timeout_ms / 1000)
        seconds, generation = time.monotonic() - started, self.consumer.group_metadata().generation_id
        self._joining_seconds = self._joining_seconds + seconds if 0 < generation != self._generation else 0
        self._idle_seconds += seconds
        if fetched:
            self.note_progress()
        if self._cluster.uses_confluent:
            return fetched
        return {partition: Fetched.of(records) for partition, records in fetched.items()}

    def position(self, partition: TopicPartition) -> int:
        """Zero if the client cannot tell."""
        with suppress(KafkaConnectionError):
            return self.consumer.position(partition, TIMEOUT_MS) or 0
        return 0

    def note_progress(self) -> None:
        """Also for when there is nothing to fetch."""
        self._idle_seconds, self.problem = 0, ""

    def rebuild_if_stalled(self) -> bool:
        if self._joining_seconds < LOST_JOIN_SECONDS and self._idle_seconds < STALL_SECONDS:
            return False
        cause = "made no progress" if self._joining_seconds < LOST_JOIN_SECONDS else "got no assignment from its group"
        self.problem = f"the consumer {cause}, and was rebuilt"
        log.warning("kafka://%s: %s", self._cluster.servers, self.problem)
        try:
            consumer = self._new_consumer()
        except (KafkaError, OSError):  # the broker has just gone away
            return False
        self.close()
        self._subscribe(consumer)
        return True

    def close(self) -> None:
        with suppress(KafkaError):
            self.consumer.close(autocommit=False, timeout_ms=TIMEOUT_MS)
