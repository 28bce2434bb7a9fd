"""Kafka topics, read in a consumer group. The store holds the offsets; the group's follow, for lag tools."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain
from math import inf
from threading import Event
from typing import Any

from kafka import TopicPartition
from kafka.errors import KafkaError
from kafka.structs import OffsetAndMetadata
from msgspec import structs

from streamer.ingest.formats.decoder import Decoder
from streamer.ingest.formats.errors import RegistryUnavailableError
from streamer.ingest.formats.records import ReadOptions, Records
from streamer.ingest.sources.base import (
    LINGER_SECONDS,
    REPORT_SECONDS,
    KafkaOptions,
    SavedCursors,
    Source,
    note_progress,
)
from streamer.ingest.sources.kafka_group import GroupMember
from streamer.ingest.sources.kafka_topics import Topics, partition_name
from streamer.model.addresses import topic_address
from streamer.model.events import Cursor, SourceBatch
from streamer.model.limits import BATCH_BYTES, BATCH_POSTS
from streamer.transport.kafka import OFFSET_ERRORS, TIMEOUT_MS, Cluster, Fetched

LONGEST_BATCH_SECONDS, REGISTRY_RETRY_SECONDS = 0.5, 1
LONG_TRANSACTION_SECONDS = 10  # one that holds a partition up for longer is reported
SAMPLED_RECORDS, LARGEST_LEAD = 50, 1000

log = logging.getLogger(__name__)


def _json_lead(values: Sequence[bytes | None]) -> int:
    """How many more of the first records look like JSON than like plain text. A topic is taken for what most are."""
    texts = [value.strip() for value in values[:SAMPLED_RECORDS] if value and value[0] > 1]
    objects = sum(text.startswith((b"{", b"[{")) and text.endswith((b"}", b"}]")) for text in texts)
    return objects - sum(not text.startswith((b"{", b"[{")) for text in texts)


def _saved_lead(cursor: Cursor) -> int:
    lead = cursor.fingerprint.partition(" ")[2]
    return 1 if lead == "json" else int(lead or 0)  # store format 1 kept only the verdict


def _framed(payloads: list[bytes | None], headers: list[dict[str, bytes]], name: str) -> list[bytes | None]:
    """A schema's id may travel in a header. Put in front, it is kept with a reject."""
    return [payload and (own.get(name) or b"") + payload for payload, own in zip(payloads, headers, strict=True)]


def _records(partition: TopicPartition, fetched: Fetched, *, has_schemas: bool) -> Records:
    values, keys = fetched.values, fetched.keys
    if has_schemas:
        headers = [dict(pairs or ()) for pairs in fetched.headers]
        values, keys = _framed(values, headers, "__value_schema_id"), _framed(keys, headers, "__key_schema_id")
    size = sum(map(len, filter(None, values)))
    return Records(values, fetched.offsets, partition_name(partition), size, fetched.timestamps, keys, "Kafka records")


class KafkaSource(Source):
    """A cursor's fingerprint is its topic's id, which changes if the topic is made again, and its JSON lead."""

    def __init__(self, url: str, options: ReadOptions, kafka: KafkaOptions) -> None:
        self._cluster, self._kafka = Cluster.at(url, kafka.settings), kafka
        self.name = f"kafka://{self._cluster.servers}"
        self.options, self.topics = options, list(map(topic_address, self._cluster.topics))
        self._decoders = {topic: Decoder(topic_address(topic), options) for topic in self._cluster.topics}
        self.decoders = list(self._decoders.values())
        self._json_leads: dict[str, int] = {}
        self._cursors: dict[TopicPartition, Cursor] = {}
        self._committed: dict[TopicPartition, OffsetAndMetadata] = {}
        self._held: dict[TopicPartition, tuple[int, float]] = {}  # at what offset by an open transaction, since when
        self._broker_problem = self._registry_problem = ""

    @property
    def _consumer(self) -> Any:
        return self._member.consumer

    def batches(self, saved: SavedCursors, stop: Event) -> Iterator[SourceBatch | None]:
        with self._cluster.admin() as admin:
            self._topics = topics = Topics(self._cluster, admin)
            if topics.cluster_id:
                self.name = saved.cluster_source(topics.cluster_id, self.name, topics.true_ids)
            for decoder in self.decoders:
                decoder.source = self.name
            if first := self._first_cursors(saved.of(self.name)):
                yield SourceBatch(cursors=[(0, cursor) for cursor in first])
                yield None
            self._member = GroupMember(self._cluster, self._kafka.group or None, list(topics.leaders))
            with closing(self._member):
                log.info("reading %s from %s", ", ".join(self._cluster.topics), self._cluster.servers)
                yield from self._follow(saved, stop)
                yield None
                with suppress(KafkaError):
                    if offsets := self._own_offsets():
                        self._consumer.commit(offsets, timeout_ms=TIMEOUT_MS)

    def _follow(self, saved: SavedCursors, stop: Event) -> Iterator[SourceBatch | None]:
        refreshed_at = 0.0
        while not stop.is_set():
            batch = self._poll_batch()
            is_idle = not batch.cursors
            if self._member.is_reassigned:
                yield batch if batch.cursors else None
                yield None  # batches in flight are committed first
                self._seek_to_saved(saved.of(self.name))
                batch, refreshed_at = SourceBatch(), 0.0
            if time.monotonic() > refreshed_at + REPORT_SECONDS or (self._kafka.until_idle and is_idle):
                self._refresh_lag(batch)
                refreshed_at = time.monotonic()
            yield batch if batch.cursors else None
            if not self._broker_problem and self._member.rebuild_if_stalled():
                yield None
                yield self._report_stall(saved.of(self.name))
            if self._kafka.until_idle and self._is_caught_up():
                break
            if self._registry_problem:
                stop.wait(REGISTRY_RETRY_SECONDS)
            elif 0 < len(batch.posts) < 500 and not any(cursor.behind for cursor in self._cursors.values()):
                stop.wait(LINGER_SECONDS)

    def stored(self, batch: SourceBatch) -> None:
        for _, cursor in batch.cursors:
            topic, _, number = cursor.partition.rpartition("/")
            self._committed[TopicPartition(topic, int(number))] = OffsetAndMetadata(cursor.position, "", -1)

    def on_cursor_conflict(self) -> None:
        if member := getattr(self, "_member", None):
            member.ask_for_reassignment()

    def _own_offsets(self) -> dict[TopicPartition, OffsetAndMetadata]:
        own = self._consumer.assignment() & self._committed.keys() if self._kafka.group else ()
        return {partition: self._committed[partition] for partition in own}

    def _first_cursors(self, saved: dict[str, Cursor]) -> list[Cursor]:
        """Where to start on topics that are new to the store. It is stored once, so that all workers agree."""
        new = [partition for partition in self._topics.leaders if f"{partition.topic}/0" not in saved]
        return [
            Cursor(self.name, partition_name(partition), offset, self._topics.ids[partition.topic])
            for partition, offset in self._topics.first_offsets(new, self._kafka.start).items()
        ]

    def _seek_to_saved(self, saved: dict[str, Cursor]) -> None:
        self._cursors = {}
        for partition in self._member.accept_assignment():
            name, topic_id = partition_name(partition), self._topics.ids[partition.topic]
            self._cursors[partition] = cursor = saved.get(name, Cursor(self.name, name, fingerprint=topic_id))
            cursor.latest = None
            self._consumer.seek(partition, cursor.position)
        for topic in self._decoders:
            leads = [_saved_lead(cursor) for name, cursor in saved.items() if name.startswith(f"{topic}/")]
            self._json_leads[topic] = max(leads, key=abs, default=0)

    def _report_stall(self, saved: dict[str, Cursor]) -> SourceBatch:
        """On the partitions that it had, or on those that nobody is reading if it never got any."""
        batch, now = SourceBatch(), time.time()
        for partition in self._cursors or self._topics.leaders:
            cursor = saved.get(partition_name(partition))
            if cursor and (self._cursors or cursor.problem or not cursor.is_active(now)):
                self._move(batch, partition, cursor, cursor.position)
        return batch

    def _poll_batch(self) -> SourceBatch:
        """Waits for some records, then takes all that are waiting, up to a batch."""
        batch, count, size, timeout_ms = SourceBatch(), 0, 0, 1000
        deadline = inf
        while count < BATCH_POSTS and size < BATCH_BYTES and time.monotonic() < deadline:
            fetched = self._member.poll(timeout_ms)
            if not fetched or self._member.is_reassigned:
                break
            for partition, columns in fetched.items():
                records = _records(partition, columns, has_schemas=bool(self.options.schema_registry))
                if self._has_schemas(partition, records):
                    self._decode(partition, records, batch)
                count, size = count + len(records.values), size + records.size
            if self._registry_problem or not any(cursor.behind for cursor in self._cursors.values()):
                break
            timeout_ms, deadline = int(1000 * LINGER_SECONDS), min(deadline, time.monotonic() + LONGEST_BATCH_SECONDS)
        return batch

    def _has_schemas(self, partition: TopicPartition, records: Records) -> bool:
        """While the registry is away, the records are put back."""
        try:
            self._decoders[partition.topic].payloads.fetch_schemas(chain(records.values, records.keys or ()))
            problem = ""
        except RegistryUnavailableError as error:
            self._consumer.seek(partition, self._cursors[partition].position)
            if (problem := str(error)) != self._registry_problem:
                log.warning("%s; retrying", problem)
        self._registry_problem = problem
        return not problem

    def _decode(self, partition: TopicPartition, records: Records, batch: SourceBatch) -> None:
        cursor, decoder, first = self._cursors[partition], self._decoders[partition.topic], len(batch.posts)
        if records.positions[0] > cursor.position:
            batch.lost += self._lost(partition, cursor.position)
        lead = max(-LARGEST_LEAD, min(self._json_leads[partition.topic] + _json_lead(records.values), LARGEST_LEAD))
        self._json_leads[partition.topic], decoder.may_be_text = lead, lead < 0
        decoder.decode(records, batch)
        cursor.fingerprint = f"{cursor.fingerprint.partition(' ')[0]} {lead}"
        # The client's own position is past any transaction marker that follows the records.
        position = max(self._member.position(partition), records.positions[-1] + 1)
        cursor.behind = (self._consumer.highwater(partition) or 0) > position
        note_progress(cursor, batch.posts.created_at[first:])
        self._move(batch, partition, cursor, position)

    def _lost(self, partition: TopicPartition, position: int) -> int:
        """A gap in offsets is a loss only if retention has passed it. Compaction and transactions leave gaps too."""
        with suppress(*OFFSET_ERRORS):
            if (lost := self._consumer.beginning_offsets([partition], TIMEOUT_MS)[partition] - position) > 0:
                log.warning(
                    "%s: %d records fell out of the broker's retention before they were read",
                    partition_name(partition),
                    lost,
                )
                return int(lost)
        return 0

    def _move(self, batch: SourceBatch, partition: TopicPartition, cursor: Cursor, position: int) -> None:
        previous, cursor.position, cursor.seen_at = cursor.position, position, time.time()
        cursor.problem = self._broker_problem or self._registry_problem or self._member.problem
        held_at, since = self._held.get(partition, (-1, 0))
        if held_at == position and time.monotonic() - since > LONG_TRANSACTION_SECONDS:
            cursor.problem = cursor.problem or f"held up by an open transaction at offset {position}"
        batch.cursors.append((previous, structs.replace(cursor)))

    def _end_offsets(self) -> tuple[dict[TopicPartition, int], dict[TopicPartition, int]]:
        """How far each partition can be read, and how far it has been written."""
        problem, readable, written = "", {}, {}
        try:
            missing = self._topics.missing()
            problem = f"the topic {missing[0]} is gone" if missing else ""
            partitions = [partition for partition in self._cursors if partition.topic not in missing]
            readable, written = (
                self._consumer.end_offsets(partitions, TIMEOUT_MS),
                self._topics.high_watermarks(partitions),
            )
            if offsets := self._own_offsets():
                self._consumer.commit_async(offsets)
        except KeyError:
            problem = "a partition has no leader"
        except KafkaError as error:
            problem = f"no answer from the broker ({type(error).__name__})"
        if problem != self._broker_problem:
            log.warning("%s: %s", self.name, f"{problem}; retrying" if problem else "reading again")
            self._member.note_progress()  # an outage is no stall of the consumer's
        self._broker_problem = problem
        return readable, written

    def _refresh_lag(self, batch: SourceBatch) -> None:
        """Notes each partition's lag, whether or not it is being fetched."""
        readable, written = self._end_offsets()
        positions = {partition: cursor.position for partition, cursor in self._cursors.items()}
        for partition in written.keys() & self._consumer.assignment() if self._member.is_settled else ():
            positions[partition] = position = self._checked_position(partition, self._cursors[partition], batch)
            if readable[partition] <= position < written[partition] and self._held.get(partition, (-1,))[0] != position:
                self._held[partition] = position, time.monotonic()
        has_moved = any(positions[partition] != cursor.position for partition, cursor in self._cursors.items())
        if has_moved or (self._member.is_settled and all(positions[part] >= end for part, end in readable.items())):
            self._member.note_progress()
        for partition, cursor in self._cursors.items():
            if partition in written:
                cursor.latest, cursor.behind = written[partition], positions[partition] < written[partition]
            problem = cursor.problem
            self._move(batch, partition, cursor, positions[partition])
            if "transaction" in cursor.problem and cursor.problem != problem:
                log.warning("%s is %s", cursor.partition, cursor.problem)

    def _checked_position(self, partition: TopicPartition, cursor: Cursor, batch: SourceBatch) -> int:
        if cursor.fingerprint.partition(" ")[0] != self._topics.ids[partition.topic]:
            log.warning("%s: the topic was made again; reading it from the start", partition_name(partition))
            cursor.fingerprint = self._topics.ids[partition.topic]
            self._consumer.seek(partition, 0)
            return 0
        # The client steps over transaction markers and expired offsets without returning anything.
        position = self._member.position(partition) or cursor.position
        if position > cursor.position:
            batch.lost += self._lost(partition, cursor.position)
        return position

    def _is_caught_up(self) -> bool:
        is_settled = self._member.is_settled and not self._broker_problem
        return is_settled and all(
            cursor.latest is not None and cursor.position >= cursor.latest for cursor in self._cursors.values()
        )
