import json
import random
from datetime import UTC
from zoneinfo import ZoneInfo

import pytest

from analyzers.errors import MoodwatchError
from streamer.ingest.formats import native
from streamer.ingest.formats.dates import DateReader, settle_order
from streamer.ingest.formats.decoder import Decoder
from streamer.ingest.formats.errors import BadRecordError
from streamer.ingest.formats.fields import FieldChooser
from streamer.ingest.formats.records import ReadOptions, Records, Row
from streamer.ingest.framing.tables import Header, table_records
from streamer.model.events import Deletion, Erasure, Post, SourceBatch
from streamer.model.limits import LARGEST_RECORD, LONGEST_TEXT
from tests.support import CASES, iso, post

TEN = 1_773_482_400  # 2026-03-14 10:00 UTC


def decode(*records, **options):
    raws = [json.dumps(record) if isinstance(record, dict) else record for record in records]
    Decoder("test", ReadOptions(**options)).decode(Records(raws, range(len(raws))), batch := SourceBatch())
    return batch


@pytest.mark.parametrize(
    "value",
    [
        *(
            "2026-03-14T10:00:00Z",
            "2026-03-14 02:00:00 -0800",
            "2026-03-14T10:00:00.123456789Z",
            "2026-03-14 10:00 UTC",
        ),
        *(
            "Sat Mar 14 10:00:00 +0000 2026",
            "Sat, 14 Mar 2026 10:00:00 GMT",
            "March 14, 2026 at 6:00 AM EDT",
            "14-Mar-26 10:00",
        ),
        *(
            "14.03.2026 10:00",
            "3/14/26 10:00 AM",
            "2026/03/14 10:00",
            "Sat Mar 14 2026 12:00:00 GMT+0200 (Eastern European Time)",
        ),
        *(TEN, TEN + 0.5, str(TEN), TEN * 1000, TEN * 10**6, "20260314100000", 46095 + 10 / 24, {"$date": TEN * 1000}),
    ],
)
def test_spellings_of_one_time(value):
    assert DateReader().seconds(value) == TEN


@pytest.mark.parametrize(
    "value",
    [
        "soon",
        "10:00",
        "March 14",
        7,
        -5,
        True,
        [],
        "9999-01-01T00:00:00Z",
        "2026-03-14 10:00 XYZ",
        float("nan"),
        float("inf"),
        "03/04/2026",
    ],
)
def test_what_is_no_sure_time_is_refused(value):
    with pytest.raises(BadRecordError):
        DateReader().seconds(value)


def test_a_time_without_a_zone_is_in_the_given_one():
    assert DateReader(zone=ZoneInfo("Europe/Paris")).seconds("2026-03-14 11:00") == DateReader(zone=UTC).seconds(
        "2026-03-14 10:00"
    )


def test_day_and_month_are_settled_by_the_whole_column():
    assert settle_order(["03/04/2026", "25/04/2026"]) == "dmy"
    assert settle_order(["03/04/2026", "04/25/2026"]) == "mdy"
    for column in (["03/04/2026", "05/04/2026"], ["25/04/2026", "04/25/2026"]):
        with pytest.raises(MoodwatchError, match="--date-order"):
            settle_order(column)


def test_a_cut_retweet_gets_the_full_text_of_its_original():
    common = {"created_at": "Sat Mar 14 10:00:00 +0000 2026", "text": "RT @bo: It began well but…"}
    original = common | {"id_str": "1", "extended_tweet": {"full_text": "It began well but ended badly"}}
    v2 = {
        "data": {
            "id": "2",
            "created_at": "2026-03-14",
            "text": "RT @bo: It began…",
            "referenced_tweets": [{"type": "retweeted", "id": "1"}],
        },
        "includes": {"tweets": [{"id": "1", "text": "It began well but ended badly"}]},
    }
    posts = decode(common | {"id_str": "2", "retweeted_status": original}, v2).posts
    assert [(one.id, one.text, one.repost_of) for one in posts] == [("x:2", "It began well but ended badly", "x:1")] * 2


def test_a_tweet_with_no_time_has_the_one_in_its_id():
    (one,) = decode({"id": "570306133677760513", "text": "a", "edit_history_tweet_ids": []}).posts
    assert iso(one.created_at) == "2015-02-24T19:35:52Z"


def test_ids_of_different_platforms_do_not_collide():
    records = [
        {"id": "1", "text": "a", "date": TEN},
        {"id_str": "1", "created_at": "2026-03-14T10:00:00Z", "text": "a"},
        {"id": "1", "created_utc": TEN, "body": "a"},
        {"id": "1", "created_utc": TEN, "title": "a"},
        {"id": "1", "uri": "", "created_at": "2026-03-14T10:00:00Z", "content": "a", "account": {}},
    ]
    assert len({one.id for one in decode(*records).posts}) == 5


def test_events_that_are_no_posts_are_skipped():
    batch = decode(
        {"limit": {"track": 4}},
        {
            "did": "did:plc:a",
            "time_us": TEN * 10**6,
            "kind": "commit",
            "commit": {"operation": "create", "collection": "app.bsky.feed.like", "rkey": "a"},
        },
        {
            "$type": "message",
            "payload": {"$type": "network.bsky.jetstream.subscribeEvents#info", "name": "OutdatedCursor"},
        },
        {"stream": ["public"], "event": "filters_changed"},
    )
    assert batch == SourceBatch()


def test_a_field_mapping_follows_dotted_paths():
    record = {"key": 7, "doc": {"parts": [{"words": "hello"}], "at": TEN}}
    batch = decode(record, fields={"text": "doc.parts.0.words", "created_at": "doc.at", "id": "key"})
    assert list(batch.posts) == [Post("hello", "7", TEN, fields={}, source="test")]


def test_json_behind_a_schema_id_is_read():
    body = json.dumps(post("hello")).encode()
    assert [one.text for one in decode(b"\0\0\0\0\7" + body, b"\1" + bytes(16) + body).posts] == ["hello"] * 2


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (b"\0\0\0\0\7\x02\x0ahello", "Avro or Protobuf"),
        (b"\x0a\x05hello\x10\x01", "Avro or Protobuf"),
        (None, "no value"),
        (b"hello", "not JSON"),
        ({"text": "a" * (LONGEST_TEXT + 1)}, "longer than"),
        ('{"text": "a", "pad": "' + "a" * LARGEST_RECORD + '"}', "larger than"),
        ('{"text": "a", "deep": ' + "[" * 5000 + "]" * 5000 + "}", "nested too deeply"),
        ({"likes": 4}, "--field text="),
        ({"text": {"a": 1}}, "not text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_record_is_rejected_with_its_reason(record, reason):
    batch = decode(post("before"), record, post("after"))
    assert [one.text for one in batch.posts] == ["before", "after"]
    assert [(reject.position, reason in reject.reason) for reject in batch.rejects] == [(1, True)]


def test_made_up_ids_are_stable_and_keep_twins_apart():
    records = [{"text": "Great!", "date": "2026-03-14"}] * 2
    assert len({*decode(*records).posts.id, *decode(*records).posts.id}) == 2


def test_our_own_records_come_back_as_they_went():
    events = [
        Post("a", "1", TEN, "ana", "en", "2", url="https://example.com", fields={"text": "b", "a.b": 1}, source="test"),
        Post("b", "3", TEN, version=5, alias="4", fields={"stars": 1}, source="test"),
        Deletion("1", source="test"),
        Deletion("row:a:1", 0, "1", source="test"),
        Erasure("ana", TEN),
    ]
    batch = decode(*map(native.encode, events))
    assert [*batch.posts, *batch.deletions, *batch.erasures] == events


ODD_VALUES = [
    None,
    True,
    0,
    -1,
    1e400,
    float("nan"),
    -1e308,
    "&#" + "9" * 4301,
    "9" * 90,
    "²٣",
    "a" * 1500,
    "row:x",
    {"\0\ud83d": "\0"},
    2**70,
    "",
    " ",
    " a ",
    "1.9E+18",
    "\0",
    "\ud83d",
    "2026-03-14T10:00:00",
    "0001-01-01T00:00:00Z",
    [],
    [[]],
    [None],
    {},
    {"a": {}},
]


def mutated(value, rng):
    if rng.random() < 0.12:
        return rng.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {name: mutated(inner, rng) for name, inner in value.items() if rng.random() > 0.04}
    return [mutated(inner, rng) for inner in value] if isinstance(value, list) else value


SHAPES = {
    "own": post("hello", author="ana", language="en"),
    "wide": post("it is &amp; was fine", author="Ana B", stars=4, price=2.5, city="Oslo", paid=True),
    "renamed": {"review_id": 7, "date": "2026-03-14 10:00:00", "body": "it is fine", "user": "ana", "code": "007"},
}


@pytest.mark.parametrize("kind", ["JSON", "Connect", "parsed", "table"])
@pytest.mark.parametrize("shape", SHAPES)
def test_reading_by_columns_agrees_with_reading_record_by_record(shape, kind, monkeypatch):
    def raw(record):
        if kind in ("parsed", "table"):
            return Row({name: str(value) for name, value in record.items()}) if kind == "table" else record
        return json.dumps({"schema": {}, "payload": record} if kind == "Connect" else record)

    rng, usual, taken = random.Random(1), [raw(SHAPES[shape])] * 20, 0
    quick, slow = Decoder("test", ReadOptions(), scope=""), Decoder("test", ReadOptions(), scope="")
    monkeypatch.setattr(slow, "_read_by_columns", lambda _: None)
    for decoder in (quick, slow):
        decoder.decode(Records(usual, range(20)), SourceBatch())
    for name in SHAPES[shape]:
        for value in [*ODD_VALUES, *rng.sample(list(SHAPES[shape].values()), 2), " x", "NA", "12.0", "[deleted]"]:
            records = Records([*usual, raw(SHAPES[shape] | {name: value})], range(21))
            if posts := quick._read_by_columns(records):
                slow.decode(records, batch := SourceBatch())
                assert (posts, []) == (batch.posts, batch.rejects), (name, value)
                taken += 1
    assert taken > 10


def test_a_column_may_have_a_quote_in_its_name():
    assert len(decode(*(post(f"fine {n}") | {'How "likely"?': n} for n in range(50))).posts) == 50


def test_damaged_records_of_every_format_are_stored_or_rejected(store, tmp_path):
    names = ("bluesky_v1", "bluesky_v2", "connect", "mastodon", "x_v1", "x_v2", "epoch_ms")
    samples = [
        json.loads(line)
        for name in names
        for line in (CASES / f"inputs/{name}.jsonl").read_text(encoding="utf-8").splitlines()
        if line
    ]
    samples += [
        {
            "id": "a",
            "created_utc": TEN,
            "body": "a",
            "edited": False,
            "score": 1,
            "permalink": "/r/a",
            "parent_id": "t3_a",
        },
        {
            "op": "u",
            "before": None,
            "after": post("row", stars=1, user={"name": "a"}),
            "source": {"table": "t", "ts_ms": 1},
        },
        {"op": "d", "before": post("row"), "after": None, "source": {"table": "t"}, "ts_ms": 1},
        {
            "did": "did:plc:a",
            "time_us": TEN * 10**6,
            "kind": "account",
            "account": {"active": False, "status": "deleted"},
        },
        {"stream": ["public"], "event": "delete", "payload": "7"},
        json.loads(native.encode(Deletion("row:t:1", 5, "1", "a"))),
        post("generic", url="https://example.com", language="en", repost_of="1", nested={"a": {"b": 1.5}}),
        json.loads(native.encode(Post("a", "1", TEN, version=1))),
        json.loads(native.encode(Erasure("a", TEN))),
    ]
    rng = random.Random(2)
    lines = [json.dumps(samples[0])] + [json.dumps(mutated(rng.choice(samples), rng)) for _ in range(12_000)]
    (tmp_path / "odd.jsonl").write_text("\n".join(lines))
    totals = store.run(tmp_path / "odd.jsonl")
    assert totals.rejected > 1000
    assert totals.posts + totals.known > 1000
    assert (
        store.export(tmp_path / "out.parquet")
        == store.status().posts
        == len(store.db.rows("SELECT fields FROM scored_posts"))
    )


@pytest.mark.parametrize(
    "fields",
    [
        {"id_str": "2", "edit_history": {"edit_tweet_ids": ["1", "2"]}, "extended_tweet": {"full_text": "whole"}},
        {"edit_history_tweet_ids": ["1", "2"], "note_tweet": {"text": "whole"}},
        {"edit_history_post_ids": ["1", "2"], "note_post": {"text": "whole"}},
    ],
)
def test_an_edited_long_post_on_x_in_each_spelling(fields):
    (one,) = decode({"id": "2", "text": "cut", "created_at": "2026-03-14T10:00:00Z"} | fields).posts
    assert (one.text, one.id, one.version, one.alias, one.url) == ("whole", "x:1", 1, "x:2", "https://x.com/i/status/2")


@pytest.mark.parametrize("fields", [{"title": "[deleted by user]"}, {"body": "[ Removed by Reddit ]"}])
def test_what_reddit_leaves_of_a_removed_post_is_a_deletion(fields):
    batch = decode({"id": "a", "created_utc": TEN} | fields)
    assert (len(batch.posts), len(batch.deletions)) == (0, 1)


@pytest.mark.parametrize(
    ("record", "url", "fields"),
    [
        (
            {
                "id": "a",
                "created_utc": TEN,
                "body": "a",
                "edited": float("nan"),
                "subreddit": "tea",
                "score": "3",
                "permalink": "/r/tea/a",
            },
            "https://www.reddit.com/r/tea/a",
            {"subreddit": "tea", "likes": 3},
        ),
        (
            {
                "id_str": "2",
                "created_at": "2026-03-14",
                "text": "a",
                "favorite_count": "4",
                "in_reply_to_status_id_str": "1",
                "user": {"followers_count": 9},
            },
            "https://x.com/i/status/2",
            {"likes": 4, "followers": 9, "reply_to": "x:1"},
        ),
        (
            {
                "id": "1",
                "uri": "u",
                "url": "javascript:alert(1)",
                "created_at": "2026-03-14",
                "content": "a",
                "account": {"bot": True},
            },
            "",
            {"bot": True, "url": "javascript:alert(1)"},
        ),
        (
            {
                "did": "d",
                "time_us": TEN,
                "kind": "commit",
                "commit": {
                    "operation": "create",
                    "collection": "app.bsky.feed.post",
                    "rkey": "k",
                    "record": {"text": "a", "reply": {"parent": {"uri": "at://p"}}},
                },
            },
            "https://bsky.app/profile/d/post/k",
            {"reply_to": "at://p"},
        ),
    ],
    ids=["Reddit", "X", "Mastodon", "Bluesky"],
)
def test_a_platforms_post_has_its_link_and_useful_fields(record, url, fields):
    assert [(one.url, one.fields) for one in decode(record).posts] == [(url, fields)]


def test_a_table_gives_the_same_rows_however_it_is_cut_into_blocks():
    def read(blocks):
        found = list(table_records(blocks, Header(1, ",", ["id", "text"])))
        return [(at, repr(row)) for block in found for at, row in zip(block.positions, block.values, strict=True)]

    rng, odd = random.Random(1), ['7,"two', 'lines"', "", "id,text", '8,a "b', ",x", "9,a,b", '5,"a, ""b"""']
    for _ in range(200):
        lines = ["id,text", *(rng.choice(odd) if rng.random() < 0.15 else f"{n},fine" for n in range(30))]
        size = rng.randint(1, 6)
        assert read([lines[first : first + size] for first in range(0, 31, size)]) == read([lines])


def test_a_column_of_a_typed_table_keeps_true_apart_from_one():
    records = FieldChooser(ReadOptions()).of_columns({"paid": [1.0, True]}, is_table=True)
    assert [repr(record["paid"]) for record in records] == ["1.0", "True"]
