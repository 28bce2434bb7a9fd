import email
import email.policy
import json

from aiosmtpd.controller import Controller

from streamer.rows import Alert, PostRow, moment
from streamer.sinks import messages
from tests.support import call, free_port, spawn
from tests.support.servers import webhook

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
    assert (body["mrkdwn"], len(body["blocks"])) == (False, 6)
    assert all(
        block["text"]["type"] == "plain_text"
        and len(block["text"]["text"]) <= (150 if block["type"] == "header" else 3000)
        for block in body["blocks"]
    )


def test_posts_cannot_ping_or_format_in_discord():
    body = json.loads(messages.discord_body(ALERT, "opened"))
    (embed,) = body["embeds"]
    quotes = [field["value"] for field in embed["fields"]]
    assert (body["allowed_mentions"], len(quotes)) == ({"parse": []}, 4)
    assert all(r"\*bold\* \[link\]" in quote and len(quote) <= 1024 for quote in quotes)
    assert len("".join([embed["title"], embed["description"], *quotes])) < 6000


def test_posts_cannot_add_headers_to_a_mail():
    sent = messages.email_message(ALERT, "opened", "id", "a@example.com", ["b@example.com"]).as_bytes()
    mail = email.message_from_bytes(sent, policy=email.policy.default)
    assert (mail["Bcc"], mail.get_content_type()) == (None, "text/plain")
    assert "\x1b" not in mail.get_content()
