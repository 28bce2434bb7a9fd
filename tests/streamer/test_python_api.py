import json
import signal
import sys
import time

import pytest

import streamer
from streamer import Destination, Monitor, MoodwatchError, Scorer
from tests.support import HOUR, START, background, eventually, feed, following, iso, post, step, write
from tests.support.servers import webhook
from tests.support.topics import Topic


def test_a_topic_is_published_and_followed_and_its_alerts_are_delivered(broker, store, scorer, tmp_path):
    posts, topic = feed(50, mood=step(48, -0.7), start=int(time.time()) - 50 * HOUR), Topic(broker, 1)
    assert streamer.publish(write(tmp_path / "calm.jsonl", posts[:5000]), topic.url).posts == 5000
    with webhook() as hook, following(store, topic.url, scorer=scorer, notify=Destination(hook.url, name="ops")) as run:
        eventually(lambda: store.status().posts == 5000)
        topic.send(posts[5000:])
        eventually(
            lambda: (
                any(one.json["data"]["kind"] == "mood" for one in hook.received) and store.status().posts == len(posts)
            )
        )
        assert streamer.send_test_alert(Destination(hook.url, name="ops")) == {"ops": None}
    assert run.result().posts == len(posts)


def test_ctrl_c_stops_a_run_and_keeps_what_it_had_read(store, pipe):
    program = f"import streamer; streamer.Monitor({store.address!r}).run({str(pipe.path)!r})"
    with background(command=[sys.executable, "-c", program]) as process:
        pipe.write(json.dumps(post("first")))
        eventually(lambda: store.status().posts)
        process.send_signal(signal.SIGINT)
        process.wait(30)
        assert process.stderr.read().splitlines()[-1] == "KeyboardInterrupt"


def test_workers_score_with_the_given_lexicon_and_log_through_their_parent(broker, store, caplog):
    (topic := Topic(broker, 4)).send(post(f"so zorple {n}") for n in range(200))
    with caplog.at_level("INFO", "streamer"):
        assert store.run(topic.url, workers=2, scorer=Scorer(lexicon={"zorple": -3})).posts == 200
    assert {row.label for row in store.posts()} == {"negative"}
    assert caplog.text.count(f"reading {topic.name}") == 2


def test_training_and_care_of_a_store(store, tmp_path):
    rows = [
        {"words": f"the {n} was {word}", "label": label}
        for n in range(20)
        for word, label in (("zorpy", 1), ("blergy", 0))
    ]
    labelled, reading = write(tmp_path / "labelled.jsonl", rows), {"fields": {"text": "words"}}
    streamer.train(labelled, model := tmp_path / "ours.model", learner="adapt", **reading)
    assert [row.accuracy for row in streamer.evaluate(labelled, model, **reading)] == [1]
    store.load([post("so blergy", author="ana"), post("so zorpy", START + 99 * HOUR), {"words": "late"}])
    assert (store.retry_rejects(**reading), store.rescore(Scorer(model))) == (1, 3)
    assert next(store.posts("zorpy")).label == "positive"
    assert (store.forget("ana"), store.prune(iso(START + 200 * HOUR)), store.backup(tmp_path / "copy.db")) == (1, 1, 1)
    with Monitor(tmp_path / "copy.db") as copy:
        assert (copy.mood(), list(copy.posts())) == (store.mood(), list(store.posts()))


@pytest.mark.parametrize(
    "mistake",
    [
        lambda store: store.run(keep="soon"),
        lambda store: store.run(start="yesterday"),
        lambda store: store.run(notify="nowhere"),
        lambda store: store.posts(limit=-1),
        lambda store: store.rising(limit=-1),
        lambda store: store.forget("@"),
        lambda store: streamer.train("any.csv", "any.model", learner="magic"),
        lambda store: streamer.plot(store.watches(), "chart.png"),
    ],
)
def test_a_mistake_is_a_moodwatch_error(tmp_path, mistake):
    with Monitor(tmp_path / "m.db", create=True) as store, pytest.raises(MoodwatchError):
        mistake(store)


def test_a_misspelled_keyword_is_not_ignored(tmp_path):
    with Monitor(tmp_path / "m.db", create=True) as store, pytest.raises(TypeError, match="date_ordre"):
        store.run(date_ordre="dmy")
