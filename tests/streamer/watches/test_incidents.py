import random

from streamer import Watch
from tests.support import HOUR, START, feed, post

QUIET = feed(110, 120) + feed(110, 12, topic="tram") + feed(110, 12, topic="ferry")


def outcry(topic, hour, hours=3):
    return feed(hours, 200, lambda _: -0.7, start=START + hour * HOUR, topic=topic, seed=1)


def incidents(store):
    """The watches of each."""
    groups = {}
    for alert in store.alerts():
        groups.setdefault(alert.incident, set()).add(alert.watch)
    return sorted(map(sorted, groups.values()))


def test_one_cause_on_many_watches_in_mood_and_volume_is_one_incident(store):
    store.add_watches(Watch("tram", "tram"), Watch("strike", "strike"), Watch("transport", "tram OR ferry"))
    store.load(QUIET + outcry("tram strike", 100))
    assert incidents(store) == [["all", "strike", "tram", "transport"]]
    assert {alert.kind for alert in store.alerts(watch="tram")} == {"mood", "volume"}


def test_two_causes_at_once_are_two_incidents(store):
    store.add_watches(Watch("tram", "tram"), Watch("ferry", "ferry"))
    store.load(QUIET + outcry("tram", 100) + outcry("ferry", 100))
    assert sorted([name for name in names if name != "all"] for names in incidents(store)) == [["ferry"], ["tram"]]


def test_a_later_cause_is_not_swallowed_by_an_open_incident(store):
    store.add_watches(Watch("ferry", "ferry"))
    store.load(QUIET + outcry("tram", 90, 20) + outcry("ferry", 104))
    (first, *_), ferry = store.alerts(), store.alerts(watch="ferry")
    assert (first.watch, first.state) == ("all", "open")
    assert ferry != []
    assert first.incident not in {alert.incident for alert in ferry}


def test_incidents_do_not_depend_on_the_order_of_posts_or_watches(new_store):
    posts, watches = QUIET + outcry("tram strike", 100), [Watch("tram", "tram"), Watch("strike", "strike")]
    at_once, piecemeal = new_store(), new_store()
    at_once.add_watches(*watches)
    at_once.load(posts)
    random.Random(1).shuffle(posts)
    for part, watch in enumerate(watches):
        piecemeal.load(posts[part::2])
        piecemeal.add_watches(watch)
    assert [(one.id, one.incident, one.peak) for one in piecemeal.alerts()] == [
        (one.id, one.incident, one.peak) for one in at_once.alerts()
    ]


def test_a_ring_of_reposts_is_named_with_its_accounts(store):
    text = "RT @boss: Everyone must buy tram shares today"
    ring = [post(text, START + 105 * HOUR + 9 * n, author=f"bot{n % 60}") for n in range(120)]
    store.add_watches(Watch("tram", "tram"))
    store.load(QUIET + ring)
    (alert,) = store.alerts(watch="tram")
    assert (alert.campaign, alert.campaign_text, alert.campaign_accounts) == (True, text, 60)
    store.forget("bot0")
    assert store.alerts(watch="tram")[0].campaign_accounts == 59
