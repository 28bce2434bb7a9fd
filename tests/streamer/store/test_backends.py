import gzip
import json
import os
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from streamer import Monitor, MoodwatchError, Scorer, Watch
from streamer.ingest.commit import Committer
from streamer.jobs import maintenance
from streamer.model.events import Cursor, SourceBatch
from streamer.store import sqlite
from streamer.store.cursors import CursorConflictError
from tests.support import CASES, background, call, eventually, feed, post, spawn, step, summary, write
from tests.support.faults import Fleet
from tests.support.topics import Topic

POSTS = feed(96, mood=step(80))


def test_workers_that_suffer_faults_leave_what_a_clean_run_does(own_broker, postgres, new_store):
    clean, shared = new_store(), new_store()
    clean.load(POSTS)
    own = (
        ["restart_postgres", "freeze", "restart_broker"]
        if "://" in shared.address
        else ["fill_disk", "lock_sqlite", "add_partitions"]
    )
    with Fleet(Topic(own_broker), shared, own_broker, postgres, 2) as fleet:
        fleet.suffer([*own, "kill", "rebalance", "kill"], POSTS)
    assert summary(shared) == summary(clean)
    assert shared.status().duplicates == 0


def test_a_worker_that_has_lost_its_place_writes_nothing(store):
    committer = Committer(store.db, "any")
    committer.commit(SourceBatch(cursors=[(0, Cursor("kafka://here", "posts/0", 10))]), [])
    with pytest.raises(CursorConflictError):
        committer.commit(SourceBatch(cursors=[(0, Cursor("kafka://here", "posts/0", 5))], lost=1), [])
    assert ([part.position for part in store.status().partitions], store.status().lost) == ([10], 0)


def test_a_job_has_one_holder_at_a_time(store):
    with Monitor(store.address) as other:
        with store.db.job_lock("alerts", wait=True), other.db.job_lock("alerts", wait=False) as while_held:
            pass
        with other.db.job_lock("alerts", wait=False) as afterwards:
            assert (while_held, afterwards) == (False, True)


def test_workers_share_a_topic_and_die_with_their_parent(broker, new_store):
    clean, shared, topic = new_store(), new_store(), Topic(broker, 4)
    clean.load(POSTS)
    topic.send(POSTS)
    assert (
        f"stored {len(POSTS):,} new"
        in spawn("run", topic.url, "--workers", 2, "--until-idle", "--db", shared.address).stderr
    )
    assert summary(shared) == summary(clean)
    with (
        background("run", topic.url, "--workers", 2, "--db", shared.address, start_new_session=True) as parent,
        topic.admin() as admin,
    ):
        group = f"moodwatch-{shared.db.value('SELECT value FROM counters WHERE name = ?', 'store'):x}"
        eventually(lambda: len(admin.describe_groups([group])[group]["members"]) == 2)
        parent.kill()
        assert parent.communicate(timeout=20)  # its children hold the pipe open for as long as they live


def test_a_copy_to_either_kind_of_store_is_whole(store, postgres, tmp_path):
    store.add_watches(Watch("coffee", "coffee"))
    store.load([*POSTS, {"likes": 1}])
    for address in (tmp_path / "copy.db", postgres.new_database()):
        call("backup", address, "--db", store.address)
        with Monitor(address) as copy:
            assert (summary(copy), copy.rejects(), copy.cycles(), copy.status().posts) == (
                summary(store),
                store.rejects(),
                store.cycles(),
                len(POSTS),
            )
            assert copy.run(write(tmp_path / "more.jsonl", [POSTS[0], post("more")])).posts == 1
        assert spawn("backup", address, "--db", store.address).returncode == 1


def test_the_log_stays_bounded_under_readers_that_never_all_rest(tmp_path, monkeypatch, scorer):
    monkeypatch.setattr(sqlite, "WAL_BYTES", 100_000)
    path, done, sizes = tmp_path / "m.db", threading.Event(), []

    def read():
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            while not done.is_set():
                connection.executescript("BEGIN; SELECT count(*) FROM posts")
                done.wait(0.03)
                connection.execute("COMMIT")

    with Monitor(path, create=True) as monitor:
        readers = [threading.Thread(target=read) for _ in range(3)]
        for reader in readers:
            reader.start()
        for first in range(0, 6000, 500):
            monitor.run(write(tmp_path / "part.jsonl", POSTS[first : first + 500]), scorer=scorer)
            sizes.append(Path(f"{path}-wal").stat().st_size)
        done.set()
        for reader in readers:
            reader.join()
    assert max(sizes) < 3_000_000


def test_logs_can_be_json_and_hold_no_password(tmp_path, postgres):
    url = postgres.new_database().replace("moodwatch@", "moodwatch:hunter2@")
    logs = spawn("run", write(tmp_path / "a.jsonl", [post("a")]), "--db", url, "--log-format", "json").stderr
    assert json.loads(logs.splitlines()[-1])["message"].startswith("stored 1 new")
    assert "hunter2" not in logs + spawn("status", "--db", url + "missing").stderr


@pytest.mark.parametrize("saved", sorted(CASES.glob("formats/*.db.gz")), ids=os.path.basename)
def test_a_store_of_each_released_format_opens_whole(saved, tmp_path, scorer):
    (tmp_path / "old.db").write_bytes(gzip.decompress(saved.read_bytes()))
    posts = feed(30, 20, step(24, -0.7))
    with Monitor(tmp_path / "old.db") as old:
        assert [row.text for row in old.posts('"by the pool"')][::-1] == [
            one["text"] for one in posts if "by the pool" in one["text"]
        ]
        assert [row.id for row in old.posts(f"author:{posts[0]['author']}")] == [posts[0]["id"]]
        assert (sum(row.posts for row in old.mood()), [alert.kind for alert in old.alerts()]) == (len(posts), ["mood"])
        assert old.run(write(tmp_path / "again.jsonl", [*posts, post("new")]), scorer=scorer).posts == 1


@pytest.mark.parametrize("saved", sorted(CASES.glob("formats/*.model")), ids=os.path.basename)
def test_a_model_of_each_released_format_still_scores(saved):
    assert [row.label for row in Scorer(saved).score_many(["the bus is lovely", "the bus is awful"])] == [
        "positive",
        "negative",
    ]


def test_forgetting_fails_while_a_reader_keeps_the_text_in_the_log(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "BUSY_SECONDS", 0.2)
    with Monitor(path := tmp_path / "m.db", create=True) as monitor:
        monitor.run(write(tmp_path / "feed.jsonl", [post("a zebra crossed", id="1", author="ana")]))
        with closing(sqlite3.connect(path)) as reader, pytest.raises(MoodwatchError, match="run forget again"):
            reader.execute("BEGIN").execute("SELECT * FROM posts").fetchall()
            maintenance.forget(monitor.db, "ana")
        maintenance.forget(monitor.db, "ana")
        assert not any(b"zebra" in file.read_bytes() for file in tmp_path.glob("m.db*") if file.is_file())


def test_many_inserts_in_one_transaction_leave_no_locks_behind(postgres):
    with Monitor(postgres.new_database(), create=True) as monitor, monitor.db.writing():
        for seq in range(50):
            monitor.db.insert_new("gone", {"seq": [seq // 2]})
        assert (
            monitor.db.value(
                "SELECT count(*) FROM pg_locks WHERE locktype = 'transactionid' AND pid = pg_backend_pid()"
            )
            == 1
        )


def test_a_job_frozen_while_it_reads_loses_its_turn(postgres, monkeypatch):
    monkeypatch.setattr("streamer.store.postgres.FROZEN_JOB_SECONDS", 1)
    with Monitor(address := postgres.new_database(), create=True) as frozen, Monitor(address) as other:

        def takes_over():
            with other.db.job_lock("alerts", wait=False) as is_ours:
                return is_ours

        with pytest.raises(MoodwatchError), frozen.db.job_lock("alerts", wait=True), frozen.db.reading():
            assert not takes_over()
            eventually(takes_over, 20)
