import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from streamer import Monitor, MoodwatchError, Watch
from streamer.store import sqlite
from tests.support import call, dying_in, eventually, feed, post, spawn, step, summary, write

POSTS = feed(96, mood=step(80))


def test_a_job_has_one_holder_at_a_time(store):
    with Monitor(store.address) as other:
        with store.db.job_lock("alerts", wait=True), other.db.job_lock("alerts", wait=False) as while_held:
            pass
        with other.db.job_lock("alerts", wait=False) as afterwards:
            assert (while_held, afterwards) == (False, True)


def test_a_copy_to_either_kind_of_store_is_whole(store, postgres, tmp_path):
    store.add_watches(Watch("coffee", "coffee"))
    store.load([*POSTS, {"likes": 1}])
    assert store.phrases() and store.rejects() and store.alerts()
    for address in (tmp_path / "copy.db", postgres.new_database()):
        call("backup", address, "--db", store.address)
        with Monitor(address) as copy:
            assert (summary(copy), copy.rejects(), copy.phrases(), copy.status().posts) == (
                summary(store),
                store.rejects(),
                store.phrases(),
                len(POSTS),
            )
            assert copy.run(write(tmp_path / "more.jsonl", [POSTS[0], post("more")])).posts == 1
        assert spawn("backup", address, "--db", store.address).returncode == 1


def test_a_copy_in_a_file_is_private_and_lets_readers_in_during_a_run(store, tmp_path):
    store.load(POSTS[:50])
    store.backup(path := tmp_path / "copy.db")
    with closing(sqlite3.connect(path)) as copy:
        assert (path.stat().st_mode & 0o777, *copy.execute("PRAGMA journal_mode").fetchone()) == (0o600, "wal")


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


def test_a_job_frozen_while_it_reads_loses_its_lock(postgres, monkeypatch):
    monkeypatch.setattr("streamer.store.postgres.FROZEN_JOB_SECONDS", 1)
    with Monitor(address := postgres.new_database(), create=True) as frozen, Monitor(address) as other:

        def takes_over():
            with other.db.job_lock("alerts", wait=False) as is_ours:
                return is_ours

        with pytest.raises(MoodwatchError), frozen.db.job_lock("alerts", wait=True), frozen.db.reading():
            assert not takes_over()
            eventually(takes_over, 20)


def test_a_killed_backup_leaves_no_store_and_can_be_made_again(store, postgres, tmp_path):
    store.load(POSTS[:50])
    dying = dying_in("streamer.store.mood", "total")
    for address in (tmp_path / "copy.db", postgres.new_database()):
        assert spawn("backup", address, "--db", store.address, command=dying).returncode == -9
        with pytest.raises(MoodwatchError, match="there is no store"):
            Monitor(address)
        assert store.backup(address) == 50
    assert [path.name for path in tmp_path.glob("*copy*")] == ["copy.db"]


def test_a_commit_is_on_the_disk_before_it_counts(tmp_path):
    with Monitor(tmp_path / "m.db", create=True) as monitor:
        assert monitor.db.value("PRAGMA synchronous") == 2  # FULL
