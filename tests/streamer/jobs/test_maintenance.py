import sqlite3
import time
from contextlib import closing

import pytest

from streamer import Monitor, MoodwatchError, Scorer
from streamer.store import sqlite
from tests.support import DAY, HOUR, START, feed, iso, post, step, summary, write

POSTS = feed(96, mood=step(80))


def test_forgetting_an_author_reaches_alert_examples_and_replays(store):
    store.load(POSTS)
    example = store.alerts()[0].examples[0]
    assert store.forget(example.author.upper()) == 1
    store.load(POSTS)
    assert example not in store.alerts()[0].examples
    assert (list(store.posts(f"author:{example.author}")), store.status().posts) == ([], len(POSTS) - 1)


def test_rollups_outlive_pruned_posts(store):
    store.load(POSTS)
    before = store.mood(by="hour"), store.trend("coffee", by="day"), [alert.id for alert in store.alerts()]
    assert store.prune(iso(START + 2 * DAY + HOUR)) == sum(one["created_at"] < "2025-03-03" for one in POSTS)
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
    assert mixed.rescore(sour) == len(posts)
    fresh.run(write(tmp_path / "all.jsonl", posts), scorer=sour)
    assert summary(mixed) == summary(fresh)
    assert (mixed.alerts(), mixed.status().model) == ([], sour.description)


def test_pruning_closes_no_more_days_than_it_emptied(store):
    store.load([post("old"), post("new", time.time())])
    with pytest.raises(MoodwatchError, match="future"):
        store.prune(iso(int(time.time()) + DAY))
    assert store.prune(iso(START + 300 * DAY)) == 1
    store.load([post("backfill", START + 5 * DAY), post("old")])
    assert ([row.text for row in store.posts()], store.status().too_old) == (["new", "backfill"], 1)


def test_forgetting_finds_either_spelling_and_spares_other_people(store):
    store.load([post("cafe\u0301", author="Ana\u0301"), {"by": "aná"}, {"by": "bananá"}])
    assert len(list(store.posts("café"))) == store.forget("aná") == 1
    assert ["bananá" in reject.record for reject in store.rejects()] == [True]


def test_forgetting_fails_while_a_reader_keeps_the_text_in_the_log(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "BUSY_SECONDS", 0.2)
    with Monitor(path := tmp_path / "m.db", create=True) as monitor:
        monitor.run(write(tmp_path / "feed.jsonl", [post("a zebra crossed", id="1", author="ana")]))
        with closing(sqlite3.connect(path)) as reader, pytest.raises(MoodwatchError, match="run forget again"):
            reader.execute("BEGIN").execute("SELECT * FROM posts").fetchall()
            monitor.forget("ana")
        monitor.forget("ana")
        assert not any(b"zebra" in file.read_bytes() for file in tmp_path.glob("m.db*") if file.is_file())
