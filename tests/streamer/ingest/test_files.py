import csv
import gzip
import io
import json
import random
import tracemalloc
from contextlib import suppress
from threading import Event

import pytest
import zstandard

from analyzers.errors import MoodwatchError
from streamer import Monitor
from streamer.ingest.commit import Committer
from streamer.ingest.formats.records import ReadOptions
from streamer.ingest.framing.series import read_series
from streamer.ingest.sources.base import SavedCursors
from streamer.ingest.sources.files import FileSource
from streamer.store import cursors
from tests.support import CASES, ask, call, feed, iso, post, read_file, spawn, write

EXPECTED = [
    json.loads(line) | {"folder": folder}
    for folder in ("inputs", "exports")
    for line in (CASES / folder / "expected.jsonl").read_text(encoding="utf-8").splitlines()
]
ROWS = [
    ["id", "created_at", "author", "text"],
    ["1", "2026-03-14T10:00:00Z", "ana", 'Café “crème”; she said "fine", twice'],
    ["2", "2026-03-14T10:05:00Z", "bo", "two\nlines"],
    ["3", "2026-03-14T10:09:00Z", "cy", "=1+1"],
]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


def table(rows=ROWS, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["file"])
def test_reported_files(tmp_path, scorer, case):
    path = CASES / case["folder"] / case["file"]
    with Monitor(tmp_path / "m.db", create=True) as store:
        if "error" in case:
            with pytest.raises(MoodwatchError, match=case["error"]):
                store.run(path, scorer=scorer)
            return
        store.run(path, scorer=scorer)
        posts = sorted(store.posts(), key=lambda one: (one.created_at, one.text))
        assert [[iso(one.created_at.timestamp()), " ".join(one.text.split())] for one in posts] == sorted(case["posts"])
        assert store.status().rejected == case.get("rejected", 0)
    found = {"authors": [one.author for one in posts], "reposts": sum(bool(one.repost_of) for one in posts)}
    assert {name: found[name] for name in found if name in case} == {name: case[name] for name in found if name in case}


SAVINGS = {
    "semicolons": table(delimiter=";"),
    "tabs in UTF-16": table(delimiter="\t").encode("utf-16"),
    "Windows-1252": table().encode("cp1252"),
    "byte-order mark": table(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "old Mac line ends": table().replace("\r\n", "\r"),
    "titles and empty rows": "sep=,\nTweets\n\n" + table([ROWS[0], [""] * 4, *ROWS[1:], []]),
    "other names and case": table([[" Post ID", "Created At", "USER", "Message "], *ROWS[1:]]),
    "two exports joined": table(ROWS[:2]) + table([ROWS[0], *ROWS[2:]]),
    "date and time apart": table(
        [
            ["id", "Date", "Time", "author", "text"],
            *([row[0], "14/03/2026", row[1][11:16], *row[2:]] for row in ROWS[1:]),
        ]
    ),
    "ids as decimals": table([ROWS[0], *([f"{row[0]}.0", *row[1:]] for row in ROWS[1:])]),
    "gzip": gzip.compress(table().encode()),
    "JSON Lines, zstd": zstandard.compress(LINES.encode()),
    "zstd in two frames": zstandard.compress(LINES.encode()[:50]) + zstandard.compress(LINES.encode()[50:]),
    "JSON Lines, UTF-16": LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
    "an array": json.dumps(RECORDS),
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "a wrapper": json.dumps({"posts": RECORDS}, indent=1),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saving):
    posts, rejects = read_file(tmp_path, SAVINGS[saving])
    assert ([[one.id, iso(one.created_at), one.author, one.text] for one in posts], rejects) == (ROWS[1:], [])


def test_a_stray_quote_swallows_no_rows(tmp_path):
    posts, rejects = read_file(
        tmp_path, 'id,text,author\n1,"open quote,ana\n2,plain,bo\n3,"a" b,cy\n4,one, two,dee\n5,last,ed\n'
    )
    assert [one.id for one in posts] == ["1", "2", "3", "5"]
    assert [(reject.position, reject.record) for reject in rejects] == [(5, "4,one, two,dee")]


def test_the_order_of_dates_may_be_settled_by_the_last_row(tmp_path):
    posts, _ = read_file(tmp_path, "date,text\n" + f"03/04/2026 10:00,{'x' * 200}\n" * 9000 + "25/04/2026 10:00,last\n")
    assert (iso(posts[0].created_at), len(posts)) == ("2026-04-03T10:00:00Z", 9001)


def test_plain_text_is_a_post_a_line(tmp_path):
    assert [one.text for one in read_file(tmp_path, "so good, really\n\nnot bad\n", "notes.txt")[0]] == [
        "so good, really",
        "not bad",
    ]


@pytest.mark.parametrize("indent", [None, 1])
def test_a_wrapper_larger_than_a_record_is_streamed(tmp_path, indent):
    assert (
        len(
            read_file(
                tmp_path,
                json.dumps({"posts": [post("x" * 500, id=n) for n in range(12_000)], "more": False}, indent=indent),
            )[0]
        )
        == 12_000
    )


@pytest.mark.parametrize("opening", [b'{"text": "first"}\n{"text": "', b'text,id\nfirst,1\n"'])
def test_a_huge_compressed_record_is_rejected_in_bounded_memory(tmp_path, opening):
    closing = b'"}\n{"text": "last"}\n' if opening.startswith(b"{") else b'",2\nlast,3\n'
    bomb = zstandard.compress(opening + b"a" * (200 << 20) + closing)
    tracemalloc.start()
    posts, rejects = read_file(tmp_path, bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ([one.text for one in posts], len(rejects)) == (["first", "last"], 1)
    assert peak < 80 << 20


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(LINES.encode() * 50)[:-20], "cut short"),
        (zstandard.compress(LINES.encode() * 50)[:-20], "cut short"),
        (b"PK\x03\x04....", "Excel"),
        (b"\x89PNG\r\n", "picture"),
        (random.Random(1).randbytes(5000), "not text"),
        ('[{"text": "a"}, {"text": ]', "not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_an_unreadable_file_names_the_cause(tmp_path, content, cause):
    with pytest.raises(MoodwatchError, match=cause):
        read_file(tmp_path, content)


def test_scrambled_files_end_in_posts_rejects_or_a_message(tmp_path):
    rng, outcomes = random.Random(1), set()
    for saving in [*SAVINGS.values()] * 25:
        content = bytearray(saving if isinstance(saving, bytes) else saving.encode())
        for _ in range(rng.randrange(1, 6)):
            place = rng.randrange(len(content))
            content[place : place + rng.randrange(4)] = bytes(rng.choices(b'",;\n{}[]\0\xff a', k=rng.randrange(4)))
        try:
            outcomes.add(bool(read_file(tmp_path, bytes(content))[1]))
        except MoodwatchError:
            outcomes.add("message")
    assert outcomes == {True, False, "message"}


def test_a_file_that_has_grown_or_been_replaced(store, scorer, tmp_path):
    path, posts = tmp_path / "feed.jsonl", feed(3)
    whole = write(path, posts[:200]).read_bytes()
    path.write_bytes(whole[: len(whole) // 2])  # its writer is in the middle of a line
    store.run(path, scorer=scorer)
    path.write_bytes(whole)
    store.run(path, scorer=scorer)
    assert store.run(path, scorer=scorer).known == 0
    assert (store.status().posts, store.status().duplicates) == (200, 0)
    store.run(write(path, posts[::-1]), scorer=scorer)
    assert (store.status().posts, store.status().duplicates) == (len(posts), 200)


def test_several_files_and_standard_input(new_address, tmp_path):
    db, (first, second) = new_address(), (write(tmp_path / name, [post(name)]) for name in "ab")
    done = spawn("run", first, "-", second, "--db", db, input=table())
    assert (done.returncode, ask("status", "--db", db)[0]["posts"]) == (0, 5)


def test_rejects_can_be_retried_with_a_mapping(new_address, tmp_path):
    db = new_address()
    call("run", write(tmp_path / "feed.jsonl", [post("good"), {"id": "2", "words": "found"}, {"id": "3"}]), "--db", db)
    assert [reject["position"] for reject in ask("rejects", "--db", db)] == [2, 3]
    assert [reject["position"] for reject in ask("rejects", "--retry", "--field", "text=words", "--db", db)] == [3]
    assert {row["text"] for row in ask("posts", "--db", db)} == {"good", "found"}


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("Feedback,Type,Topic\nLove it,comment,design\nBad app,comment,account\n", ["Love it", "Bad app"]),
        ("Love it\nNice, post\nfeedback\nok\n", ["Love it", "Nice, post", "feedback", "ok"]),
    ],
)
def test_a_row_of_data_is_not_taken_for_the_header(tmp_path, content, texts):
    assert [one.text for one in read_file(tmp_path, content)[0]] == texts


def test_placeholders_are_empty_cells(tmp_path):
    posts, _ = read_file(tmp_path, "id,text,repost_of\nNA,one,NULL\nNA,two,0\n")
    assert (len({one.id for one in posts}), [one.repost_of for one in posts]) == (2, ["", ""])


def test_a_mapping_that_names_no_column_stops_the_run(tmp_path):
    with pytest.raises(MoodwatchError, match="no column 'wen'"):
        read_file(tmp_path, table(), fields={"created_at": "wen"})


GROWING = {
    "table": table(),
    "table with no ids": table([row[3:] for row in ROWS]),
    "id last": table([row[::-1] for row in ROWS]),
    "JSON Lines": LINES,
    "plain text": "Café crème\nsame\nsame\nI love nothing here\n",
    "gzip": gzip.compress(table().encode()),
}


@pytest.mark.parametrize("kind", GROWING)
def test_a_file_read_while_it_is_written_ends_as_if_read_once(tmp_path, scorer, kind):
    whole = GROWING[kind] if isinstance(GROWING[kind], bytes) else GROWING[kind].encode()
    path, rng = tmp_path / "growing", random.Random(kind)

    def result(name, lengths):
        with Monitor(tmp_path / name, create=True) as store:
            for length in lengths:
                path.write_bytes(whole[:length])
                with suppress(MoodwatchError):
                    store.run(path, scorer=scorer)
            return (
                sorted((row.id, row.text, row.author) for row in store.posts()),
                store.rejects(),
                store.status().posts,
            )

    cuts = sorted(rng.choices(range(len(whole)), k=25))
    assert result("often.db", [*cuts, len(whole)]) == result("once.db", [len(whole)]) != ([], [], 0)


@pytest.mark.parametrize("padding", [0, 20_000], ids=["early", "a block ahead of the rest"])
def test_one_stray_byte_does_not_garble_utf8(tmp_path, padding):
    posts, _ = read_file(
        tmp_path, b"id,text\n1,it\x92s here\n" + b"2,only ascii here\n" * padding + "3,café 😀\n".encode()
    )
    assert (posts[0].text, posts[-1].text) == ("it’s here", "café 😀")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Очень хорошая погода сегодня", "cp1251"),
        ("今日はとてもいい天気ですね", "cp932"),
        ("今天天气很好，我们去公园散步吧", "gb18030"),
        ("été à Noël", "cp1252"),
    ],
)
def test_older_encodings_are_still_told(tmp_path, text, encoding):
    assert [one.text for one in read_file(tmp_path, f"text\n{text}\n{text}\n".encode(encoding))[0]] == [text] * 2


@pytest.mark.parametrize(
    "content",
    [
        "date,text\n" + ",blank\n" * 50_000 + "2025-03-01,dated\n",
        '{"text": "blank"}\n{"text": "dated", "date": "2025-03-01"}\n{"text": "blank", "date": null}\n',
    ],
    ids=["table", "JSON"],
)
def test_no_time_is_invented_in_a_dated_file(tmp_path, content):
    posts, rejects = read_file(tmp_path, content)
    assert ([one.text for one in posts], len(rejects)) == (["dated"], content.count("blank"))


def test_a_retry_invents_no_time_either_and_a_wholly_blank_column_is_no_time_column(store, tmp_path):
    store.load([post("dated"), {"text": "blank"}])
    assert (store.retry_rejects(), len(store.rejects())) == (0, 1)
    assert len(read_file(tmp_path, "date,text\n,one\n,two\n")[0]) == 2


def test_a_brace_does_not_turn_plain_text_into_json(tmp_path):
    assert len(read_file(tmp_path, '{"so" they said\nwell\nquite\n', "notes.txt")[0]) == 3


@pytest.mark.parametrize(
    "odd",
    [
        '{"text": ]}',
        '{"n": ' + "9" * 5000 + "}",
        '{"a":' * 5000 + "1" + "}" * 5000,
        '{"text": "' + '\\"}' * (2 << 20) + '"}',
    ],
    ids=["syntax", "number", "nesting", "size"],
)
def test_one_odd_item_of_an_array_is_one_reject(tmp_path, odd):
    posts, rejects = read_file(tmp_path, f'[{{"text": "a"}}, {odd}, {{"text": "b"}}]')
    assert ([one.text for one in posts], len(rejects)) == (["a", "b"], 1)


@pytest.mark.parametrize("ids", [["", ""], ["1", "2"]], ids=["made up", "row numbers"])
def test_reading_a_file_again_with_other_options_replaces_its_posts(store, scorer, tmp_path, ids):
    store.load([post("from elsewhere", id="1")])
    rows = [["id", "when", "who", "text"], [ids[0], "03/04/2026", "ana", "good"], [ids[1], "05/04/2026", "bo", "bad"]]
    (path := tmp_path / "mine.csv").write_text(table(rows))
    store.run(path, scorer=scorer, date_order="mdy")
    for _ in range(2):
        store.run(path, scorer=scorer, date_order="dmy", fields={"author": "who"})
    wanted = [("2026-04-05", "bo", "bad"), ("2026-04-03", "ana", "good"), ("2025-03-01", None, "from elsewhere")]
    assert [(f"{one.created_at:%F}", one.author, one.text) for one in store.posts()] == wanted
    for mistake in ({"fields": {"text": "missing"}}, {"fields": {"created_at": "who"}}, {}):
        with pytest.raises(MoodwatchError):
            store.run(path, scorer=scorer, **mistake)
    assert sum(row.posts for row in store.mood()) == len(list(store.posts())) == 3


def test_a_replacement_that_was_cut_short_loses_nothing(store, scorer, tmp_path):
    store.run(path := write(tmp_path / "mine.jsonl", RECORDS), scorer=scorer)
    source = FileSource(path, ReadOptions(tz="+02:00"))
    saved = SavedCursors(cursors.saved(store.db, source.name).values())
    withdrawal = next(source.batches(saved, Event()))
    Committer(store.db, scorer).commit(withdrawal, [])
    assert store.status().posts == 0
    assert store.run(path, scorer=scorer).posts == len(RECORDS)


@pytest.mark.parametrize("spelling", ["03/{}/2026", "{}/03/2026"])
def test_a_series_keeps_its_first_rows_whichever_way_its_dates_run(tmp_path, spelling):
    (path := tmp_path / "series.csv").write_text(
        "day,uses\n" + "".join(f"{spelling.format(day)},{day}\n" for day in (30, 31, 2))
    )
    times, values = read_series(path, None)["uses"]
    assert ([iso(at)[:10] for at in times], values.tolist()) == (
        ["2026-03-30", "2026-03-31", "2026-03-02"],
        [30, 31, 2],
    )
