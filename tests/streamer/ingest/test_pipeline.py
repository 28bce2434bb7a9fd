import json
import random
import signal
import subprocess

import pytest

from streamer import Watch
from streamer.ingest.sources import files
from streamer.store import segments
from streamer.transport import text as text_transport
from tests.support import SMALL_BATCHES, START, background, eventually, feed, iso, post, step, summary, write

POSTS = feed(96, mood=step(80))


def test_the_result_does_not_depend_on_order_batches_or_replays(new_store, monkeypatch):
    clean, messy = new_store(), new_store()
    for monitor in (clean, messy):
        monitor.add_watches(Watch("most", "stop NOT coffee"))
    clean.load(POSTS)
    monkeypatch.setattr(text_transport, "READ_BYTES", 30_000)
    monkeypatch.setattr(files, "BATCH_POSTS", 300)
    shuffled = random.Random(1).sample(POSTS, len(POSTS))
    for part in (POSTS[-2000:], shuffled[:5000], shuffled[4000:]):
        messy.load(part)
    assert summary(messy) == summary(clean)
    assert [alert.watch for alert in clean.alerts() if alert.kind == "mood"] == ["all", "most"]
    assert len(segments.headers(messy.db)) < 15
    assert messy.status().late > 0


def test_killed_runs_leave_what_a_clean_one_does(new_store, scorer, tmp_path):
    clean, killed, path = new_store(), new_store(), write(tmp_path / "big.jsonl", feed(96, 900, step(80)))
    clean.run(path, scorer=scorer)
    for _ in range(3):
        before = killed.status().posts
        with background("run", path, "--db", killed.address, command=SMALL_BATCHES) as process:
            eventually(lambda before=before: killed.status().posts > before)
        assert process.returncode == -signal.SIGKILL
        assert killed.status().posts < clean.status().posts, "the kill came after the last batch"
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
    indexed = {word for segment in segments.overlapping(store.db) for word in segment.whole_index().spellings()}
    assert indexed == {"an", "awful", "tapir"}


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


def test_ctrl_c_and_the_same_command_again_loses_nothing(store, tmp_path):
    tweets = [
        {"id": str(n), "text": f"post {n}", "created_at": iso(START + n), "edit_history_tweet_ids": [str(n)]}
        for n in range(40_000)
    ]
    path = write(
        tmp_path / "pages.jsonl", ({"data": tweets[n : n + 10], "includes": {}} for n in range(0, len(tweets), 10))
    )
    with background("run", path, "--db", store.address, command=SMALL_BATCHES) as process:
        eventually(lambda: store.status().posts)
        process.send_signal(signal.SIGINT)
        process.wait(60)
    assert store.status().posts < len(tweets)
    store.run(path)
    assert (store.status().posts, store.status().deleted) == (len(tweets), 0)
