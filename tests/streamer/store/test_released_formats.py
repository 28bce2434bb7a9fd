import gzip
import json
import os
import signal

import pytest

from streamer import Monitor, Scorer
from streamer.store import terms, watches
from tests.support import CASES, HOUR, START, ask, dying_in, feed, format_1, post, spawn, step, write
from tests.support.topics import Topic


@pytest.mark.parametrize("saved", sorted(CASES.glob("formats/store-?.db.gz")), ids=os.path.basename)
def test_a_store_of_each_released_format_opens_whole(saved, tmp_path, scorer):
    (tmp_path / "old.db").write_bytes(gzip.decompress(saved.read_bytes()))
    posts = feed(30, 20, step(24, -0.7))
    with Monitor(tmp_path / "old.db") as old:
        by_the_pool = [one["text"] for one in posts if "by the pool" in one["text"]]
        assert [row.text for row in old.posts('"by the pool"')][::-1] == by_the_pool != []
        counted = {name for _, day in terms.days(old.db, 0, 2**32) for name in day.names}
        assert "pool" in counted
        assert [row.id for row in old.posts(f"author:{posts[0]['author']}")] == [posts[0]["id"]]
        assert (sum(row.posts for row in old.mood()), [alert.kind for alert in old.alerts()]) == (len(posts), ["mood"])
        assert old.run(write(tmp_path / "again.jsonl", [*posts, post("new")]), scorer=scorer).posts == 1


@pytest.mark.parametrize("saved", sorted(CASES.glob("formats/*.model")), ids=os.path.basename)
def test_a_model_of_each_released_format_still_scores(saved):
    assert [row.label for row in Scorer(saved).score_many(["the bus is lovely", "the bus is awful"])] == [
        "positive",
        "negative",
    ]


ANSWERS = json.loads(gzip.decompress((CASES / "formats/store-1-used.json.gz").read_bytes()))


def has_all_of(new, old):
    """Rows may have gained keys."""
    if isinstance(old, dict):
        return all(has_all_of(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(has_all_of, new, old)) if isinstance(old, list) else new == old


def test_a_used_store_answers_as_it_did_even_after_a_killed_migration(new_address, tmp_path):
    format_1.restore(db := new_address(), tmp_path)
    dying = dying_in("streamer.store.format_1", "_convert_watch")
    assert spawn("status", "--db", db, command=dying).returncode == -signal.SIGKILL
    for question, rows in ANSWERS.items():
        assert rows
        assert has_all_of(ask(*question.split(), "--db", db), rows), question
    with Monitor(db) as store:
        assert [watch.query for watch in store.watches()] == ["", '"re:invent"', "pool OR bus"]
        assert [reject.position for reject in store.rejects()] == [1]
        in_sql = store.db.value("SELECT sum(posts) FROM mood_by_day WHERE watch = 'pool'")
        assert in_sql == sum(row.posts for row in store.mood("pool OR bus")) > 0


def test_reading_its_files_again_fills_in_fields_and_doubles_nothing(new_address, tmp_path, scorer):
    format_1.restore(db := new_address(), tmp_path)
    files = format_1.write_files(tmp_path)
    with Monitor(db) as store:
        before = store.status().posts, store.mood(by="day"), [alert.id for alert in store.alerts()]
        assert [(row.source, row.fields) for row in store.posts("love")] == [(None, {})]
        (copy := tmp_path / "copy.csv").write_text(format_1.FILES["march.csv"])
        for _ in range(2):
            assert store.run(*files, copy, scorer=scorer).posts == 0
        after = store.status().posts, store.mood(by="day"), [alert.id for alert in store.alerts()]
        assert (after[0], [row.posts for row in after[1]], after[2]) == (
            before[0],
            [row.posts for row in before[1]],
            before[2],
        )
        assert [(row.source, row.fields) for row in store.posts("stars:5")] == [("march.csv", {"stars": 5})]
        assert sorted(row.fields["stars"] for row in store.posts("twice")) == [3, 4]
        assert (len(list(store.posts("café"))), list(store.posts("private"))) == (9, [])
        kept = [n for n, one in enumerate(format_1.POSTS) if one["created_at"] >= "2025-03-02"]
        assert len(list(store.posts("city:c1"))) == sum(n % 3 == 1 for n in kept)


def test_its_kafka_cursors_hold_under_another_address(broker, new_address, tmp_path):
    (topic := Topic(broker, 1)).send([post("read before", START + 99 * HOUR), post("new", START + 99 * HOUR)])
    with topic.admin() as admin:
        mark = f"{admin.describe_topics([topic.name])[0]['topic_id']} json"
    cursor = f"INSERT INTO cursors VALUES ('kafka://old:9092', '{topic.name}/0', 1, '{mark}', 1, 0, 0, 0, 0, '', 0, 0)"
    format_1.restore(db := new_address(), tmp_path, cursor)
    with Monitor(db) as store:
        store.run(topic.url)
        assert [row.text for row in store.posts(f"source:{topic.name}")] == ["new"]


def test_its_tallies_are_counted_again_so_that_the_upgrade_raises_no_alert(new_address, tmp_path, scorer):
    format_1.restore(db := new_address(), tmp_path)
    with Monitor(db) as store:
        before = [alert.id for alert in store.alerts()]
        until = int(store.status().watched_until.timestamp())
        store.run(write(tmp_path / "next.jsonl", [post("the next post", until + 60)]), scorer=scorer)
        assert [alert.id for alert in store.alerts()] == before != []
        assert all(alert.incident == alert.id for alert in store.alerts())
        assert watches.tally(store.db, "all", "", 0, until)["speakers"].sum() > 0
