import csv
import io
import json
import random

import pytest
from pyarrow import parquet

from streamer import MoodwatchError, Watch
from streamer.model.limits import MOST_FIELDS
from tests.support import START, ask, call, feed, iso, post, spawn, write

TABLE = """id,created_at,text,Airline,stars,Product Name,zip,source,link
0,2025-03-01T10:00Z,awful,United,1,Red Eye,00501,web,
1,2025-03-01T10:01Z,lovely,US Airways,5,,10001,app,
2,2025-03-01T10:02Z,RT @ana: lovely,united,2.5,Shuttle,,web,
3,2025-03-01T10:03Z,at 10:30 re:invent,Ünïted,n/a,=cmd(),,web,
"""


@pytest.fixture
def loaded(store, scorer, tmp_path):
    (path := tmp_path / "reviews.csv").write_text(TABLE, encoding="utf-8")
    store.run(path, scorer=scorer)
    nested = {"user": {"name": "ana", "followers": 200_000, "bot": False}, "tags": ["a"], "big": 2**70}
    store.load([post("plain", START + 11 * 3600, id="4", url="https://example.com/4", **nested)])
    return store


QUERIES = {
    "airline:United": "02",
    'AIRLINE:"us airways"': "1",
    "airline:US": "",
    "airline:üni\u0308ted": "3",
    "stars:<=2.5": "02",
    "stars:>1 stars:<5": "2",
    "stars:5.0": "1",
    "NOT stars:>=1": "34",
    'product_name:"red eye"': "0",
    "zip:00501": "0",
    "user.followers:>100000 user.bot:false": "4",
    "label:negative": "0",
    "source:REVIEWS.CSV": "0123",
    "fields.source:app": "1",
    "is:repost": "2",
    '10:30 "re:invent"': "3",
}


def test_a_field_query_means_the_same_in_a_search_and_a_watch(loaded):
    loaded.add_watches(*(Watch(f"w{n}", query) for n, query in enumerate(QUERIES)))
    assert {query: "".join(sorted(row.id for row in loaded.posts(query))) for query in QUERIES} == QUERIES
    watched = [sum(row.posts for row in loaded.watched(f"w{n}", by="day")) for n in range(len(QUERIES))]
    assert watched == list(map(len, QUERIES.values()))


def test_a_post_keeps_its_source_link_and_fields(loaded):
    first, last = loaded.post("0"), loaded.post("4")
    assert first.fields == {"Airline": "United", "stars": 1, "Product Name": "Red Eye", "zip": "00501", "source": "web"}
    assert (first.source, first.url, last.url, last.author) == ("reviews.csv", None, "https://example.com/4", "ana")
    assert last.fields == {"user.name": "ana", "user.followers": 200_000, "user.bot": False, "big": 2**70}


def test_an_unknown_field_is_an_error_but_may_be_watched(loaded):
    for command in ("posts", "mood", "targets"):
        done = spawn(command, "late NOT airlnie:United", "--db", loaded.address)
        assert (done.returncode, "airline, " in done.stderr, "fields.source" in done.stderr) == (2, True, True)
    done = spawn("watch", "add", "soon", "city:Oslo", "--db", loaded.address)
    assert (done.returncode, "field city, which no post has had yet" in done.stderr) == (0, True)
    assert loaded.preview("city:Oslo").unknown_fields == ["city"]
    loaded.load([post("hello", city="oslo")])
    assert sum(row.posts for row in loaded.watched("soon", by="day")) == 1


def test_fields_match_as_reading_every_post_would_through_duplicates_and_merges(store):
    rng = random.Random(1)
    posts = [one | {name: rng.randrange(6) for name in rng.sample("abc", rng.randrange(4))} for one in feed(8)]
    for first in range(0, len(posts), 80):
        store.load(posts[max(first - 30, 0) : first + 80])
    for name in "abc":
        assert (
            {row.id for row in store.posts(f"{name}:>=3 coffee")}
            == {one["id"] for one in posts if one.get(name, -1) >= 3 and "coffee" in one["text"]}
            != set()
        )


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        (["--keep-field", "user", "--keep-field", "product name"], ["Product Name", "user.email", "user.id"]),
        (["--drop-field", "*.email", "--drop-field", "STARS"], ["Product Name", "user.id"]),
    ],
)
def test_fields_can_be_chosen_even_afterwards(tmp_path, options, kept):
    record = post("hi", stars=1, user={"email": "ana@example.com", "id": 7}) | {"Product Name": "x"}
    for given in ([], options):
        call("run", write(tmp_path / "a.jsonl", [record]), "--db", tmp_path / "m.db", *given)
    assert [sorted(row["fields"]) for row in ask("posts", "--db", tmp_path / "m.db")] == [kept]


def test_too_many_fields_make_a_reject_that_a_choice_mends(store):
    store.load(
        [post("wide", **{f"f{n}": n for n in range(MOST_FIELDS + 1)}), post("deep", **{"a" * 150: {"b" * 150: 1}})]
    )
    assert ["--keep-field" in one.reason for one in store.rejects()] == [True, False]
    assert store.retry_rejects(keep_fields=["f1"]) == 2


def test_each_export_has_every_field(loaded, tmp_path):
    paths = {suffix: tmp_path / f"out.{suffix}" for suffix in ("jsonl", "csv", "parquet")}
    assert [loaded.export(path) for path in paths.values()] == [5] * 3
    assert [json.loads(line) for line in paths["jsonl"].read_text().splitlines()] == ask(
        "posts", "--db", loaded.address
    )[::-1]
    rows = list(csv.DictReader(paths["csv"].read_text("utf-8-sig").splitlines()))
    assert [(row["Product Name"], row["source"], row["fields.source"]) for row in rows[3:]] == [
        ("'=cmd()", "reviews.csv", "web"),
        ("", "feed0.jsonl", ""),
    ]
    table = parquet.read_table(paths["parquet"]).to_pydict()
    assert (table["Product Name"][3], table["stars"], table["user.followers"][4]) == (
        "=cmd()",
        ["1", "5", "2.5", "n/a", None],
        200_000,
    )
    assert (iso(table["created_at"][0].timestamp()), table["big"][4]) == ("2025-03-01T10:00:00Z", str(2**70))
    call("export", "stars:n/a", "--output", paths["csv"], "--raw", "--db", loaded.address)
    assert [row["Product Name"] for row in csv.DictReader(paths["csv"].read_text().splitlines())] == ["=cmd()"]


def test_an_export_reads_back_as_the_same_posts(loaded, new_store, tmp_path):
    loaded.export(path := tmp_path / "out.jsonl")
    (other := new_store()).run(path)
    assert [(row.id, row.text, row.url, row.fields.get("Airline")) for row in other.posts()] == [
        (row.id, row.text, row.url, row.fields.get("Airline")) for row in loaded.posts()
    ]


@pytest.mark.parametrize("name", ["reviews.csv", "out.xlsx", "missing/out.csv"])
def test_a_mistaken_export_writes_nothing(loaded, tmp_path, name):
    before = sorted(tmp_path.iterdir())
    with pytest.raises(MoodwatchError):
        loaded.export(tmp_path / name)
    assert (sorted(tmp_path.iterdir()), (tmp_path / "reviews.csv").read_text()) == (before, TABLE)


def test_score_carries_each_row_through(tmp_path):
    (path := tmp_path / "in.csv").write_text("id,date,text,=note\n007,03/04/2026,@ana love it,\n8,,,late\n")
    assert [(row["id"], row["fields"]) for row in ask("score", "--input", path)] == [
        ("007", {"date": "03/04/2026"}),
        ("8", {"=note": "late"}),
    ]
    guarded, raw = (
        list(csv.reader(io.StringIO(call("score", "--input", path, "--csv", *more)))) for more in ([], ["--raw"])
    )
    assert [row[4:] for row in guarded] == [
        ["text", "id", "date", "'=note"],
        ["'@ana love it", "007", "03/04/2026", ""],
        ["", "8", "", "late"],
    ]
    assert raw[1][4] == "@ana love it"
