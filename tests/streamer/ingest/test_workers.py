import pytest

from streamer.ingest.commit import Committer
from streamer.model.events import Cursor, SourceBatch
from streamer.store.cursors import CursorConflictError
from tests.support import background, eventually, feed, spawn, step, summary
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


def test_a_worker_that_has_lost_its_place_writes_nothing(store, scorer):
    committer = Committer(store.db, scorer)
    committer.commit(SourceBatch(cursors=[(0, Cursor("kafka://here", "posts/0", 10))]), [])
    with pytest.raises(CursorConflictError):
        committer.commit(SourceBatch(cursors=[(0, Cursor("kafka://here", "posts/0", 5))], lost=1), [])
    assert ([part.position for part in store.status().partitions], store.status().lost) == ([10], 0)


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
