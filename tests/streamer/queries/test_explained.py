"""The reasons of past alerts are worked out when they are first needed."""

from concurrent.futures import ThreadPoolExecutor

from streamer.store import alerts
from tests.support import DAY, HOUR, START, feed, iso, post, step

STRIKE = feed(96, mood=step(64)) + feed(8, 40, lambda _: -0.7, start=START + 64 * HOUR, topic="horrible strike, so")


def test_history_is_explained_once_when_it_is_read(store):
    store.load(STRIKE)
    assert not any(alert.reasons.examples for alert in alerts.listed(store.db))
    counts = [alert.reasons.posts for alert in alerts.listed(store.db)]
    found = store.alerts()
    assert "strike" in " ".join(found[0].terms)
    assert [alert.posts for alert in found] == counts
    assert all(alert.reasons.examples for alert in alerts.listed(store.db))


def test_an_alert_is_explained_before_its_posts_are_pruned(store):
    store.load(STRIKE)
    assert store.prune(iso(START + 4 * DAY))
    assert "strike" in " ".join(store.alerts()[0].terms)


def test_the_id_of_an_alert_that_has_moved_gives_the_one_in_its_place(store):
    store.load([one for one in STRIKE if "strike" not in one["text"]])
    old = next(alert for alert in store.alerts() if alert.measure == "mood")
    store.load(STRIKE)
    new = store.alert(old.id)
    assert (new.measure, new.direction) == ("mood", "down")
    assert new.detected_at < old.detected_at
    assert store.acknowledge(old.id).acknowledged_at


def test_forgetting_someone_leaves_a_pruned_alert_its_other_reasons(store):
    store.load([*STRIKE, post("what a horrible day", START + 95 * HOUR, author="eve")])
    store.prune(iso(START + 3 * DAY))
    before = store.alerts()[0]
    store.forget("eve")
    after = store.alerts()[0]
    assert (after.posts, after.authors) == (before.posts, before.authors) != (0, 0)
    assert "strike" in " ".join(after.terms)


def test_alerts_read_in_a_snapshot_are_explained_and_hold_up_no_writer(store):
    store.load(STRIKE)
    with store.snapshot(), ThreadPoolExecutor(1) as other:
        assert store.alerts()[0].terms
        other.submit(store.snooze, "1h", watch="all").result(timeout=5)


def test_a_reader_who_may_not_write_gets_the_reasons_too(store):
    store.load(STRIKE)
    store.db.execute("SET default_transaction_read_only = on" if "://" in store.address else "PRAGMA query_only = ON")
    assert store.alerts()[0].terms
