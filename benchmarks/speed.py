"""Times each feature through each interface, beside its usual peer, on inputs that nothing was tuned to."""

import argparse
import csv
import json
import os
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

import httpx
import numpy as np
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from analyzers.sentiment.targets import find_targets
from benchmarks import feeds
from streamer import Monitor, Scorer
from tests import site
from tests.broker import Broker
from tests.postgres import Server
from tests.servers import webhook
from tests.support import COMMAND, background, eventually, feed, iso, step
from tests.topics import Topic


def seconds(work, tries=1):
    """The best of some tries."""
    times = []
    for _ in range(tries):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def command(*args, tries=1, **options):
    return seconds(
        lambda: subprocess.run([*COMMAND, *map(str, args)], check=True, capture_output=True, **options), tries
    )


def report(measure, result):
    print(f"| {measure} | {result} |", flush=True)


def usual_pipeline(records, path):
    """What people build today: JSON, VADER and SQLite, with no alerts, trends or search."""
    import sqlite_utils

    vader, records = SentimentIntensityAnalyzer(), iter(records)
    with closing(sqlite3.connect(path)) as connection:
        (db := sqlite_utils.Database(connection)).enable_wal()
        while posts := [json.loads(record) for _, record in zip(range(5000), records, strict=False)]:
            with db.atomic():
                db["posts"].insert_all(
                    [post | {"score": vader.polarity_scores(post["text"])["compound"]} for post in posts],
                    pk="id",
                    ignore=True,
                )


def analysis(data, folder, count):
    scorer, vader, tweets = Scorer(), SentimentIntensityAnalyzer(), list(feeds.texts(data, 20_000))
    kinds = {
        "tweets": tweets,
        "long posts": [" ".join(tweets[first : first + 20]) for first in range(0, len(tweets), 20)],
        "emoji-heavy": [f"😍 {text} 😡👍🏽🎉🇫🇷" for text in tweets],
        "Spanish": list(feeds.texts(data, 20_000, names=("spanish",))),
    }
    for kind, texts in kinds.items():
        ours, theirs = (
            seconds(lambda texts=texts: scorer.analyzer.analyze(texts), 7),
            seconds(lambda texts=texts: [*map(vader.polarity_scores, texts)], 2),
        )
        report(
            f"Analysis alone, one core, {kind}",
            f"{1e6 * ours / len(texts):.1f} µs a post, {theirs / ours:.1f} times VADER",
        )
    ours, theirs = (
        seconds(lambda score=score: [*map(score, tweets[:2000])], 2) / 2000
        for score in (scorer.score, vader.polarity_scores)
    )
    report("One text through the Python API", f"{1e6 * ours:.0f} µs; VADER {1e6 * theirs:.0f}")
    targets = seconds(
        lambda: find_targets(scorer.analyzer.reader.read(tweets[:3000]), tweets[:3000], scorer.analyzer.models["en"]), 2
    )
    report("Opinion targets, one core", f"{3000 / targets:,.0f} posts a second")
    report(
        "`score TEXT` and `--help`, whole commands",
        f"{command('score', 'good', tries=3):.2f} s and {command('--help', tries=3):.2f} s",
    )


def startup(data, folder, count):
    source = feeds.write(folder / "first.jsonl", feed(50, mood=step(48)))
    took = command("run", source, "--db", folder / "first.db", env=os.environ | {"NUMBA_CACHE_DIR": str(folder)})
    report("First run, compiling included", f"{took:.0f} s")


def training(data, folder, count):
    rows = Scorer().score_many(list(feeds.texts(data, 100_000)))
    source = feeds.write(
        folder / "labelled.jsonl", ({"text": row.text, "label": row.label} for row in rows if row.score is not None)
    )
    report("`train` on 100,000 posts", f"{command('train', source, '-o', folder / 'trained.model'):.0f} s")


def shaped(kind, post):
    """A post as a platform would write it."""
    at, text, author = datetime.fromisoformat(post["created_at"]), post["text"], post["author"]
    if kind == "Bluesky":
        commit = {
            "rev": "r",
            "operation": "create",
            "collection": "app.bsky.feed.post",
            "rkey": post["id"],
            "record": {"text": text, "createdAt": post["created_at"], "langs": ["en"]},
        }
        return {"did": f"did:plc:{author}", "time_us": int(at.timestamp() * 1e6), "kind": "commit", "commit": commit}
    if kind == "Mastodon":
        return {
            "id": post["id"],
            "uri": f"https://example.social/{post['id']}",
            "created_at": post["created_at"],
            "content": f"<p>{text}</p>",
            "account": {"acct": author},
        }
    if kind == "X v1.1":
        return {
            "id_str": post["id"],
            "created_at": f"{at:%a %b %d %H:%M:%S %z %Y}",
            "text": text,
            "user": {"screen_name": author},
        }
    if kind == "X v2":
        return {
            "data": post | {"author": None, "author_id": "7"},
            "includes": {"users": [{"id": "7", "username": author}]},
        }
    if kind == "Reddit":
        return {"id": post["id"], "created_utc": int(at.timestamp()), "author": author, "body": text}
    return {"schema": {"type": "struct"}, "payload": post}


def files(data, folder, count):
    posts = list(feeds.posts(feeds.texts(data, count), count))

    def run(source, *options):
        os.sync()  # the source has only just been written
        return command("run", source, "--db", folder / f"{time.time_ns()}.db", *options)

    plain = run(source := feeds.write(folder / "plain.jsonl", posts))
    with source.open("rb") as lines:
        usual = seconds(lambda: usual_pipeline(lines, folder / "usual.db"))
    report(
        f"`run` on {count:,} posts of JSON Lines",
        f"{count / plain:,.0f} posts a second, {usual / plain:.1f} times the usual pipeline",
    )
    words = sorted(
        {word for post in posts[:300] for word in post["text"].lower().split() if word.isalpha() and len(word) > 4}
    )[:400]
    watches = [
        part
        for number in range(200)
        for part in ("--watch", f"w{number}={words[2 * number]} OR {words[2 * number + 1]}")
    ]
    report("With 200 watches", f"{plain / run(source, *watches):.0%} of that")
    source = feeds.write(folder / "random.jsonl", feeds.posts(feeds.texts(data, count), count, random_ids=True))
    report("With random ids", f"{plain / run(source):.0%} of that")


def formats(data, folder, count):
    posts = list(feeds.posts(feeds.texts(data, count // 4), count // 4))
    sources = {
        kind: feeds.write(folder / kind, (shaped(kind, post) for post in posts))
        for kind in ("Bluesky", "Mastodon", "X v1.1", "X v2", "Reddit", "Connect")
    }
    sources |= {kind: folder / kind for kind in ("CSV", "JSON array")}
    with sources["CSV"].open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([list(posts[0]), *(post.values() for post in posts)])
    sources["JSON array"].write_text(json.dumps(posts))
    source = feeds.write(folder / "plain", posts)
    os.sync()
    plain = min(command("run", source, "--db", folder / f"plain{number}.db") for number in range(2))
    shares = [
        f"{kind} {plain / command('run', source, '--db', f'{source}.db'):.0%}" for kind, source in sources.items()
    ]
    report(f"Formats beside plain JSON Lines, {len(posts):,} posts", ", ".join(shares))


def cpu_seconds(process):
    return sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def kafka(data, folder, count):
    from kafka import KafkaConsumer

    count //= 2
    source = feeds.write(folder / "topic.jsonl", feeds.posts(feeds.texts(data, count), count))
    with Broker(folder) as broker, Server(durable=True) as postgres:
        report(
            "`publish`", f"{count / command('publish', source, (topic := Topic(broker, 4)).url):,.0f} posts a second"
        )
        with KafkaConsumer(
            topic.name, bootstrap_servers=broker.address, auto_offset_reset="earliest", max_poll_records=5000
        ) as consumer:
            usual = seconds(
                lambda: usual_pipeline(
                    (record.value for _, record in zip(range(count), consumer, strict=False)), folder / "usual-kafka.db"
                )
            )
        for name, db, workers in (
            ("SQLite", folder / "kafka.db", 1),
            ("PostgreSQL, two workers", postgres.new_database(), 2),
        ):
            ours = command("run", topic.url, "--until-idle", "--db", db, "--workers", workers)
            report(
                f"`run` on {count:,} posts through Kafka, {name}",
                f"{count / ours:,.0f} posts a second, {usual / ours:.1f} times the usual pipeline",
            )
        live(data, folder, Topic(broker))


def live(data, folder, topic):
    with (
        Monitor(folder / "live.db", create=True) as monitor,
        webhook() as hook,
        background("run", topic.url, "--db", monitor.db.name, "--notify", hook.url) as run,
    ):
        posts = feed(2, 3000, step(1.9, -0.7), start=int(time.time()) - 7200)
        topic.send(posts[:5000])
        eventually(lambda: monitor.status().posts == 5000)
        time.sleep(2)
        topic.send(posts[5000:])
        sent = time.time()
        report("From the evidence on the topic to a webhook", f"{eventually(lambda: hook.received)[0].at - sent:.1f} s")

        texts, delays, waiting, started = feeds.texts(data, 100_000), [], [], time.time()
        with topic.producer() as producer:
            for tick in range(1000):
                records = [
                    {"id": f"{tick}-{number}", "created_at": iso(time.time()), "text": next(texts)}
                    for number in range(100)
                ]
                waiting.append((records[-1]["id"], time.time()))
                for record in records:
                    producer.send(topic.name, json.dumps(record).encode())
                while waiting and monitor.db.value("SELECT 1 FROM posts WHERE id = ?", waiting[0][0]):
                    delays.append(time.time() - waiting.pop(0)[1])
                time.sleep(max(started + tick / 100 - time.time(), 0))
        report(
            f"From produced to queryable at {100_000 / (time.time() - started):,.0f} a second",
            f"{np.percentile(delays, 99):.2f} s at the 99th percentile",
        )
        time.sleep(12)
        before = cpu_seconds(run)
        time.sleep(10)
        report("Idle", f"{(cpu_seconds(run) - before) / 10:.1%} of a core")
        with site.serving(monitor.db.name) as url, httpx.Client(timeout=60) as client:
            one, many = (
                seconds(
                    lambda n=n: client.post(
                        f"{url}/api/score", json={"texts": [post["text"] for post in posts[:n]]}
                    ).raise_for_status(),
                    20,
                )
                for n in (1, 1000)
            )
        report("`/api/score`, one text and 1,000", f"{1000 * one:.1f} ms and {1000 * many:.0f} ms")


def main():
    parts = {part.__name__: part for part in (analysis, startup, training, files, formats, kafka)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--posts", type=int, default=1_000_000)
    args = parser.parse_args()
    command("demo")  # so that no timing includes compiling
    for name in args.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](args.data, Path(folder), args.posts)


if __name__ == "__main__":
    main()
