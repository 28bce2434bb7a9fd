"""Kafka topics, read in a consumer group. The store holds the offsets; the group's follow, for lag tools."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from math import inf
from threading import Event
from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer, TopicPartition
from kafka.errors import KafkaError
from kafka.structs import OffsetAndMetadata
from msgspec import structs

from analyzers.errors import MoodwatchError
from streamer.ingest.formats.decoder import Decoder
from streamer.ingest.formats.records import ReadOptions, Records
from streamer.ingest.sources.base import (
    LINGER_SECONDS,
    REPORT_SECONDS,
    KafkaOptions,
    SavedCursors,
    Source,
    note_progress,
)
from streamer.model.addresses import topic_address
from streamer.model.events import Cursor, SourceBatch
from streamer.model.limits import BATCH_BYTES, BATCH_POSTS
from streamer.transport.kafka import TIMEOUT_MS, Cluster, topic_id_of

UNKNOWN_TOPIC = 3
OFFSET_ERRORS = (
    KafkaError,
    KeyError,
)  # asked for the offsets of a partition with no leader, the client raises KeyError
LONGEST_BATCH_SECONDS = 0.5  # seconds
SAMPLED_RECORDS, LARGEST_LEAD = 50, 1000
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


def _name(partition: TopicPartition) -> str:
    return f"{partition.topic}/{partition.partition}"


def _json_lead(values: Sequence[bytes | None]) -> int:
    """How many more of the first records look like JSON than like plain text. A topic is taken for what most are."""
    texts = [value.strip() for value in values[:SAMPLED_RECORDS] if value and value[0] > 1]
    objects = sum(text.startswith((b"{", b"[{")) and text.endswith((b"}", b"}]")) for text in texts)
    return objects - sum(not text.startswith((b"{", b"[{")) for text in texts)


def _saved_lead(cursor: Cursor) -> int:
    lead = cursor.fingerprint.partition(" ")[2]
    return 1 if lead == "json" else int(lead or 0)  # store format 1 kept only the verdict


def _records(partition: TopicPartition, messages: list[Any]) -> Records:
    return Records(
        [message.value for message in messages],
        [message.offset for message in messages],
        _name(partition),
        sum([message.serialized_value_size for message in messages]),
        [message.timestamp for message in messages],
        [message.key for message in messages],
    )


class KafkaSource(Source):
    """A cursor's fingerprint is its topic's id, which changes if the topic is made again, and its JSON lead."""

    def __init__(self, url: str, options: ReadOptions, kafka: KafkaOptions) -> None:
        self._cluster, self._kafka = Cluster.at(url, kafka.settings), kafka
        self.name = f"kafka://{self._cluster.servers}"
        self.options, self.topics = options, list(map(topic_address, self._cluster.topics))
        self._decoders = {topic: Decoder(topic_address(topic), options) for topic in self._cluster.topics}
        self._json_leads: dict[str, int] = {}
        self._cursors: dict[TopicPartition, Cursor] = {}
        self._topic_ids: dict[str, str] = {}
        self._committed: dict[TopicPartition, OffsetAndMetadata] = {}
        self._assignments, self._seen_changes, self._problem = _Assignments(), 0, ""

    def batches(self, saved: SavedCursors, stop: Event) -> Iterator[SourceBatch | None]:
        with (
            self._cluster.admin() as admin,
            closing(self._cluster.client(KafkaConsumer, group_id=self._kafka.group, **SETTINGS)) as consumer,
        ):
            self._consumer = consumer
            self._join_cluster(admin, saved)
            if first := self._first_cursors(admin, saved.of(self.name)):
                yield SourceBatch(cursors=[(0, cursor) for cursor in first])
                yield None
            consumer.subscribe(self._cluster.topics, listener=self._assignments)
            log.info("reading %s from %s", ", ".join(self._cluster.topics), self._cluster.servers)
            refreshed_at = 0.0
            while not stop.is_set():
                batch = self._poll_batch()
                is_idle = not batch.cursors
                if self._is_reassigned():
                    yield batch if batch.cursors else None
                    yield None  # batches in flight are committed first
                    self._seek_to_saved(saved.of(self.name))
                    batch, refreshed_at = SourceBatch(), 0.0
                if time.monotonic() > refreshed_at + REPORT_SECONDS or (self._kafka.until_idle and is_idle):
                    self._refresh_lag(admin, batch)
                    refreshed_at = time.monotonic()
                yield batch if batch.cursors else None
                if self._kafka.until_idle and self._is_caught_up():
                    break
                if 0 < len(batch.posts) < 500 and not any(cursor.behind for cursor in self._cursors.values()):
                    stop.wait(LINGER_SECONDS)
            yield None
            with suppress(KafkaError):
                consumer.commit(self._own_offsets(), timeout_ms=TIMEOUT_MS)

    def stored(self, batch: SourceBatch) -> None:
        for _, cursor in batch.cursors:
            topic, _, number = cursor.partition.rpartition("/")
            self._committed[TopicPartition(topic, int(number))] = OffsetAndMetadata(cursor.position, "", -1)

    def on_cursor_conflict(self) -> None:
        self._seen_changes = -1

    def _own_offsets(self) -> dict[TopicPartition, OffsetAndMetadata]:
        return {
            partition: self._committed[partition] for partition in self._consumer.assignment() & self._committed.keys()
        }

    def _describe(self, admin: Any) -> list[dict[str, Any]]:
        topics: list[dict[str, Any]] = admin.describe_topics(self._cluster.topics)
        self._topic_ids |= {topic["name"]: str(topic.get("topic_id")) for topic in topics if not topic["error_code"]}
        return topics

    def _join_cluster(self, admin: Any, saved: SavedCursors) -> None:
        ids = set(filter(None, map(topic_id_of, self._describe(admin))))
        if cluster_id := admin.describe_cluster().get("cluster_id"):
            self.name = saved.cluster_source(cluster_id, self.name, ids)
        for decoder in self._decoders.values():
            decoder.source = self.name

    def _first_cursors(self, admin: Any, saved: dict[str, Cursor]) -> list[Cursor]:
        """Where to start on topics that are new to the store. It is stored once, so that all workers agree."""
        partitions = []
        for topic in self._describe(admin):
            if topic["error_code"]:
                cause = (
                    "does not exist"
                    if topic["error_code"] == UNKNOWN_TOPIC
                    else f"cannot be read (Kafka error {topic['error_code']})"
                )
                raise MoodwatchError(
                    f"the topic {topic['name']} {cause}; "
                    f"{self._cluster.servers} has {', '.join(sorted(admin.list_topics())):.200}"
                )
            if f"{topic['name']}/0" not in saved:
                partitions += [TopicPartition(topic["name"], part["partition_index"]) for part in topic["partitions"]]
        if not partitions:
            return []
        start = self._kafka.start
        try:
            offsets = (self._consumer.beginning_offsets if start == "earliest" else self._consumer.end_offsets)(
                partitions
            )
        except KeyError as error:
            raise MoodwatchError(f"{_name(error.args[0])} has no leader; try again once its broker is back") from None
        if isinstance(start, int):
            found = self._consumer.offsets_for_times(dict.fromkeys(partitions, 1000 * start))
            offsets |= {partition: first.offset for partition, first in found.items() if first}
        return [
            Cursor(self.name, _name(partition), offset, self._topic_ids[partition.topic])
            for partition, offset in offsets.items()
        ]

    def _seek_to_saved(self, saved: dict[str, Cursor]) -> None:
        self._seen_changes = self._assignments.changes
        self._cursors = {
            part: saved.get(_name(part), Cursor(self.name, _name(part), fingerprint=self._topic_ids[part.topic]))
            for part in self._consumer.assignment()
        }
        for partition, cursor in self._cursors.items():
            cursor.latest = None
            self._consumer.seek(partition, cursor.position)
        for topic in self._decoders:
            leads = [_saved_lead(cursor) for name, cursor in saved.items() if name.startswith(f"{topic}/")]
            self._json_leads[topic] = max(leads, key=abs, default=0)

    def _is_reassigned(self) -> bool:
        return self._seen_changes != self._assignments.changes

    def _poll_batch(self) -> SourceBatch:
        """Waits for some records, then takes all that are waiting, up to a batch."""
        batch, count, size, timeout_ms = SourceBatch(), 0, 0, 1000
        deadline = inf
        while count < BATCH_POSTS and size < BATCH_BYTES and time.monotonic() < deadline:
            fetched = self._consumer.poll(timeout_ms=timeout_ms)
            if not fetched or self._is_reassigned():
                break
            for partition, messages in fetched.items():
                records = _records(partition, messages)
                self._decode(partition, records, batch)
                count, size = count + len(messages), size + records.size
            if not any(cursor.behind for cursor in self._cursors.values()):
                break
            timeout_ms, deadline = int(1000 * LINGER_SECONDS), min(deadline, time.monotonic() + LONGEST_BATCH_SECONDS)
        return batch

    def _decode(self, partition: TopicPartition, records: Records, batch: SourceBatch) -> None:
        cursor, decoder, first = self._cursors[partition], self._decoders[partition.topic], len(batch.posts)
        if records.positions[0] > cursor.position:
            batch.lost += self._lost(partition, cursor.position)
        lead = max(-LARGEST_LEAD, min(self._json_leads[partition.topic] + _json_lead(records.values), LARGEST_LEAD))
        self._json_leads[partition.topic], decoder.may_be_text = lead, lead < 0
        decoder.decode(records, batch)
        cursor.fingerprint = f"{cursor.fingerprint.partition(' ')[0]} {lead}"
        # The client's own position is past any transaction marker that follows the records.
        position = max(self._consumer.position(partition, TIMEOUT_MS) or 0, records.positions[-1] + 1)
        cursor.behind = (self._consumer.highwater(partition) or 0) > position
        note_progress(cursor, batch.posts.created_at[first:])
        self._move(batch, cursor, position)

    def _lost(self, partition: TopicPartition, position: int) -> int:
        """A gap in offsets is a loss only if retention has passed it. Compaction and transactions leave gaps too."""
        with suppress(*OFFSET_ERRORS):
            if (lost := self._consumer.beginning_offsets([partition], TIMEOUT_MS)[partition] - position) > 0:
                log.warning(
                    "%s: %d records fell out of the broker's retention before they were read", _name(partition), lost
                )
                return int(lost)
        return 0

    def _move(self, batch: SourceBatch, cursor: Cursor, position: int) -> None:
        previous = cursor.position
        cursor.position = position
        cursor.seen_at = time.time()
        cursor.problem = self._problem
        batch.cursors.append((previous, structs.replace(cursor)))

    def _refresh_lag(self, admin: Any, batch: SourceBatch) -> None:
        """Notes each partition's lag, whether or not it is being fetched."""
        problem, ends = "", {}
        try:
            missing = [topic["name"] for topic in self._describe(admin) if topic["error_code"]]
            problem = f"the topic {missing[0]} is gone" if missing else ""
            ends = self._consumer.end_offsets([part for part in self._cursors if part.topic not in missing], TIMEOUT_MS)
            self._consumer.commit_async(self._own_offsets())
        except OFFSET_ERRORS as error:
            problem = (
                "a partition has no leader"
                if isinstance(error, KeyError)
                else f"no answer from the broker ({type(error).__name__})"
            )
        if problem != self._problem:
            log.warning("%s: %s", self.name, f"{problem}; retrying" if problem else "reading again")
        self._problem = problem
        for partition, cursor in self._cursors.items():
            position, cursor.latest = cursor.position, ends.get(partition, cursor.latest)
            if partition in ends and partition in self._consumer.assignment():
                position = self._checked_position(partition, cursor, batch)
                cursor.behind = position < ends[partition]
            self._move(batch, cursor, position)

    def _checked_position(self, partition: TopicPartition, cursor: Cursor, batch: SourceBatch) -> int:
        if cursor.fingerprint.partition(" ")[0] != self._topic_ids[partition.topic]:
            log.warning("%s: the topic was made again; reading it from the start", _name(partition))
            cursor.fingerprint = self._topic_ids[partition.topic]
            self._consumer.seek(partition, 0)
            return 0
        # The client steps over transaction markers and expired offsets without returning anything.
        position: int = self._consumer.position(partition, TIMEOUT_MS) or cursor.position
        if position > cursor.position:
            batch.lost += self._lost(partition, cursor.position)
        return position

    def _is_caught_up(self) -> bool:
        is_settled = self._seen_changes == self._assignments.changes > 0 and not self._problem
        return is_settled and all(
            cursor.latest is not None and cursor.position >= cursor.latest for cursor in self._cursors.values()
        )
