import json
import time

import pytest
from kafka import KafkaConsumer
from kafka.coordinator.base import BaseCoordinator
from kafka.errors import KafkaConnectionError

from streamer import Monitor, inspect, publish
from streamer.ingest.sources import kafka, kafka_group
from tests.support import eventually, feed, following, post, write
from tests.support.topics import Topic


@pytest.fixture
def store(tmp_path):
    with Monitor(tmp_path / "m.db", create=True) as monitor:
        yield monitor


@pytest.fixture
def slow_joins(monkeypatch):
    """Each join outlasts a poll."""
    join = BaseCoordinator._do_join_and_sync_async

    async def slow(self):
        assignment = await join(self)
        await self._manager._net.sleep(1.5)
        return assignment

    monkeypatch.setattr(BaseCoordinator, "_do_join_and_sync_async", slow)


def test_a_poll_that_times_out_during_a_join_does_not_stall_the_run(broker, store, scorer, slow_joins, caplog):
    (topic := Topic(broker, 1)).send(map(post, "abc"))
    with following(store, topic.url, scorer=scorer):
        eventually(lambda: store.status().posts == 3)
        assert "rebuilt" not in caplog.text
        with topic.admin() as admin:  # which makes the client join again
            admin.create_partitions({topic.name: 2})
        eventually(lambda: len(topic.partitions()) == 2)
        topic.send([post("d")], partition=1)
        eventually(lambda: store.status().posts == 4)


def test_a_consumer_that_makes_no_progress_is_rebuilt_and_shows_in_status(broker, store, scorer, monkeypatch):
    (topic := Topic(broker, 1)).send([post("a")])
    poll, stuck = KafkaConsumer.poll, {}

    def stuck_poll(consumer, timeout_ms):
        if stuck.setdefault(consumer, not is_healthy):
            consumer.pause(*consumer.assignment())
            return poll(consumer, timeout_ms=100) and {}
        return poll(consumer, timeout_ms=timeout_ms)

    is_healthy = False
    monkeypatch.setattr(KafkaConsumer, "poll", stuck_poll)
    monkeypatch.setattr(kafka_group, "STALL_SECONDS", 2)
    with following(store, topic.url, scorer=scorer):
        assert "made no progress, and was rebuilt" in eventually(lambda: store.status().problems)[0]
        is_healthy = True
        eventually(lambda: (store.status().posts, store.status().problems) == (1, []))


def test_a_refused_connection_in_a_poll_does_not_end_the_run(broker, store, scorer, monkeypatch):
    poll, refusals = KafkaConsumer.poll, [KafkaConnectionError("ECONNREFUSED")]

    def refusing_once(consumer, **options):
        if refusals:
            raise refusals.pop()
        return poll(consumer, **options)

    monkeypatch.setattr(KafkaConsumer, "poll", refusing_once)
    (topic := Topic(broker, 1)).send([post("after the outage")])
    assert store.run(topic.url, scorer=scorer).posts == 1


def test_an_idle_consumer_is_left_alone(broker, store, scorer, monkeypatch, caplog):
    (topic := Topic(broker, 1)).send([post("a")])
    monkeypatch.setattr(kafka_group, "STALL_SECONDS", 4)
    monkeypatch.setattr(kafka, "REPORT_SECONDS", 0.5)
    with following(store, topic.url, scorer=scorer):
        eventually(lambda: store.status().posts == 1)
        time.sleep(6)
    assert "rebuilt" not in caplog.text


def test_a_partition_held_up_by_an_open_transaction_is_not_caught_up(broker, each_client, store, scorer, monkeypatch):
    monkeypatch.setattr(kafka, "LONG_TRANSACTION_SECONDS", 1)
    monkeypatch.setattr(kafka, "REPORT_SECONDS", 0.5)
    with (topic := Topic(broker, 1)).producer(transactional_id=topic.name) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        producer.send(topic.name, json.dumps(post("open")).encode()).get()
        topic.send([post("behind it")])
        with following(store, topic.url, scorer=scorer):
            assert "open transaction at offset 0" in eventually(lambda: store.status().problems)[0]
            assert [part.lag for part in store.status().partitions] == [2]
            producer.commit_transaction()
            eventually(lambda: [part.state for part in store.status().partitions] == ["caught up"])
    assert store.status().posts == 2


def test_publish_splits_batches_and_passes_over_a_post_that_cannot_fit(broker, each_client, tmp_path):
    topic, posts = Topic(broker, 1, configs={"max.message.bytes": "20000"}), feed(20)
    large = [post("for the broker", pad="a" * 50_000), post("for the client", pad="a" * 1_010_000)]
    totals = publish(write(tmp_path / "feed.jsonl", posts + large), topic.url, kafka={"compression.type": "none"})
    assert (totals.posts, totals.rejected) == (len(posts), 2)
    assert [key.decode() for key, _ in topic.read()] == [one["id"] for one in posts]


def test_inspecting_a_topic_joins_no_group(broker, each_client):
    (topic := Topic(broker, 1)).send([{"id": 1, "body": "hello"}])
    with topic.admin() as admin:
        groups = admin.list_groups()
        (found,) = inspect(topic.url)
        assert len(admin.list_groups()) == len(groups)
    assert ([one.text for one in found.posts], found.columns[0].columns) == (["hello"], ["body"])
