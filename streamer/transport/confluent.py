"""confluent-kafka's clients, with the few calls of kafka-python's that sources and sinks make.

Only records and the group go through them. Questions about topics and offsets stay with kafka-python.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from types import SimpleNamespace
from typing import Any

import confluent_kafka as confluent
from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaError

from analyzers.errors import MoodwatchError
from streamer.transport.kafka import Cluster, Fetched

TOKEN_SECONDS = 60  # after which the provider is asked again; it renews a token only when that is due
_NAMES = {
    "sasl_plain_username": "sasl.username",
    "sasl_plain_password": "sasl.password",
    "ssl_cafile": "ssl.ca.location",
    "ssl_certfile": "ssl.certificate.location",
    "ssl_keyfile": "ssl.key.location",
    "ssl_password": "ssl.key.password",
    "ssl_crlfile": "ssl.crl.location",
    "max_request_size": "message.max.bytes",
    "fetch_max_wait_ms": "fetch.wait.max.ms",
}
_NOT_NEEDED = ("metrics_enabled", "max_poll_records", "max_block_ms", "bootstrap_timeout_ms")
_CONSUMER = {
    "enable.partition.eof": True,  # the one sign of an offset that no record has, such as a transaction's marker
    "queued.max.messages.kbytes": 16_384,
    "fetch.queue.backoff.ms": 10,
    "topic.metadata.refresh.interval.ms": 10_000,
}
_PRODUCER = {
    "partitioner": "murmur2_random",  # as kafka-python and the Java client, so a key stays in its partition
    "enable.idempotence": True,
    "delivery.report.only.error": True,
}

log = logging.getLogger(__name__)


def _client(kind: Any, cluster: Cluster, like: Any, defaults: Mapping[str, Any], own: Mapping[str, Any]) -> Any:
    """The settings have kafka-python's names, and are those that its client `like` this one takes."""
    settings = cluster.settings_for(like, defaults)
    config = {"bootstrap.servers": ",".join(settings.pop("bootstrap_servers")), "logger": logging.getLogger("kafka")}
    if tokens := settings.pop("sasl_oauth_token_provider", None):
        config["oauth_cb"] = lambda _: (tokens.token(), time.time() + TOKEN_SECONDS, "", tokens.extensions())
    if not settings.pop("ssl_check_hostname", True):
        config["ssl.endpoint.identification.algorithm"] = "none"
    if "ssl_certfile" in settings:
        settings.setdefault("ssl_keyfile", settings["ssl_certfile"])
    for name, value in settings.items():
        if name not in _NOT_NEEDED and (value is not None or name == "compression_type"):
            config[_NAMES.get(name, name.replace("_", "."))] = "none" if value is None else value
    try:
        return kind({**own, **config})
    except confluent.KafkaException as error:
        raise MoodwatchError(f"confluent-kafka: {error.args[0].str()}") from None


@contextmanager
def _errors() -> Iterator[None]:
    try:
        yield
    except confluent.KafkaException as error:
        raise KafkaError(error.args[0].str()) from None


def _own(partition: TopicPartition, offset: int = confluent.OFFSET_INVALID) -> Any:
    return confluent.TopicPartition(partition.topic, partition.partition, offset)


def _columns(records: list[Any]) -> Fetched:
    return Fetched(
        [record.value() for record in records],
        [record.key() for record in records],
        [record.offset() for record in records],
        [record.timestamp()[1] for record in records],
        (record.headers() for record in records),
    )


class Consumer:
    """It fetches nothing from a partition until it has been told where, by `seek`."""

    def __init__(self, cluster: Cluster, *, group_id: str | None, **defaults: Any) -> None:
        # librdkafka wants a group even when it is never joined.
        named = defaults | {"group_id": group_id or "moodwatch-unused"}
        self._consumer = _client(confluent.Consumer, cluster, KafkaConsumer, named, _CONSUMER)
        self._most_records = cluster.settings_for(KafkaConsumer, defaults)["max_poll_records"]
        self._offsets = cluster.client(KafkaConsumer, **defaults)
        self.beginning_offsets, self.end_offsets = self._offsets.beginning_offsets, self._offsets.end_offsets
        self._assigned: set[TopicPartition] = set()
        self._positions: dict[TopicPartition, int] = {}
        self._has_moved = False

    def subscribe(self, topics: list[str], listener: Any) -> None:
        def on_assign(consumer: Any, partitions: list[Any]) -> None:
            consumer.assign([])
            self.assign(TopicPartition(one.topic, one.partition) for one in partitions)
            listener.on_partitions_assigned(self._assigned)

        self._consumer.subscribe(topics, on_assign=on_assign, on_revoke=lambda *_: self.assign([]))

    def assign(self, partitions: Iterable[TopicPartition]) -> None:
        self._assigned, self._positions, self._has_moved = set(partitions), {}, False

    def assignment(self) -> set[TopicPartition]:
        return set(self._assigned)

    def group_metadata(self) -> Any:
        """It never forgets a join, so there is no generation to watch."""
        return SimpleNamespace(generation_id=0)

    def seek(self, partition: TopicPartition, offset: int) -> None:
        if partition in self._assigned:
            self._positions[partition], self._has_moved = offset, True

    def position(self, partition: TopicPartition, _timeout_ms: int) -> int | None:
        return self._positions.get(partition)

    def highwater(self, partition: TopicPartition) -> int:
        with suppress(confluent.KafkaException):  # the partition may have just gone
            return int(self._consumer.get_watermark_offsets(_own(partition), cached=True)[1])
        return 0

    def poll(self, timeout_ms: int) -> dict[TopicPartition, Fetched]:
        with _errors():
            if self._has_moved:
                self._consumer.assign([_own(one, at) for one, at in self._positions.items()])
                self._has_moved = False
            # Asked for many at once, it would wait for them all.
            first = self._consumer.poll(timeout_ms / 1000)
            found = [] if first is None else [first, *self._consumer.consume(self._most_records, 0)]
        fetched: dict[TopicPartition, list[Any]] = defaultdict(list)
        origins = [(one.topic(), one.partition(), one.error() is None) for one in found]
        end = 0
        for (topic, number, is_record), alike in groupby(origins):
            partition, run = TopicPartition(topic, number), found[end : (end := end + len(list(alike)))]
            if not is_record:
                for notice in run:
                    self._note(partition, notice)
            elif partition in self._positions:
                fetched[partition] += run
                self._positions[partition] = run[-1].offset() + 1
        return {partition: _columns(records) for partition, records in fetched.items()}

    def _note(self, partition: TopicPartition, notice: Any) -> None:
        if notice.error().code() != confluent.KafkaError._PARTITION_EOF:
            log.warning("confluent-kafka: %s", notice.error().str())  # it retries, and a stall has it rebuilt
        elif partition in self._positions and notice.offset() is not None:
            self._positions[partition] = notice.offset()

    def commit(self, offsets: Mapping[TopicPartition, Any], timeout_ms: int = 0) -> None:
        """Closing waits for it."""
        del timeout_ms
        with _errors():
            self._consumer.commit(offsets=[_own(one, at.offset) for one, at in offsets.items()])

    commit_async = commit

    def close(self, **options: Any) -> None:
        self._consumer.close()
        self._offsets.close(**options)


class Producer:
    def __init__(self, cluster: Cluster, **defaults: Any) -> None:
        self._failures: dict[str, Any] = {}
        own = _PRODUCER | {"on_delivery": lambda error, record: self._failures.update({record.key().decode(): error})}
        self._producer = _client(confluent.Producer, cluster, KafkaProducer, defaults, own)

    def send_all(self, topic: str, records: Sequence[tuple[str, bytes | None]], refuse: Callable[[str], None]) -> None:
        """Returns once the broker has them all, but those that are too large."""
        failures, too_large = self._sent(topic, records)
        for error in failures.values():
            if error.code() != confluent.KafkaError.MSG_SIZE_TOO_LARGE:
                raise KafkaError(error.str())
        # The broker refuses a batch whole. All the records of its keys go again, which keeps them in order.
        again = [record for record in records if record[0] in failures]
        for key in [*(key for key in too_large if key not in failures), *(failures if len(again) == 1 else ())]:
            refuse(key)
        if len(again) > 1:
            self.send_all(topic, again[: len(again) // 2], refuse)
            self.send_all(topic, again[len(again) // 2 :], refuse)

    def _sent(self, topic: str, records: Sequence[tuple[str, bytes | None]]) -> tuple[dict[str, Any], list[str]]:
        """The broker's errors by key, and the keys of the records that the client itself found too large."""
        self._failures.clear()
        too_large = []
        with _errors():
            for key, value in records:
                try:
                    self._producer.produce(topic, value, key)
                except BufferError:
                    self._producer.flush()
                    self._producer.produce(topic, value, key)
                except confluent.KafkaException as error:
                    if error.args[0].code() != confluent.KafkaError.MSG_SIZE_TOO_LARGE:
                        raise
                    too_large.append(key)
            self._producer.flush()
        return self._failures.copy(), too_large

    def close(self, timeout: float) -> None:
        self._producer.flush(timeout)
