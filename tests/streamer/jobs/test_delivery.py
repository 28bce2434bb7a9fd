import base64
import email
import email.policy
import json
import time
from pathlib import Path

import pytest
from aiosmtpd.controller import Controller
from standardwebhooks import Webhook

from streamer.rows import Alert, PostRow, moment
from streamer.sinks import messages
from tests.support import HOUR, ask, call, feed, free_port, spawn, step, write
from tests.support.servers import webhook

SECRET = "whsec_" + base64.b64encode(b"a secret of thirty-two bytes....").decode()
HOSTILE = "<!channel> @everyone *bold* [link](https://example.com) \x1b[2J\r\nBcc: x@example.com =?utf-8?q?=0A?= " * 40
NOW = moment(0)
ALERT = Alert(
    "1",
    "all",
    "author",
    "down",
    NOW,
    NOW,
    0.1,
    -0.2,
    9,
    9,
    [HOSTILE],
    [PostRow("1", NOW, "ana", HOSTILE, "negative", -1, "en", None)] * 4,
    False,
    "open",
    subject=HOSTILE,
)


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
        assert ask("status", "--db", db)[0]["problems"] == ["dead: HTTP 503"]
        time.sleep(1.1)
        call("run", fresh, "--db", db, "--config", config)
    assert (len(dead.received), len(alive.received), ask("status", "--db", db)[0]["problems"]) == (2, 1, [])


def test_one_command_tries_every_kind_of_target(tmp_path):
    class Mailbox(list):
        async def handle_DATA(self, server, session, envelope):  # noqa: N802
            self.append(envelope)
            return "250 OK"

    (server := Controller(mailbox := Mailbox(), "127.0.0.1", free_port())).start()
    with webhook() as hook:
        tables = [
            f'[targets.{kind}]\nkind = "{kind}"\nurl = "{hook.url}"\n' for kind in ("webhook", "slack", "discord")
        ]
        (tmp_path / "c.toml").write_text("".join(tables))
        call(
            "test-alert",
            "--config",
            tmp_path / "c.toml",
            "--notify",
            f"smtp://127.0.0.1:{server.port}?to=ana+mood@example.com",
        )
    server.stop()
    assert [next(iter(one.json)) for one in hook.received] == ["type", "text", "embeds"]
    assert hook.received[2].path.endswith("?wait=true")
    assert [envelope.rcpt_tos for envelope in mailbox] == [["ana+mood@example.com"]]
    assert spawn("test-alert", "--notify", hook.url).returncode == 1


def test_posts_cannot_ping_or_format_in_slack():
    body = json.loads(messages.slack_body(ALERT, "opened"))
    assert "<" not in json.dumps(body)
    assert body["mrkdwn"] is False
    assert all(
        block["text"]["type"] == "plain_text"
        and len(block["text"]["text"]) <= (150 if block["type"] == "header" else 3000)
        for block in body["blocks"]
    )


def test_posts_cannot_ping_or_format_in_discord():
    body = json.loads(messages.discord_body(ALERT, "opened"))
    (embed,) = body["embeds"]
    quotes = [field["value"] for field in embed["fields"]]
    assert body["allowed_mentions"] == {"parse": []}
    assert all(r"\*bold\* \[link\]" in quote and len(quote) <= 1024 for quote in quotes)
    assert len("".join([embed["title"], embed["description"], *quotes])) < 6000


def test_posts_cannot_add_headers_to_a_mail():
    sent = messages.email_message(ALERT, "opened", "id", "a@example.com", ["b@example.com"]).as_bytes()
    mail = email.message_from_bytes(sent, policy=email.policy.default)
    assert (mail["Bcc"], mail.get_content_type()) == (None, "text/plain")
    assert "\x1b" not in mail.get_content()
