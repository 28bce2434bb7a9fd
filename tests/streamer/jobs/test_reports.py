import time
from datetime import datetime
from email import message_from_bytes, policy

import pytest

from streamer import Destination, MoodwatchError, Schedule
from streamer.jobs.reports import last_due
from tests.support import DAY, call, feed, iso, step, write
from tests.support.servers import mail_server, webhook


@pytest.fixture
def recent(tmp_path):
    """Three days up to now, with a fall in the last hours."""
    return write(tmp_path / "recent.jsonl", feed(72, 60, step(68, -0.7), start=int(time.time()) - 3 * DAY))


@pytest.mark.parametrize(
    ("every", "now", "since", "until"),
    [
        ("day", "2026-03-30T08:00+02:00", "2026-03-28T23:00:00Z", "2026-03-29T22:00:00Z"),
        ("day", "2026-03-04T07:59+01:00", "2026-03-01T23:00:00Z", "2026-03-02T23:00:00Z"),
        ("week", "2026-03-04T12:00+01:00", "2026-02-22T23:00:00Z", "2026-03-01T23:00:00Z"),
    ],
)
def test_a_report_covers_whole_days_of_its_zone(every, now, since, until):
    window = last_due(Schedule("ours", "boss", every, tz="Europe/Paris"), datetime.fromisoformat(now).timestamp())
    assert (iso(window.since), iso(window.until)) == (since, until)


def test_a_report_is_sent_once_across_restarts_and_again_if_it_failed(recent, new_address, tmp_path):
    db, config = new_address(), tmp_path / "moodwatch.toml"
    with webhook((503, {})) as hook:
        config.write_text(
            f'[targets.boss]\nurl = "{hook.url}"\nalerts = false\n[reports.daily]\ntarget = "boss"\nevery = "day"'
        )
        with pytest.raises(MoodwatchError, match="the daily report job failed: HTTP 503"):
            call("run", recent, "--db", db, "--config", config)
        for _ in range(2):
            call("run", recent, "--db", db, "--config", config)
    failed, sent = hook.received
    assert (sent.json["type"], failed.headers["webhook-id"]) == ("report", sent.headers["webhook-id"])
    assert sent.json["data"]["summary"][0] in sent.json["data"]["markdown"]


def test_mail_gets_the_page_and_chat_its_summary(recent, store):
    with mail_server() as server, webhook() as hook:
        notify = [
            Destination(f"smtp://{server.address}?to=boss@example.com", name="mail", alerts=False),
            Destination(hook.url, name="chat", kind="slack", alerts=False),
        ]
        store.run(recent, notify=notify, reports=[Schedule(one.name, one.name, "day") for one in notify])
    (mail,), (chat,) = server.received, hook.received
    (page,) = message_from_bytes(mail.content, policy=policy.default).iter_attachments()
    assert ("<svg" in page.get_content(), "There were" in str(chat.json["blocks"])) == (True, True)


def test_a_report_needs_its_target(recent, store):
    with pytest.raises(MoodwatchError, match="the target boss, and there is none"):
        store.run(recent, reports=[Schedule("weekly", "boss")])
