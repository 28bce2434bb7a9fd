import itertools
import json
import time

import pytest
from kafka import KafkaConsumer, TopicPartition

from streamer.model.events import Cursor
from streamer.store import cursors
from tests.support import CASES, HOUR, background, call, eventually, feed, iso, post, step, summary, write
from tests.support.servers import webhook
from tests.support.topics import Topic, drain


def test_a_file_gives_the_same_directly_and_through_the_broker(broker, each_client, new_store, tmp_path):
    posts = feed(96, mood=step(80))[::-1]
    direct, brokered, url = new_store(), new_store(), f"kafka://{broker.address}/made-by-publish-{time.time_ns()}"
    direct.load(posts)
    for path in (write(tmp_path / "feed.jsonl", posts + posts[:50]), CASES / "inputs/x_v1.jsonl"):
        call("publish", path, url, "--partitions", 3)
    direct.run(CASES / "inputs/x_v1.jsonl")
    drain(brokered, url)
    assert summary(brokered) == summary(direct)
    assert summary(direct)["alerts"]


def test_bad_records_are_counted_with_their_offsets_and_the_stream_goes_on(broker, each_client, store):
    (topic := Topic(broker, 1)).send([post("before"), b"not JSON", None, {"text": "after, with no id or time"}])
    assert drain(store, topic.url) == ["after, with no id or time", "before"]
    assert [(reject.partition, reject.position) for reject in store.rejects()] == [
        (f"{topic.name}/0", 1),
        (f"{topic.name}/0", 2),
    ]
    assert time.time() - next(store.posts()).created_at.timestamp() < 120
    topic.send([b"still not JSON"])
    with pytest.raises(Exception, match="every record was rejected"):
        drain(store, topic.url)


def test_a_topic_of_plain_text(broker, store):
    (topic := Topic(broker, 1)).send([b"so good", b"42", b"so good"])
    assert drain(store, topic.url) == ["42", "so good", "so good"]


def test_the_store_and_not_the_group_knows_the_offsets(broker, each_client, new_store):
    (topic := Topic(broker, 1)).send(feed(103, mood=step(100)))
    first, second, partition = new_store(), new_store(), TopicPartition(topic.name, 0)
    count = len(drain(first, topic.url, "--group", topic.name))
    with KafkaConsumer(bootstrap_servers=broker.address, group_id=topic.name) as consumer:
        assert consumer.committed(partition) == count
        # As if the partition had been lost after a batch was stored and before its offset was committed.
        consumer.assign([partition])
        consumer.seek(partition, 5)
        consumer.commit()
    for store in (first, second):
        assert len(drain(store, topic.url, "--group", topic.name)) == count
        assert (store.status().duplicates, len(store.alerts())) == (0, 1)


def test_offsets_lost_to_retention_are_reported(broker, each_client, store):
    (topic := Topic(broker, 1)).send([post("0")])
    drain(store, topic.url)
    topic.send(post(str(n)) for n in range(1, 10))
    with topic.admin() as admin:
        admin.delete_records({TopicPartition(topic.name, 0): 8})
    assert (drain(store, topic.url), store.status().lost) == (["0", "8", "9"], 7)


def test_a_topic_made_again_is_read_from_its_start(broker, each_client, store):
    (topic := Topic(broker, 1)).send([post("a"), post("b")])
    drain(store, topic.url)
    with topic.admin() as admin:
        admin.delete_topics([topic.name])
        eventually(lambda: topic.name not in admin.list_topics())
    topic.create(1)
    topic.send(map(post, "cde"))
    assert drain(store, topic.url) == [*"abcde"]


def test_status_flags_a_partition_that_grows_and_is_not_fetched(store):
    with store.db.writing():
        cursors.move(store.db, 0, Cursor("kafka://here", "posts/1", 40, latest=100, behind=True, seen_at=time.time()))
        store.db.execute("UPDATE cursors SET moved_at = moved_at - 60")
        cursors.move(store.db, 40, Cursor("kafka://here", "posts/1", 40, latest=900, behind=True, seen_at=time.time()))
    assert [(part.lag, part.state) for part in store.status().partitions] == [(860, "stalled")]
    assert store.status().problems == ["kafka://here posts/1: stalled"]


def test_all_four_codecs_and_several_topics(broker, each_client, store):
    topics, codecs = [Topic(broker), Topic(broker)], ["gzip", "lz4", "snappy", "zstd"]
    for number, codec in enumerate(codecs):
        topics[number % 2].send([post(codec, padding="a" * 2000)], compression_type=codec)
    assert drain(store, f"{topics[0].url},{topics[1].name}") == codecs


def test_only_committed_transactions_are_read(broker, each_client, store):
    topic = Topic(broker, 1)
    with topic.producer(transactional_id=topic.name) as producer:
        producer.init_transactions()
        for text, end in (("kept", producer.commit_transaction), ("aborted", producer.abort_transaction)):
            producer.begin_transaction()
            producer.send(topic.name, json.dumps(post(text)).encode()).get()
            end()
    assert (drain(store, topic.url), store.status().lost) == (["kept"], 0)


def test_a_steady_flow_of_transactions_is_stored_as_it_comes(broker, store):
    topic, numbers = Topic(broker, 1), itertools.count()
    with topic.producer(transactional_id=topic.name) as producer, background("run", topic.url, "--db", store.address):
        producer.init_transactions()

        def keeps_up():
            producer.begin_transaction()
            producer.send(topic.name, json.dumps(post(f"post {next(numbers)}")).encode())
            producer.commit_transaction()
            status = store.status()
            return status.posts > 20 and [part.state for part in status.partitions] == ["caught up"]

        eventually(keeps_up)


def test_starting_from_the_latest_or_a_time(broker, each_client, new_store):
    topic, now = Topic(broker, 1), int(time.time())
    with topic.producer() as producer:
        for hours in (3, 1):
            producer.send(
                topic.name, json.dumps(post(f"{hours} hours ago")).encode(), timestamp_ms=1000 * (now - hours * HOUR)
            ).get()
    assert drain(new_store(), topic.url, "--start", iso(now - 2 * HOUR)) == ["1 hours ago"]
    assert drain(latest := new_store(), topic.url, "--start", "latest") == []
    topic.send([post("new")])
    assert drain(latest, topic.url, "--start", "latest") == ["new"]


def test_a_live_change_reaches_a_webhook(broker, store):
    topic, start = Topic(broker), int(time.time()) - 2 * HOUR
    posts = feed(2, 3000, step(1.9, -0.7), start=start)
    with webhook() as hook, background("run", topic.url, "--db", store.address, "--notify", hook.url):
        topic.send(posts[:5000])
        eventually(lambda: store.status().posts == 5000)
        topic.send(posts[5000:])
        eventually(lambda: any(one.json["data"]["kind"] == "mood" for one in hook.received))
        eventually(lambda: [part.lag for part in store.status().partitions] == [0] * 3)


def test_a_post_that_starts_like_json_leaves_a_text_topic_text(broker, store):
    topic, sent = Topic(broker, 1), [[b"one", b'{"so" they said', b"two"], [b'{"no": "text"}'], [b"three"]]
    for records in sent:
        topic.send(records)
        found = drain(store, topic.url)
    assert (found, store.rejects()) == (sorted(record.decode() for records in sent for record in records), [])


@pytest.mark.parametrize("mending", ["run", "retry"])
def test_every_record_of_a_wrong_mapping_comes_back_with_its_time(broker, store, mending):
    topic, count = Topic(broker, 2), 10_050
    with topic.producer() as producer:
        for number in range(count):
            producer.send(
                topic.name,
                json.dumps({"words": "the same"}).encode(),
                timestamp_ms=1000 * (int(time.time()) - HOUR - number),
            )
    assert (store.run(topic.url).rejected, len(store.rejects())) == (count, 10_000)
    for _ in range(2):
        store.run(topic.url, fields={"text": "words"}) if mending == "run" else store.retry_rejects(
            fields={"text": "words"}
        )
    status = store.status()
    assert (status.posts, status.rejected, status.last_post.timestamp() < time.time() - HOUR) == (count, 0, True)


def test_cursors_belong_to_the_cluster_and_not_to_its_address(broker, store):
    (topic := Topic(broker, 1)).send([post("once")])
    for servers in (
        broker.address,
        f"{broker.address},{broker.address}",
        broker.address.replace("127.0.0.1", "localhost"),
    ):
        drain(store, f"kafka://{servers}/{topic.name}")
    assert (store.status().duplicates, len(store.status().partitions)) == (0, 1)
