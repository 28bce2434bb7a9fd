import csv
import io
import json
import os
import pty
import sqlite3
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support import DAY, HOUR, SMALL_BATCHES, START, ask, call, feed, iso, post, spawn, step, write

READING = [
    "status",
    "rejects",
    "posts",
    "mood",
    "alerts",
    "trend coffee",
    "rising",
    "cycles",
    "phrases",
    "phrases by",
    "targets",
    "related --propose",
    "watch list",
    "watch preview coffee",
    "author ana",
]


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    mornings = [one for day in range(6) for one in feed(2, 40, start=START + day * DAY, topic="sunrise,")]
    praise = "superb fantastic brilliant amazing awesome perfect beautiful delightful splendid zorptastic".split()
    slang = [post(f"what a truly {praise[n % 10]} show we saw, {n}", START + 2500 * n) for n in range(200)]
    posts = [
        *feed(144, mood=step(138)),
        *mornings,
        *slang,
        *feed(6, start=START + 138 * HOUR, topic="strike,"),
        post('=HYPERLINK("x") \x1b[2J\x9b\u202e\u2028 awful', START + 144 * HOUR, author="ana", id="@id"),
    ]
    call("run", write(folder / "feed.jsonl", [*posts, {"\x1b[2J": 1}]), "--db", folder / "m.db")
    return folder / "m.db"


@pytest.mark.parametrize("command", READING)
def test_every_reading_command_in_every_style_keeps_text_as_text(db, command):
    table, as_json, as_csv = (call(*command.split(), "--db", db, *style) for style in ([], ["--json"], ["--csv"]))
    rows = list(csv.DictReader(io.StringIO(as_csv)))
    assert [list(row) for row in rows] == [list(json.loads(line)) for line in as_json.splitlines()] != []
    assert not set("\x1b\x9b\u202e") & set(table + as_json + as_csv)
    assert not any(value.startswith(("=", "@")) for row in rows for value in row.values())


def test_a_nested_value_is_json_in_csv(db):
    (row,) = csv.DictReader(io.StringIO(call("status", "--db", db, "--csv")))
    assert json.loads(row["feed"]) == ask("status", "--db", db)[0]["feed"]


@pytest.mark.parametrize("command", [command for command in READING if command != "author ana"])
def test_reading_commands_work_on_an_empty_store(store, command):
    has_a_row = command in ("status", "watch list", "watch preview coffee")
    assert len(ask(*command.split(), "--db", store.address)) == has_a_row


def test_progress_is_a_bar_at_a_terminal(tmp_path):
    ours, theirs = pty.openpty()
    command = [*SMALL_BATCHES, "run", write(tmp_path / "feed.jsonl", feed(20))]
    with subprocess.Popen(command, stderr=theirs, cwd=tmp_path, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # the terminal was closed
            while piece := os.read(ours, 4096):
                shown += piece
    assert (process.returncode, b"100%" in shown, b"new posts" in shown.splitlines()[-1]) == (0, True, True)


def test_score_gives_a_row_for_each_input_in_order(tmp_path):
    rows = ask(
        "score",
        "--input",
        write(tmp_path / "texts.jsonl", [{"text": "love it"}, {"text": ""}, {"text": "hate it", "date": "03/04/2026"}]),
    )
    assert [row["text"] for row in rows] == ["love it", "", "hate it"]
    assert "negated" in call("explain", "not good")


@pytest.mark.parametrize(
    ("args", "status", "cause"),
    [
        ("status", 1, "there is no store"),
        ("run missing.csv", 1, "there is no file"),
        ("run ftp://example", 1, "no ftp:// source"),
        ("run - --watch a=(", 2, "bad query"),
        ("run - --keep soon", 2, "--keep"),
        ("run - --tz Mars/Base", 2, "no time zone"),
        ("run localhost:9092/posts", 1, "kafka://localhost:9092/posts"),
        ("--db my.db mood", 2, "after the command"),
        ("watch add bus bus --target nope", 2, "no target nope"),
        ("score a --model missing", 1, "there is no model"),
        ("mood --by fortnight", 2, "--by"),
    ],
)
def test_an_error_is_a_line_and_makes_no_store(tmp_path, args, status, cause):
    done = spawn(*args.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (status, "", [])
    assert cause in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


def test_a_run_with_nothing_but_rejects_fails(tmp_path):
    assert spawn("run", write(tmp_path / "bad.jsonl", [{"likes": 1}]), cwd=tmp_path).returncode == 1


def test_options_come_from_the_environment_and_the_config_file(tmp_path, monkeypatch):
    (config := tmp_path / "moodwatch.toml").write_text(
        'db = "beside.db"\n[fields]\ntext = "words"\n[watches]\ntea = "tea OR chai"'
    )
    monkeypatch.setenv("MOODWATCH_CONFIG", str(config))
    call("run", write(tmp_path / "feed.jsonl", [{"words": "tea"}]))
    assert [row["name"] for row in ask("watch", "list", "--db", tmp_path / "beside.db")] == ["all", "tea"]
    config.write_text('databse = "typo.db"')
    assert "unknown field `databse`" in spawn("status").stderr


def test_what_is_not_our_store_is_refused_untouched(tmp_path, db):
    newer, foreign, text = (tmp_path / name for name in ("newer.db", "foreign.db", "notes.txt"))
    newer.write_bytes(db.read_bytes())
    for path, sql in (
        (newer, "INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('moodwatch', 'version 99')"),
        (foreign, "CREATE TABLE posts (id)"),
    ):
        (connection := sqlite3.connect(path, isolation_level=None)).execute(sql)
        connection.close()
    text.write_text("precious notes " * 100)
    for path, cause in (
        (newer, "newer moodwatch"),
        (foreign, "not a moodwatch store"),
        (text, "not a moodwatch store"),
    ):
        before = path.read_bytes()
        assert cause in spawn("watch", "add", "a", "b", "--db", path).stderr
        assert path.read_bytes() == before
    assert db.stat().st_mode & 0o777 == 0o600


def test_reading_commands_leave_slow_libraries_alone(db):
    run = f"moodwatch(['mood', '--db', {str(db)!r}], standalone_mode=False)"
    program = f"import sys; from streamer.cli import moodwatch; {run}; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "numpy" in loaded
    assert not loaded & {"kafka", "numba", "sklearn", "starlette", "httpx"}


def test_the_demo_finds_its_drop_and_its_cycles():
    shown = call("demo")
    assert all(part in shown for part in ("synthetic", "mood fell", "login", "lunar", "yearly"))


@pytest.mark.parametrize(
    ("args", "hint"),
    [
        ("posts bag or luggage", "write OR"),
        ("score my.csv", "--input"),
        ("cycles my.csv", "--series"),
        ("alerts --since 1d", "posts run from 2025-03-01 to 2025-03-01"),
    ],
)
def test_a_likely_slip_gets_a_hint(tmp_path, args, hint):
    call("run", write(tmp_path / "my.csv", [post("my bag")]), "--db", tmp_path / "moodwatch.db")
    done = spawn(*args.split(), cwd=tmp_path)
    assert (done.returncode, hint in done.stderr) == (0, True), done.stderr


def test_a_range_applies_to_an_outside_series(tmp_path):
    days = [
        f"{iso(START + number * DAY)},{50 + number % 11 + 40 * (number < 100 and number % 7 == 0)}"
        for number in range(200)
    ]
    (path := tmp_path / "series.csv").write_text("\n".join(["day,uses", *days]))
    early, late = (
        {row["name"] for row in ask("cycles", "--series", path, side, iso(START + 100 * DAY))}
        for side in ("--until", "--since")
    )
    assert ("weekly" in early, "weekly" in late) == (True, False)


def test_logs_can_be_json_and_hold_no_password(tmp_path, postgres):
    url = postgres.new_database().replace("moodwatch@", "moodwatch:hunter2@")
    logs = spawn("run", write(tmp_path / "a.jsonl", [post("a")]), "--db", url, "--log-format", "json").stderr
    assert json.loads(logs.splitlines()[-1])["message"].startswith("stored 1 new")
    assert "hunter2" not in logs + spawn("status", "--db", url + "missing").stderr
