"""Runs each recipe as the page gives it, with servers of the test's own in place of its addresses."""

import csv
import json
import re
import shlex
import time
import uuid
from datetime import datetime
from pathlib import Path

import psycopg
import pytest

from streamer import Watch
from streamer.ingest.sources.bluesky import V1_PATH
from tests.support import DAY, START, ask, background, call, eventually, feed, post, step
from tests.support.live import jetstream
from tests.support.servers import webhook
from tests.support.topics import Topic

PAGE = Path(__file__).parents[2] / "docs/recipes.md"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(title, language):
    section = PAGE.read_text(encoding="utf-8").split(f"\n## {title}")[1].split("\n## ")[0]
    return re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)


def commands(title, addresses=None):
    """The arguments of each command, with `addresses` replaced."""
    lines = [shlex.split(line)[1:] for line in "".join(blocks(title, "sh")).splitlines()]
    assert {word for line in lines for word in line if "://" in word or "$" in word} == set(addresses or ())
    return [[(addresses or {}).get(word, word) for word in line] for line in lines]


def test_a_brand_on_bluesky_is_watched_and_only_its_alerts_are_sent():
    posts = feed(30, rate=60, mood=step(24, -0.65), start=int(time.time()) - 30 * 3600, topic="Larkspoke")
    with jetstream(V1_PATH) as server, webhook() as hook:
        *setup, run = commands("Watch a brand", {"bluesky://": server.url, "$SLACK_WEBHOOK_URL": hook.url})
        for command in setup:
            call(*command)
        with background(*run) as process:
            eventually(lambda: server.connections)
            for one in posts:
                server.add(one["text"], int(datetime.fromisoformat(one["created_at"]).timestamp()), one["author"])
            eventually(lambda: hook.received and ask("alerts", "--watch", "all"))
            process.terminate()  # it sends what is due before it ends
            process.wait(60)
    assert {one.json["data"]["watch"] for one in hook.received} == {"brand"}


def test_reviews_are_compared_and_exported_without_the_private_column():
    Path("reviews.csv").write_text(blocks("Reviews", "csv")[0])
    _, run, compare, _ = steps = commands("Reviews")
    for command in steps:
        call(*command)
    assert {row["name"]: row["mean"] > 0 for row in ask(*compare)} == {"Kettle": True, "Toaster": False}
    (mismatch,) = csv.DictReader(Path("mismatches.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (mismatch["created_at"][:10], mismatch["Stars"]) == ("2026-02-05", "4")
    with Path("reviews.csv").open("a") as file:
        file.write("06/02/2026,Kettle,5,Works well every morning,four@example.com\n")
    call(*run)
    assert len(stored := ask("posts")) == 4
    assert "example.com" not in json.dumps(stored)


def test_scored_posts_reach_the_other_topic(broker):
    posts, scored = Topic(broker), Topic(broker)
    posts.send([post("Love it", id="1"), post("Awful", id="2")])
    addresses = {"kafka://localhost:9092/posts": posts.url, "kafka://localhost:9092/scored": scored.url}
    (run,) = commands("Scored posts", addresses)
    call(*run, "--until-idle")
    assert {key: json.loads(value)["label"] for key, value in scored.read()} == {b"1": "positive", b"2": "negative"}


def test_the_grafana_queries_answer(store):
    store.add_watches(Watch("coffee", "coffee"))
    store.load(feed(96, mood=step(80)))
    grants, *queries = blocks("Grafana", "sql")
    between = rf"\1 BETWEEN {START + 3 * DAY} AND {START + 4 * DAY}"
    queries = [re.sub(r"\$__unixEpochFilter\((\w+)\)", between, query) for query in queries]
    if "://" in store.address:
        user = f"grafana_{uuid.uuid4().hex}"
        with psycopg.connect(store.address, autocommit=True) as db:
            db.execute(f"{grants.replace('grafana', user)} SET ROLE {user}")
            lines, marks = (db.execute(query).fetchall() for query in queries)
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                db.execute("SELECT count(*) FROM posts")
    else:
        lines, marks = map(store.db.rows, queries)
    assert [(start, mean) for start, watch, mean in lines if watch == "all"] == [
        (row.start.timestamp(), pytest.approx(row.mean, abs=1e-4)) for row in store.mood(by="hour")[72:]
    ]
    assert {watch for _, watch, _ in lines} == {"all", "coffee"}
    assert ("all: mood down", "open") in [row[1:] for row in marks]
