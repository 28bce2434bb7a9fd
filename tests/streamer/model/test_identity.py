import json
import random

import pytest

from tests.support import DAY, START, post, write
from tests.support.topics import Topic


def texts(store):
    return sorted(row.text for row in store.posts())


def test_a_duplicate_has_the_same_id_and_the_same_text(store):
    rng, seen = random.Random(1), set()
    for _ in range(6):
        pairs = [(str(rng.randrange(4)), f"text {rng.randrange(12)}") for _ in range(15)]
        store.load([post(text, START + rng.randrange(DAY), id=name) for name, text in pairs])
        seen.update(pairs)
        assert sorted((row.id.partition("-")[0], row.text) for row in store.posts()) == sorted(seen)
    assert store.status().duplicates == 90 - len(seen)


def test_a_post_under_a_suffix_is_not_doubled_once_its_id_is_free(store):
    second = post("second", id="1", author="bo")
    store.load([post("first", id="1", author="ana"), second])
    store.forget("ana")
    store.load([second])
    assert texts(store) == ["second"]


def test_a_platforms_id_is_trusted(store):
    store.load([{"id": "a", "created_utc": START, "body": body} for body in ("as first seen", "as seen later")])
    assert texts(store) == ["as first seen"]


def test_undated_words_are_the_same_post_only_within_their_file(store, scorer, tmp_path):
    def load(name, *lines):
        (tmp_path / name).write_text("\n".join(["text", *lines, ""]))
        return store.run(tmp_path / name, scorer=scorer).posts

    assert (load("mon.csv", "good", "slow", "rude"), load("tue.csv", "slow", "slow")) == (3, 2)
    assert load("mon.csv", "a new row on top", "good", "slow", "rude") == 1
    assert load("mon.csv", "slow", "another", "day's", "export") == 4


def change(op, table, row, at=1):
    return {
        "before": row if op == "d" else None,
        "after": None if op == "d" else row,
        "op": op,
        "source": {"table": table, "ts_ms": 1000 * START + at},
    }


@pytest.mark.parametrize("size", [1, 2, 9])
def test_debezium_changes_apply_within_their_table_in_batches_of_any_size(store, size):
    events = [
        change("r", "reviews", {"id": 1, "text": "love it", "stars": 5}),
        change("c", "comments", {"comment_id": 1, "post_id": 7, "text": "call me"}),
        change("c", "comments", {"comment_id": 2, "post_id": 7, "text": "me too"}),
        change("u", "reviews", {"id": 1, "text": "hate it", "stars": 5}),
        change("u", "reviews", {"id": 1, "text": "hate it", "stars": 1}, 2),
        change("d", "comments", {"comment_id": 1}, 3),
        change("d", "comments", {"comment_id": 2}, 3),
        change("c", "comments", {"comment_id": 2, "post_id": 7, "text": "made again"}, 3),
    ]
    store.load([post("from a file", id="1"), post("also from a file", id="2")])
    for _ in range(2):
        for first in range(0, len(events), size):
            store.load(events[first : first + size])
        assert texts(store) == ["also from a file", "from a file", "hate it", "made again"]
        assert [row.text for row in store.posts("stars:1")] == ["hate it"]
        assert sum(row.posts for row in store.mood()) == 4


def test_debezium_takes_the_key_from_kafka(broker, store):
    topic = Topic(broker, 1)
    with topic.producer() as producer:
        for op, code, text in (("c", "a", "first"), ("c", "b", "second"), ("u", "a", "edited")):
            value = change(op, "notes", {"post_id": 7, "code": code, "body": text})
            producer.send(topic.name, json.dumps(value).encode(), json.dumps({"code": code}).encode())
    store.run(topic.url)
    assert {row.id: row.text for row in store.posts()} == {"a": "edited", "b": "second"}


def test_a_deletion_by_a_plain_id_stays_within_its_file(store, scorer, tmp_path):
    store.load([post("mine", id="1")])
    store.run(
        write(
            tmp_path / "other.jsonl",
            [post("theirs", id="2"), *({"moodwatch": "deletion", "id": name} for name in "123")],
        )
    )
    store.load([post("later", id="3")])
    assert texts(store) == ["later", "mine"]
