import json
import subprocess
import time

import pytest

from streamer import MoodwatchError, Watch
from streamer.ingest.watermark import watermark
from streamer.model.events import Cursor
from streamer.store import cursors
from streamer.watches.partitions import partition_alerts
from tests.support import DAY, HOUR, START, background, eventually, feed, iso, post, step

QUIET = feed(120)


def kinds(store, **asked):
    return [(alert.kind, alert.direction) for alert in store.alerts(**asked)]


@pytest.mark.parametrize(("size", "direction"), [(-0.5, "down"), (0.5, "up")])
def test_a_lasting_step_is_exactly_one_alert(store, size, direction):
    store.load(feed(170, mood=step(100, size)))
    (alert,) = store.alerts()
    assert (alert.watch, alert.kind, alert.direction, alert.state) == ("all", "mood", direction, "new normal")
    assert abs(alert.started_at.timestamp() - START - 100 * HOUR) < HOUR


def test_an_alert_says_why_and_uses_no_later_post(new_store):
    posts = sorted(
        QUIET + feed(20, 50, lambda _: -0.7, start=START + 100 * HOUR, topic="horrible strike, so"),
        key=lambda one: one["created_at"],
    )
    whole, early = new_store(), new_store()
    whole.load(posts)
    (alert,) = whole.alerts()
    assert "strike" in alert.terms[0]
    assert "strike" in alert.examples[0].text
    assert (alert.before > alert.after, alert.state, alert.campaign) == (True, "open", False)
    assert alert.posts == alert.authors > 8
    early.load([one for one in posts if one["created_at"] < iso(alert.detected_at.timestamp())])
    assert [(one.id, one.after, one.posts) for one in early.alerts()] == [(alert.id, alert.after, alert.posts)]


@pytest.mark.parametrize(
    "nth",
    [
        lambda n: {"text": f"awful horrible service, complaint {n}", "author": "loud"},
        lambda n: {"text": f"RT @ana: awful horrible service {n}", "author": f"fan{n}"},
        lambda n: {"text": f"Awful horrible service{'!' * (n % 5)} https://example.com/{n}", "author": f"bot{n}"},
    ],
    ids=["one loud account", "reposts", "copies"],
)
def test_one_voice_is_no_change_of_mood(store, nth):
    store.load(QUIET + [post("", START + 110 * HOUR + 12 * n, id=f"extra{n}") | nth(n) for n in range(300)])
    assert kinds(store) == [("volume", "up")]


def test_a_pasted_campaign_is_flagged(store):
    store.load(
        QUIET
        + [
            post(
                "Everyone must sign the petition against the new bridge today", START + 110 * HOUR + n, author=f"bot{n}"
            )
            for n in range(600)
        ]
    )
    assert [(alert.kind, alert.campaign, alert.state) for alert in store.alerts()] == [("volume", True, "recovered")]


def test_a_feed_that_stops_is_a_silence(store):
    store.load(feed(100) + feed(5, start=START + 104 * HOUR))
    (alert,) = store.alerts()
    assert (alert.kind, alert.state) == ("silence", "recovered")
    assert alert.detected_at.timestamp() < START + 101 * HOUR


def test_a_post_dated_ahead_counts_in_its_own_window_and_alerts_go_on(store):
    posts = feed(110, mood=step(100))
    store.load(
        [*posts[:11_000], post("from the future", time.time() + 5 * HOUR), post("some hours ahead", START + 130 * HOUR)]
    )
    assert store.status().watched_until.timestamp() < START + 100 * HOUR
    store.load(posts[11_000:])
    assert kinds(store) == [("mood", "down")]
    assert sum(row.posts for row in store.mood(since=iso(START + 129 * HOUR), by="month")) == 2


def test_a_resend_of_the_last_fifty_minutes_changes_nothing(store):
    posts = feed(103, mood=step(100))
    store.load(posts)
    before = store.alerts(), store.mood(), store.status().watched_until
    store.load(posts[-100:])
    assert (store.alerts(), store.mood(), store.status().watched_until) == before
    assert len(before[0]) == 1


def test_old_posts_then_quiet_closes_windows_on_event_time(store):
    posts = feed(103, mood=step(100))
    with background("run", "-", "--db", store.address, stdin=subprocess.PIPE) as process:
        process.stdin.writelines(json.dumps(one) + "\n" for one in posts)
        process.stdin.flush()
        eventually(lambda: (until := store.status().watched_until) and iso(until.timestamp()) > posts[-1]["created_at"])
        assert store.status().watched_until.timestamp() <= START + 103 * HOUR
        assert kinds(store) == [("mood", "down")]


def test_a_watch_added_later_finds_what_it_would_have(new_store):
    posts = QUIET + feed(120, 30, step(100, -0.7), topic="tram")
    early, late = new_store(), new_store()
    early.add_watches(Watch("tram", "tram"))
    for monitor in (early, late):
        monitor.load(posts)
    assert late.preview("tram").alerts == 1
    late.add_watches(Watch("tram", "tram"))
    assert late.alerts() == early.alerts()
    assert kinds(late, watch="tram") == [("mood", "down")]
    late.remove_watch("tram")
    assert "tram" not in {alert.watch for alert in late.alerts()}


def test_muted_authors_are_left_out(store):
    store.add_watches(Watch("muted", "stop", muted=("Bot",)))
    store.load(QUIET + [post(f"stop {n}", START + 110 * HOUR + n, author="bot") for n in range(600)])
    assert [alert.watch for alert in store.alerts()] == ["all"]


def test_only_named_authors_raise_alerts_but_any_has_a_profile(store):
    store.add_watches(Watch("class", "author:ana OR author:bo"))
    pupils = {
        "ana": feed(60 * 24, 0.3, step(45 * 24, -0.7), seed=1),
        "bo": feed(40 * 24, 0.3, seed=2),
        "cy": feed(60 * 24, 0.3, step(45 * 24, -0.7), seed=3),
    }
    store.load([one | {"author": name} for name, posts in pupils.items() for one in posts])
    assert {(alert.kind, alert.subject, alert.measure, alert.direction) for alert in store.alerts(watch="class")} == {
        ("author", "ana", "mood", "down"),
        ("author", "bo", "silence", "down"),
    }
    profile = store.author("CY")
    assert (profile.posts, [(change.measure, change.direction) for change in profile.changes]) == (
        len(pupils["cy"]),
        [("mood", "down")],
    )


@pytest.mark.parametrize(
    "watch", [Watch("all", "x"), Watch("empty", " "), Watch("<b>", "x"), Watch("open", '"x'), Watch("never", "x", 0)]
)
def test_a_bad_watch_is_refused(store, watch):
    with pytest.raises(MoodwatchError):
        store.add_watches(watch)
    assert [one.name for one in store.watches()] == ["all"]


def report(store, partition, event_time, arrived_at, *, behind=False):
    with store.db.writing():
        cursors.move(
            store.db, 0, Cursor("kafka://here", partition, 0, "", 0, behind, int(event_time), arrived_at, time.time())
        )


def test_detection_waits_for_a_backlog_but_not_for_an_idle_partition(store):
    now = time.time()
    report(store, "busy", now, now)
    report(store, "idle", now - DAY, now - DAY)
    assert now - watermark(store.db, now) < 62
    report(store, "slow", now - HOUR, now, behind=True)
    assert HOUR <= now - watermark(store.db, now) < HOUR + 62


def test_one_silent_partition_is_an_alert_until_it_resumes(store):
    now = int(time.time())

    def states():
        with store.db.writing():
            partition_alerts(store.db, now)
        return [(alert.kind, alert.subject, alert.state) for alert in store.alerts()]

    for at in range(now - 2000, now - 1500, 10):
        report(store, "posts/1", at, at)
    report(store, "posts/0", now, now)
    assert states() == states() == [("silence", "kafka://here/posts/1", "open")]
    report(store, "posts/1", now, now)
    assert states() == [("silence", "kafka://here/posts/1", "recovered")]


@pytest.mark.parametrize(
    ("watch", "cause"), [(Watch("bag OR luggage", "bags"), "comes first"), (Watch("a", "b", muted="bot"), "tuples")]
)
def test_a_mistaken_watch_is_refused(store, watch, cause):
    with pytest.raises(MoodwatchError, match=cause):
        store.add_watches(watch)


def test_an_authors_alerts_count_only_what_the_watch_matches(store):
    store.add_watches(Watch("ana", "author:ana NOT football"), Watch("fan", "author:ana football"))
    posts = feed(30 * 24, 0.5) + feed(30 * 24, 0.5, step(25 * 24, -0.7), topic="football")
    store.load([one | {"author": "ana"} for one in posts] + feed(30 * 24, 5, seed=4))
    assert [(alert.watch, alert.kind, alert.measure) for alert in store.alerts() if alert.watch != "all"] == [
        ("fan", "author", "mood")
    ]


def test_terms_and_examples_come_from_around_the_change(store):
    later = feed(10, 200, lambda _: -0.7, start=START + 110 * HOUR, topic="horrible compensation")
    store.load(feed(120, mood=step(100)) + later)
    alert = store.alerts()[0]
    assert not any("compensation" in term for term in alert.terms)
    assert 0 < max(one.created_at for one in alert.examples).timestamp() - START - 100 * HOUR < 3 * HOUR
