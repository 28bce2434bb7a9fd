import random
import sqlite3
import time
from contextlib import closing

import pytest

from streamer import Monitor, MoodwatchError, Scorer, Watch
from streamer.ingest.sources import files
from streamer.store import sqlite, terms
from streamer.transport import text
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
    store.load([post("backfill", START + 5 * DAY), post("old"), post("history", START - 400 * DAY)])
    assert [row.count for row in store.trend("history", by="month") if row.count] == [1]
    assert ([row.text for row in store.posts()], store.status().too_old) == (["new", "backfill", "history"], 1)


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


@pytest.mark.parametrize("days_ahead", [[4], [30, 600], [600] * 40])
def test_stray_times_do_not_move_retention(store, scorer, tmp_path, days_ahead):
    strays = [post(f"stray {n}", START + (4 + days) * DAY + n) for n, days in enumerate(days_ahead)]
    store.run(write(tmp_path / "archive.jsonl", POSTS + strays), keep="3d", scorer=scorer)
    assert store.status().pruned == sum(one["created_at"] < "2025-03-02" for one in POSTS)


def test_retention_waits_for_every_file_and_every_job(new_store, scorer, tmp_path, monkeypatch):
    monkeypatch.setattr("streamer.jobs.upkeep.UpkeepJob.interval", 0.01)
    monkeypatch.setattr("streamer.jobs.pacing.SHORTEST_REST_SECONDS", 0)
    paths = [write(tmp_path / f"{n}.jsonl", POSTS[n::6]) for n in range(6)]
    whole, short = new_store(), new_store()
    for store, keep in ((whole, None), (short, "1d")):
        store.add_watches(Watch("coffee", "coffee"))
        store.run(*paths, keep=keep, scorer=scorer)
    answers = [
        (one.mood(), one.trend("coffee", by="day"), one.watched("coffee"), [a.id for a in one.alerts()])
        for one in (whole, short)
    ]
    assert answers[0] == answers[1]
    assert (short.status().too_old, short.status().pruned > 5000) == (0, True)


def test_forget_holds_against_a_file_with_no_times_but_not_against_new_posts(store, scorer, tmp_path):
    (path := tmp_path / "a.csv").write_text("author,text\nana,My secret\nbob,Nice day\n")
    store.run(path, scorer=scorer)
    store.forget("ana")
    time.sleep(1.1)
    (tmp_path / "b.csv").write_text("author,text\nana,My secret\nana,Back again\n")
    store.run(tmp_path / "b.csv", scorer=scorer)
    assert sorted(row.text for row in store.posts()) == ["Back again", "Nice day"]


def test_forget_reaches_reposts_and_the_bytes_of_the_store(tmp_path, scorer):
    hers = {"id_str": "1", "created_at": iso(START), "text": "my zebra quagga", "user": {"screen_name": "Ana"}}
    unseen = hers | {"id_str": "5", "text": "an older zebra"}
    records = [
        hers,
        *(
            {
                "id_str": f"2{n}",
                "created_at": iso(START),
                "text": "RT…",
                "user": {"screen_name": "bo"},
                "retweeted_status": one,
            }
            for n, one in enumerate((hers, unseen))
        ),
        post("RT @ana: a zebra again", author="cy"),
        post("wow RT @ana: that zebra", author="dee"),
        post("a copied zebra", repost_of="own0", author="ed"),
        *(
            post(f"zebra quagga {n}", START + 90 * HOUR + n, id=f"own{n}", author="ana", ward="okapi")
            for n in range(60)
        ),
    ]
    mixed = random.Random(1).sample([*records, *POSTS], len(records) + len(POSTS))
    with Monitor(tmp_path / "m.db", create=True) as store:
        store.run(write(tmp_path / "feed.jsonl", [*mixed, {"by": "ana", "words": "zebra"}]), scorer=scorer)
        assert "zebra quagga" in [row.term for row in store.phrases()]
        assert store.forget("ana") == len(records)
        store.run(write(tmp_path / "again.jsonl", [*records, post("new")]), scorer=scorer)
        assert store.status().posts == len(POSTS) + 1
        assert not any("zebra" in day.names for _, day in terms.days(store.db, 0, 2**32))
        stored = b"".join(file.read_bytes() for file in tmp_path.glob("m.db*") if file.is_file())
    assert [word in stored for word in (b"zebra", b"quagga", b"okapi", b"coffee")] == [False, False, False, True]


def test_alerts_go_on_after_a_killed_rescore_and_its_seam_is_none(store, monkeypatch):
    monkeypatch.setattr(text, "READ_BYTES", 30_000)
    monkeypatch.setattr(files, "BATCH_POSTS", 6000)
    store.load(feed(96))

    def die(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.rescore(Scorer(lexicon={"stop": -4, "wonderful": -3, "great": -3}), on_progress=die)
    store.load(feed(10, mood=step(5, -0.7), start=START + 96 * HOUR))
    assert [(alert.direction, alert.started_at.timestamp() > START + 100 * HOUR) for alert in store.alerts()] == [
        ("down", True)
    ]
    assert "rescore is unfinished" in store.status().problems[0]
