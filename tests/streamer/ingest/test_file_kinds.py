import bz2
import csv
import io
import json
import lzma
import zipfile
from datetime import datetime

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from streamer import MoodwatchError
from streamer.ingest.framing import members
from streamer.ingest.framing.series import read_series
from streamer.scoring.user_lexicon import read_user_lexicon
from tests.support import CASES, ask, iso, post, read_file, spawn

NAMES = ["id", "created_at", "author", "text"]
ROWS = [
    [100_000 + n, datetime.fromisoformat(f"2026-03-14T10:0{n}"), f"user_{n}", f'Trip {n} was "fine", in\ntwo lines']
    for n in range(4)
]
WANTED = [[str(number), f"{at:%FT%TZ}", author, text] for number, at, author, text in ROWS]
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in WANTED]


def table(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, inner in files.items():
            archive.writestr(name, inner)
    return content.getvalue()


def in_parquet():
    columns = dict(zip(NAMES, zip(*ROWS, strict=True), strict=True))
    columns["created_at"] = pa.array(columns["created_at"], pa.timestamp("ns"))
    parquet.write_table(pa.table(columns), content := io.BytesIO())
    return content.getvalue()


def by_columns(records):
    return json.dumps({name: {str(number): one[name] for number, one in enumerate(records)} for name in NAMES})


SAVINGS = {
    "bzip2": bz2.compress(table([NAMES, *ROWS])),
    "xz": lzma.compress(table([NAMES, *ROWS])),
    "no header": table(ROWS),
    "a header that was sorted down": table([*ROWS[:2], NAMES, *ROWS[2:]]),
    "Parquet": in_parquet(),
    "a workbook with a title": workbook(posts=[["Our posts"], [], NAMES, *ROWS]),
    "several sheets": workbook(totals=[["day", "count"], [1, 2]], a=[NAMES, *ROWS[:2]], b=[NAMES, *ROWS[2:]]),
    "a zip with other files": zipped(
        {
            "README.txt": "Read me first",
            "__MACOSX/._day 2.csv": b"\0\5",
            "day 10.xlsx": workbook(posts=[NAMES, *ROWS[2:]]),
            "day 2.csv": table([NAMES, *ROWS[:2]]),
            "users.csv": "name,age\nana,3\n",
        }
    ),
    "pandas by columns": by_columns(RECORDS),
    "pandas by index": json.dumps(dict(enumerate(RECORDS))),
    "pandas split": json.dumps({"columns": NAMES, "index": [0, 1, 2, 3], "data": WANTED}),
    "pandas table": json.dumps({"schema": {"fields": [{"name": name} for name in NAMES]}, "data": RECORDS}),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_each_kind_of_file_gives_the_same_posts(tmp_path, saving):
    posts, rejects = read_file(tmp_path, SAVINGS[saving])
    assert ([[one.id, iso(one.created_at), one.author, one.text] for one in posts], rejects) == (WANTED, [])


def test_a_workbook_can_be_piped_in_and_scored(tmp_path):
    (path := tmp_path / "posts.xlsx").write_bytes(SAVINGS["several sheets"])
    with path.open("rb") as file:
        assert "stored 4 new posts" in spawn("run", "-", "--db", tmp_path / "m.db", stdin=file).stderr
    assert [row["id"] for row in ask("score", "--input", path)] == [row[0] for row in WANTED]


def test_an_x_archive_gives_its_posts_and_no_private_message(tmp_path):
    private = 'window.YTD.direct_messages.part0 = [{"text": "private"}]'
    files = {"data/tweets.js": (CASES / "inputs/tweets.js").read_bytes(), "data/direct-messages.js": private}
    posts, rejects = read_file(tmp_path, zipped(files | {"data/ad.json": '{"text": "an ad"}'}))
    assert ([one.id[:2] for one in posts], rejects) == (["x:", "x:"], [])


def test_a_folder_is_read_again_only_where_it_has_changed(store, scorer, tmp_path):
    (folder := tmp_path / "daily").mkdir()
    with pytest.raises(MoodwatchError, match="no file of posts"):
        store.run(folder, scorer=scorer)
    (folder / "users.csv").write_text("name,age\nana,3\n")
    for number, row in enumerate(ROWS):
        (folder / f"{number}.csv").write_bytes(table([NAMES, row]))
        totals = store.run(folder, scorer=scorer)
        assert (totals.posts, totals.known) == (1, 0)
    assert [one.source for one in store.posts()] == ["3.csv", "2.csv", "1.csv", "0.csv"]


def large_documents():
    many = [post("x " * 250, id=number, author="ana") for number in range(9000)]
    chats = [{"name": "a", "messages": many[:8990]}, {"name": "b", "messages": many[8990:]}]
    return {
        "after another list": json.dumps({"participants": [{"name": "ana"}], "messages": many}, indent=1),
        "several chats": json.dumps({"contacts": {"list": [{"first_name": "Bo"}]}, "chats": {"list": chats}}),
        "pages in lines": "\n".join(json.dumps({"data": some}) for some in (many[:8990], many[8990:])),
        "by columns": by_columns(many),
    }


@pytest.mark.parametrize("kind", ["after another list", "several chats", "pages in lines", "by columns"])
def test_a_document_larger_than_a_record_loses_no_post(tmp_path, kind):
    posts, rejects = read_file(tmp_path, large_documents()[kind])
    assert ([one.id for one in posts], rejects) == (list(map(str, range(9000))), [])


def test_what_would_take_too_much_room_is_refused_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(members, "MOST_UNPACKED", 1 << 20)
    with pytest.raises(MoodwatchError, match="times its size"):
        read_file(tmp_path, zipped({"posts.csv": "text\n" + "a\n" * (1 << 20)}))
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "text", "stray"
    book.save(content := io.BytesIO())
    with pytest.raises(MoodwatchError, match="reaches to XFD1000000"):
        read_file(tmp_path, content.getvalue())


@pytest.mark.parametrize("saving", ["bzip2", "xz", "Parquet", "several sheets", "a zip with other files"])
def test_a_file_that_was_cut_short_says_so(tmp_path, saving):
    with pytest.raises(MoodwatchError, match="cut short"):
        read_file(tmp_path, SAVINGS[saving][:-30])


@pytest.mark.parametrize(
    "content",
    [
        "valence,word\n3,sick\n-2.5,so mid\n",
        "3\tsick\n-2,5\tso mid\n",
        "sick,3.0E+00\nso mid,-25e-1\n",
        "word;valence\nsick;3\nso mid;-2,5\nTotal;0,5\n",
    ],
)
def test_a_lexicon_as_people_save_it(tmp_path, content):
    (path := tmp_path / "words.csv").write_text(content)
    assert read_user_lexicon(path) == {"sick": 3, "so mid": -2.5}


def test_a_lexicon_may_end_in_a_word_that_looks_like_a_summary(tmp_path):
    (path := tmp_path / "words.csv").write_text("sick,3\nmean,-2\n")
    assert read_user_lexicon(path) == {"sick": 3, "mean": -2}


def test_a_series_in_full_width_digits(tmp_path):
    (path := tmp_path / "series.csv").write_text(
        "day,uses\n２０２６－０３－０１,１．５\n２０２６－０３－０２,２０\n", "utf-8"
    )
    assert read_series(path, None)["uses"][1].tolist() == [1.5, 20]
