import json
import random
import signal
import subprocess
import time

import pytest

from streamer import MoodwatchError, Scorer, Watch
from streamer.ingest.sources import files
from streamer.jobs import maintenance
from streamer.store import segments
from streamer.transport import text as text_transport
from tests.support import DAY, HOUR, START, background, eventually, feed, post, step, summary, write

POSTS = feed(96, mood=step(80))


def test_the_result_does_not_depend_on_order_batches_or_replays(new_store, monkeypatch):
    clean, messy = new_store(), new_store()
    for monitor in (clean, messy):
        monitor.add_watches(Watch("coffee", "coffee"))
    clean.load(POSTS)
    monkeypatch.setattr(text_transport, "READ_BYTES", 30_000)
    monkeypatch.setattr(files, "BATCH_POSTS", 300)
    shuffled = random.Random(1).sample(POSTS, len(POSTS))
    for part in (POSTS[-2000:], shuffled[:5000], shuffled[4000:]):
        messy.load(part)
    assert summary(messy) == summary(clean)
    assert [alert.watch for alert in clean.alerts() if alert.kind == "mood"] == ["all", "coffee"]
    assert len(segments.headers(messy.db)) < 15
    assert messy.status().late > 0


def test_killed_runs_leave_what_a_clean_one_does(new_store, scorer, tmp_path):
    clean, killed, path = new_store(), new_store(), write(tmp_path / "big.jsonl", feed(96, 900, step(80)))
    clean.run(path, scorer=scorer)
    for _ in range(3):
        before = killed.status().posts
        with background("run", path, "--db", killed.address) as process:
            eventually(lambda before=before: killed.status().posts > before or process.poll() is not None)
    killed.run(path, scorer=scorer)
    assert summary(killed) == summary(clean)
    assert killed.status().duplicates == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_results_can_be_read_during_a_run_and_a_signal_ends_it_cleanly(store, number):
    with background("run", "-", "--db", store.address, stdin=subprocess.PIPE) as process:
        process.stdin.write(json.dumps(post("still running")) + "\n")
        process.stdin.flush()
        eventually(lambda: list(store.posts("running")))
        process.send_signal(number)
        assert process.wait(30) == 0
        assert "stored 1 new" in process.stderr.read()


def test_explain_shows_what_the_stream_stores(store, scorer):
    texts = [
        "Love it, but not the #battery",
        "Das ist heute wirklich nicht so schön",
        "😡",
        *(one["text"] for one in POSTS[:50]),
    ]
    store.load([post(text, START - n) for n, text in enumerate(texts)])
    assert [(row.label, row.score, row.language) for row in store.posts()] == [
        (row.label, row.score, row.language) for row in scorer.explain_many(texts)
    ]


def bluesky(operation, key, text="", at=START, did="did:plc:ana"):
    commit = {
        "operation": operation,
        "collection": "app.bsky.feed.post",
        "rkey": key,
        "record": {"text": text, "createdAt": START},
    }
    return {"did": did, "time_us": at * 10**6, "kind": "commit", "commit": commit}


@pytest.mark.parametrize("seed", range(4))
def test_edits_and_deletions_hold_in_any_order(store, seed):
    events = [
        *(
            bluesky("create", "a", "a lovely zebra"),
            bluesky("update", "a", "a bad okapi", START + 9),
            bluesky("update", "a", "an awful tapir", START + 99),
        ),
        *(
            bluesky("create", "b", "a secret zebra"),
            bluesky("delete", "b"),
            bluesky("create", "c", "another zebra", did="did:plc:bo"),
        ),
        {
            "did": "did:plc:bo",
            "time_us": (START + 5) * 10**6,
            "kind": "account",
            "account": {"active": False, "status": "deleted"},
        },
    ]
    random.Random(seed).shuffle(events)
    for part in (events[:2], events[2:3], events[3:], events):
        store.load(part)
    assert [row.text for row in store.posts()] == ["an awful tapir"]
    assert [(row.posts, row.negative) for row in store.mood(by="day")] == [(1, 1)]
    assert [row.count for row in store.trend("zebra", "okapi", "tapir", by="day")] == [0, 0, 1]
    assert not any("secret" in segment.whole_index().spellings() for segment in segments.overlapping(store.db))


def test_a_mastodon_deletion_finds_its_status(store):
    status = {
        "id": "7",
        "uri": "https://example.social/7",
        "created_at": "2026-03-14T10:00:00Z",
        "content": "<p>hi</p>",
        "account": {"acct": "ana"},
    }
    store.load([{"stream": ["public"], "event": "update", "payload": json.dumps(status)}])
    store.load([{"stream": ["public"], "event": "delete", "payload": "7"}])
    assert (store.status().posts, store.status().deleted) == (0, 1)


def test_forgetting_an_author_reaches_alert_examples_and_replays(store):
    store.load(POSTS)
    example = store.alerts()[0].examples[0]
    assert maintenance.forget(store.db, example.author.upper()) == 1
    store.load(POSTS)
    assert example not in store.alerts()[0].examples
    assert (list(store.posts(f"author:{example.author}")), store.status().posts) == ([], len(POSTS) - 1)


def test_rollups_outlive_pruned_posts(store):
    store.load(POSTS)
    before = store.mood(by="hour"), store.trend("coffee", by="day"), [alert.id for alert in store.alerts()]
    assert maintenance.prune(store.db, START + 2 * DAY + HOUR) == sum(one["created_at"] < "2025-03-03" for one in POSTS)
    store.load(POSTS)
    assert (store.mood(by="hour"), store.trend("coffee", by="day"), [alert.id for alert in store.alerts()]) == before
    assert list(store.posts(until="2025-03-03")) == []
    assert [row.exact for row in store.trend("by the pool", by="day")] == [False, False, True, True]
    assert not store.trend("coffee", by="day", tz="Asia/Tokyo")[1].exact


def test_a_new_model_and_rescoring_raise_no_false_alert(new_store, tmp_path):
    posts = feed(96, start=int(time.time()) - 96 * HOUR)
    sour = Scorer(lexicon={"stop": -4, "wonderful": -3, "great": -3})
    mixed, fresh = new_store(), new_store()
    mixed.load(posts[:8000])
    mixed.run(write(tmp_path / "later.jsonl", posts[8000:]), scorer=sour)
    assert mixed.alerts() == []
    assert list(maintenance.rescore(mixed.db, sour))[-1] == len(posts)
    fresh.run(write(tmp_path / "all.jsonl", posts), scorer=sour)
    assert summary(mixed) == summary(fresh)
    assert (mixed.alerts(), mixed.status().model) == ([], sour.description)


def test_pruning_closes_no_more_days_than_it_emptied(store):
    store.load([post("old"), post("new", time.time())])
    with pytest.raises(MoodwatchError, match="future"):
        maintenance.prune(store.db, int(time.time()) + DAY)
    assert maintenance.prune(store.db, START + 300 * DAY) == 1
    store.load([post("backfill", START + 5 * DAY), post("old")])
    assert ([row.text for row in store.posts()], store.status().too_old) == (["new", "backfill"], 1)


def test_forgetting_finds_either_spelling_and_spares_other_people(store):
    store.load([post("cafe\u0301", author="Ana\u0301"), {"by": "aná"}, {"by": "bananá"}])
    assert len(list(store.posts("café"))) == maintenance.forget(store.db, "aná") == 1
    assert ["bananá" in reject.record for reject in store.rejects()] == [True]


def test_files_that_each_number_their_posts_from_one_lose_nothing(store):
    march = [post(text, START + number, id=str(number)) for number, text in enumerate(["early", "spring"])]
    april = [post(text, START + DAY + number, id=str(number)) for number, text in enumerate(["rain", "again"])]
    reworded = march[0] | {"text": "early, in other words"}
    for records in (march, april, [*april, *march, reworded]):
        store.load(records)
    assert [row.text for row in store.posts()] == ["again", "rain", "spring", "early"]
    assert (store.status().posts, store.status().duplicates) == (4, 5)
    assert [row.text for row in store.posts("rain")] == ["rain"]
