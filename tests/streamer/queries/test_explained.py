"""The reasons of past alerts are worked out when they are first needed."""

from streamer.store import alerts
from tests.support import DAY, HOUR, START, feed, iso, step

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
