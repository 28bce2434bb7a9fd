import json
import time

import pytest

from streamer import MoodwatchError, Scorer
from tests.support import HOUR, START, ask, call, eventually, feed, following, free_port, post, step, write
from tests.support.topics import Topic


def test_a_compacted_sink_holds_exactly_the_stored_posts(broker, store, scorer, tmp_path):
    topic, reddit = Topic(broker), {"id": "a", "created_utc": START, "body": "first draft"}
    store.load([post("stored before the sink", stars=1)])
    posts = [*feed(60), reddit, reddit | {"id": "b"}, post("secret", author="ana")]
    store.run(write(tmp_path / "a.jsonl", posts), sink=topic.url, scorer=scorer)
    assert len(topic.read()) == len(posts) + 1
    store.load([reddit | {"body": "edited", "edited": START + 9}, reddit | {"id": "b", "body": "[deleted]"}])
    store.forget("ana")
    store.rescore(Scorer(lexicon={"wonderful": -3}))
    store.run(sink=topic.url.replace("127.0.0.1", "localhost"), scorer=Scorer(lexicon={"wonderful": -3}))
    records = topic.read()
    latest = {key.decode(): value and json.loads(value) for key, value in records}
    any_model = {"scored_by": None}  # a post that a new model scores alike is not sent again
    assert {name: row | any_model for name, row in latest.items() if row} == {
        row["id"]: row | any_model for row in ask("posts", "--db", store.address)
    }
    assert sorted(name for name, row in latest.items() if not row) == [f"{START}-secret", "reddit:t1_b"]
    assert len(records) < 1.5 * len(posts), "the other address sent everything again"


def test_a_sink_that_is_away_fails_the_run_holds_up_pruning_and_loses_nothing(
    broker, store, scorer, tmp_path, monkeypatch
):
    monkeypatch.setattr("streamer.transport.kafka.TIMEOUT_MS", 300)
    path, away = write(tmp_path / "a.jsonl", posts := feed(96, 10)), f"kafka://127.0.0.1:{free_port()}/scored"
    with pytest.raises(MoodwatchError, match="the scored sink job failed: no answer"):
        store.run(path, sink=away, keep="1d", scorer=scorer)
    assert store.status().posts == len(posts)
    monkeypatch.undo()
    store.run(sink=(topic := Topic(broker)).url, keep="1d", scorer=scorer)
    assert len(topic.read()) == len(posts)


def test_a_live_run_feeds_its_sink(broker, store, scorer, pipe):
    with following(store, pipe.path, sink=(topic := Topic(broker)).url, scorer=scorer):
        pipe.write(json.dumps(post("love it")))
        assert json.loads(eventually(topic.read)[0][1])["label"] == "positive"


def test_alerts_go_to_a_topic_without_fields(broker, tmp_path):
    posts = [
        one | {"email": "ana@example.com"} for one in feed(50, mood=step(48, -0.7), start=int(time.time()) - 50 * HOUR)
    ]
    call("run", write(tmp_path / "a.jsonl", posts), "--notify", (topic := Topic(broker)).url, "--db", tmp_path / "m.db")
    ((key, value),) = topic.read()
    body = json.loads(value)
    assert (key.decode(), body["type"], len(body["data"]["examples"])) == (body["data"]["id"], "alert.opened", 4)
    assert b"example.com" not in value
