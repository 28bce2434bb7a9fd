"""Through a real broker: a backlog, a trickle and a steady flow."""

import json
import time
from functools import partial
from itertools import islice

import numpy as np
from kafka import KafkaConsumer

from benchmarks import feeds
from benchmarks.speed.peers import usual_pipeline
from benchmarks.timing import command, heading, processor_seconds, report, seconds, shown
from streamer import Monitor
from tests.support import DAY, background, eventually, feed, iso
from tests.support.broker import Broker
from tests.support.postgres import Server
from tests.support.servers import webhook
from tests.support.topics import Topic

CONFLUENT = ["--kafka", "client=confluent"]


def backlog(data, folder, count):
    heading(f"{count:,} tweets through Kafka", "Posts a second", "Times the usual client or pipeline")
    source = feeds.write(folder / "topic.jsonl", feeds.posts(feeds.texts(data, count), count))

    def compare(name, ours, usual):
        report(name, f"{round(count / ours, -3):,.0f}", f"{usual / ours:.1f}")

    with Broker(folder) as broker, Server(durable=True) as postgres:
        topic, lines = Topic(broker, 4), source.read_bytes().splitlines()
        plain_client = seconds(partial(Topic(broker, 4).send, lines))
        compare("`publish`", command("publish", source, topic.url), plain_client)
        compare(
            "`publish`, with confluent-kafka",
            command("publish", source, Topic(broker, 4).url, *CONFLUENT),
            plain_client,
        )
        settings = {"bootstrap_servers": broker.address, "auto_offset_reset": "earliest", "max_poll_records": 5000}
        with KafkaConsumer(topic.name, **settings) as consumer:
            records = (record.value for record in islice(consumer, count))
            usual = seconds(partial(usual_pipeline, records, folder / "usual.db"))
        for name, db, options in (
            ("`run` into SQLite", folder / "one.db", []),
            ("The same, with two workers", folder / "two.db", ["--workers", 2]),
            ("The same, with one worker and confluent-kafka", folder / "confluent.db", CONFLUENT),
            ("That, with `--sink`", folder / "sink.db", [*CONFLUENT, "--sink", Topic(broker, 4).url]),
            ("`run` into PostgreSQL, with two workers", postgres.new_database(), ["--workers", 2]),
        ):
            compare(name, command("run", topic.url, "--until-idle", "--db", db, *options), usual)


def live(data, folder, count):
    heading("A live topic", "1 watch", "200 watches")
    with Broker(folder) as broker:
        columns = [_live(data, folder / f"live{number}.db", Topic(broker), number) for number in (0, 199)]
    for name in columns[0]:
        report(name, *(column[name] for column in columns))


def _live(data, db, topic, extra_watches):
    """After two weeks of history, so that every detector has a baseline to go over."""
    now, texts = int(time.time()), list(feeds.texts(data, 200_000))
    history = feeds.write(db.with_suffix(".jsonl"), feeds.posts(texts, len(texts), start=now - 14 * DAY - 7200))
    command("run", history, "--db", db, *feeds.watches(texts[:300], extra_watches))
    results = {}
    with (
        Monitor(db) as monitor,
        webhook() as hook,
        background("run", topic.url, "--db", db, "--notify", hook.url) as run,
    ):
        posts = feed(2, 3000, lambda hour: 0.55 - 1.2 * (hour >= 1.9), start=int(time.time()) - 7200)
        topic.send(posts[:5000])
        eventually(lambda: monitor.status().posts == len(texts) + 5000)
        time.sleep(6)
        topic.send(posts[5000:])
        sent = time.time()
        falls = eventually(
            lambda: [one for one in hook.received if one.at > sent and one.json["data"]["direction"] == "down"]
        )
        results["From an alert's evidence to a webhook"] = shown(falls[0].at - sent)
        for rate in (10, 10_000):
            delay = np.percentile(_delays(monitor, topic, iter(texts), rate), 99)
            results[f"From produced to queryable at {rate:,} a second, 99th percentile"] = shown(delay)
        time.sleep(15)
        before = processor_seconds(run)
        time.sleep(60)  # detectors run once a minute
        results["Idle, as a share of a core"] = f"{(processor_seconds(run) - before) / 60:.1%}"
    return results


def _delays(monitor, topic, texts, rate, duration=10):
    """Of the last post in each of many small sendings."""
    sendings, delays, waiting, started = min(rate, 100) * duration, [], [], time.time()
    with topic.producer() as producer:
        for sending in range(1, sendings + 1):
            for number in range(rate * duration // sendings):
                post = {"id": f"{rate}-{sending}-{number}", "created_at": iso(time.time()), "text": next(texts)}
                producer.send(topic.name, json.dumps(post).encode())
            waiting.append((post["id"], time.time()))
            while True:
                while waiting and monitor.db.value("SELECT 1 FROM posts WHERE id = ?", waiting[0][0]):
                    delays.append(time.time() - waiting.pop(0)[1])
                if time.time() > started + sending * duration / sendings and not (waiting and sending == sendings):
                    break
                time.sleep(0.002)
    assert time.time() - started < 1.2 * duration, "the producer could not keep up the rate"
    return delays
