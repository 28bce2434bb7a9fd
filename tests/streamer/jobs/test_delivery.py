import base64
import json
import time
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from standardwebhooks import Webhook

from streamer import Destination, MoodwatchError, Watch
from streamer.jobs import delivery
from tests.support import DAY, HOUR, START, ask, call, eventually, feed, following, spawn, step, write
from tests.support.servers import webhook

SECRET = "whsec_" + base64.b64encode(b"a secret of thirty-two bytes....").decode()


@pytest.fixture
def fresh(tmp_path):
    """A feed whose mood fell within the last two hours."""
    return write(tmp_path / "fresh.jsonl", feed(50, mood=step(48, -0.7), start=int(time.time()) - 50 * HOUR))


def test_an_alert_is_signed_sent_once_and_leaves_no_secret(fresh, tmp_path, monkeypatch):
    monkeypatch.setenv("MOODWATCH_WEBHOOK_SECRET", SECRET)
    db = tmp_path / "m.db"
    with webhook((500, {}), (429, {"Retry-After": "3"})) as hook:
        logs = "".join(spawn("run", fresh, "--db", db, "--notify", hook.url).stderr for _ in range(2))
    failed, refused, sent = hook.received
    assert Webhook(SECRET).verify(sent.body, sent.headers)["data"]["direction"] == "down"
    assert failed.headers["webhook-id"] == sent.headers["webhook-id"]
    assert sent.at - refused.at >= 3
    assert [(one["state"], one["attempts"]) for one in ask("alerts", "--db", db)[0]["deliveries"]] == [("sent", 3)]
    for trace in (logs.encode(), Path(db).read_bytes()):
        assert b"secret-path" not in trace
        assert SECRET[6:].encode() not in trace


def test_replaying_history_pages_nobody(new_address, tmp_path):
    db = new_address()
    with webhook() as hook:
        call("run", write(tmp_path / "old.jsonl", feed(50, mood=step(48, -0.7))), "--db", db, "--notify", hook.url)
    assert (len(ask("alerts", "--db", db)), hook.received) == (1, [])


def test_a_dead_target_shows_in_status_and_is_tried_again_by_the_next_run(fresh, new_address, tmp_path):
    db, config = new_address(), tmp_path / "moodwatch.toml"
    with webhook((503, {"Retry-After": "11"})) as dead, webhook() as alive, webhook() as other:
        config.write_text(
            f'[targets]\ndead = "{dead.url}"\nalive = "{alive.url}"\nother = "{other.url}"\n'
            '[watches.all]\ntargets = ["dead", "alive"]'
        )
        call("run", fresh, "--db", db, "--config", config)
        assert (len(alive.received), len(other.received)) == (1, 0)
        assert ask("status", "--db", db)[0]["problems"] == ["messages to dead are failing: HTTP 503"]
        time.sleep(1.1)
        call("run", fresh, "--db", db, "--config", config)
    assert (len(dead.received), len(alive.received), ask("status", "--db", db)[0]["problems"]) == (2, 1, [])


@pytest.fixture
def live(store, tmp_path, scorer, monkeypatch):
    """A store whose `tell` runs posts dated in hours from now, and gives the events that a target got from that run."""
    monkeypatch.setattr(delivery, "CHAT_PACE_SECONDS", 0)
    # Detectors know the hour and the weekday, so the clock is put forward to the next time that is like START.
    clock, ahead = time.time, (START - time.time()) % (7 * DAY) + 1
    monkeypatch.setattr(time, "time", lambda: clock() + ahead)
    now = int(time.time()) // 300 * 300

    def posts(since, until, mood=0.0, rate=120, topic="app"):
        made = feed(until - since, rate, lambda _: mood, start=START + int(since * HOUR), topic=topic)
        return [
            one | {"created_at": datetime.fromisoformat(one["created_at"]).timestamp() + now - START} for one in made
        ]

    with webhook() as hook:

        def tell(records=(), dashboard_url=None, **target):
            heard, path = len(hook.received), write(tmp_path / f"{time.time_ns()}.jsonl", records)
            store.run(
                path, scorer=scorer, notify=Destination(hook.url, name="ops", **target), dashboard_url=dashboard_url
            )
            return [one.json.get("type") or one.json["text"] for one in hook.received[heard:]]

        store.posts_of, store.tell, store.received = posts, tell, hook.received
        yield store


def crash(live):
    """Two calm days, then two angry hours."""
    return live.posts_of(-50, -2) + live.posts_of(-2, 0, -0.7)


def test_an_open_alert_is_sent_once_however_long_ago_it_was_found(live):
    live.load(live.posts_of(-60, -9) + live.posts_of(-9, 0, -0.7))
    assert (live.tell(), live.tell()) == (["alert.opened"], [])


def test_an_alert_that_came_and_went_during_downtime_is_not_sent(live):
    assert live.tell(live.posts_of(-60, -12) + live.posts_of(-12, -9, -0.7) + live.posts_of(-9, 0)) == []
    assert [alert.state for alert in live.alerts()] == ["recovered"]


def test_an_alert_in_posts_that_came_late_is_sent(live):
    live.add_watches(Watch("app", "app"))
    live.tell(live.posts_of(-50, -0.75, rate=300) + live.posts_of(-50, 0, rate=60, topic="bus"))
    assert "alert.opened" in live.tell(live.posts_of(-0.75, 0, -0.7, rate=300))


def test_chat_hears_of_an_incident_when_it_opens_gets_much_worse_and_ends(live):
    live.add_watches(*(Watch(f"w{number}", f"app OR x{number}") for number in range(8)))
    stages = [
        live.posts_of(-60, -12, rate=300) + live.posts_of(-12, -8, -0.35, rate=300),
        live.posts_of(-8, -7, -0.7, rate=6000),
        live.posts_of(-7, -6.9, -0.7, rate=30_000),
        live.posts_of(-6.9, 0, rate=300),
    ]
    heard = [live.tell(stage, kind="slack", dashboard_url="https://mood.example.com/") for stage in stages]
    assert [[text.split(" ")[0] for text in texts] for texts in heard] == [["w0:"], ["Much"], [], ["Ended:"]]
    first = json.dumps(live.received[0].json)
    assert "And 3 more in this incident" in first
    assert f"https://mood.example.com/alerts/{live.alerts(watch='w0')[0].id}|" in first


def test_a_webhook_gets_each_alert_of_an_incident(live):
    live.add_watches(Watch("app", "app"))
    assert live.tell(crash(live), dashboard_url="http://127.0.0.1:8000") == ["alert.opened"] * 2
    assert len({one.json["data"]["incident"] for one in live.received}) == 1
    assert all(one.json["url"].endswith(f":8000/alerts/{one.json['data']['id']}") for one in live.received)
    with pytest.raises(MoodwatchError, match="no token"):
        live.tell(dashboard_url="https://token@example.com")


def test_a_watch_and_a_target_choose_by_kind_direction_and_severity(live):
    live.load(live.posts_of(-50, -5, rate=400) + live.posts_of(-5, 0, -0.25, rate=400))
    assert [(alert.kind, alert.direction, alert.severity != "high") for alert in live.alerts()] == [
        ("mood", "down", True)
    ]
    for choice in ({"kinds": ("volume", "silence")}, {"direction": "up"}, {"severity": "high"}):
        live.add_watches(Watch("all", ""))
        assert live.tell(**choice) == []
        live.edit_watch("all", **choice)
        assert live.tell() == []
    live.add_watches(Watch("all", "", kinds=("mood",), direction="down"))
    assert live.tell(kinds=["mood"], direction="down") == ["alert.opened"]


@pytest.mark.parametrize("which", [{"watch": "all"}, {"target": "ops"}], ids=str)
def test_what_is_still_open_is_sent_when_a_snooze_ends(live, which):
    live.snooze("2h", **which)
    assert live.tell(crash(live)) == []
    assert [(one.kind, one.name) for one in live.status().snoozes] == list(which.items())
    live.snooze(None, **which)
    assert (live.tell(), live.status().snoozes) == (["alert.opened"], [])


def test_a_snooze_runs_out_by_itself_while_no_post_comes(live, pipe):
    live.load(crash(live))
    live.snooze(timedelta(seconds=2), watch="all")
    with webhook() as hook, following(live, pipe.path, notify=hook.url):
        assert eventually(lambda: hook.received)[0].json["type"] == "alert.opened"


@pytest.mark.parametrize(("status", "state"), [(400, "failed"), (500, "sent")])
def test_a_refused_message_holds_up_no_other(live, tmp_path, status, state):
    live.add_watches(Watch("app", "app"))
    with webhook((status, {})) as hook:
        live.run(write(tmp_path / "crash.jsonl", crash(live)), notify=Destination(hook.url, name="ops"))
    refused, following_one = (live.alert(one.json["data"]["id"]) for one in hook.received[:2])
    assert refused.id != following_one.id
    assert [alert.deliveries[0].state for alert in (refused, following_one)] == [state, "sent"]
    assert live.status().problems == ["messages to ops are failing: HTTP 400"] * (state == "failed")


def test_a_changed_watch_keeps_what_was_sent_and_pages_no_second_time(live):
    live.add_watches(Watch("app", "app", muted=("bot",)))
    earlier = live.posts_of(-90, -70) + live.posts_of(-70, -67, 0.7) + live.posts_of(-67, -50)
    live.tell(earlier + crash(live))
    _, sent = live.alerts(watch="app")
    call("watch", "add", "app", "app OR login", "--db", live.address)
    assert [alert.direction for alert in live.alerts(watch="app")] == ["up", "down"]
    assert (live.alert(sent.id), live.watch("app").muted, live.tell()) == (sent, ("bot",), [])
    live.edit_watch("app", query="author:ana")
    assert [(alert.id, alert.state) for alert in live.alerts(watch="app")] == [(sent.id, "closed")]
    assert live.tell() == ["alert.ended"]
