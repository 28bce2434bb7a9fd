import email
import email.policy
import json
import re

import pytest
from aiosmtpd.smtp import AuthResult
from apprise.plugins import pagerduty

from streamer import Destination, MoodwatchError, send_test_alert
from streamer.rows import Alert, PostRow, moment
from streamer.sinks import messages
from streamer.sinks.errors import Fault, SendError
from streamer.sinks.senders import send
from tests.support import call, spawn
from tests.support.servers import mail_server, webhook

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
NOTICE = messages.Notice("id", "opened", ALERT, [ALERT] * 40)


def test_one_command_tries_every_kind_of_target(tmp_path):
    with webhook() as hook, mail_server() as mail:
        tables = [
            f'[targets.{kind}]\nkind = "{kind}"\nurl = "{hook.url}"\n' for kind in ("webhook", "slack", "discord")
        ]
        (tmp_path / "c.toml").write_text("".join(tables))
        call(
            "test-alert", "--config", tmp_path / "c.toml", "--notify", f"smtp://{mail.address}?to=ana+mood@example.com"
        )
    assert [next(iter(one.json)) for one in hook.received] == ["type", "text", "embeds"]
    assert hook.received[2].path.endswith("?wait=true")
    assert re.fullmatch(r"DiscordBot \(.+, [\d.]+\)", hook.received[2].headers["user-agent"])
    assert [envelope.rcpt_tos for envelope in mail.received] == [["ana+mood@example.com"]]
    assert spawn("test-alert", "--notify", hook.url).returncode == 1


def test_posts_cannot_ping_or_format_in_slack():
    body = json.loads(messages.slack_body(NOTICE))
    assert "<" not in json.dumps(body)
    assert (body["mrkdwn"], len(body["blocks"])) == (False, 6)
    assert all(
        block["text"]["type"] == "plain_text"
        and len(block["text"]["text"]) <= (150 if block["type"] == "header" else 3000)
        for block in body["blocks"]
    )


def test_posts_cannot_ping_or_format_in_discord():
    body = json.loads(messages.discord_body(NOTICE))
    (embed,) = body["embeds"]
    quotes = [field["value"] for field in embed["fields"]]
    assert (body["allowed_mentions"], len(quotes)) == ({"parse": []}, 4)
    assert all(r"\*bold\* \[link\]" in quote and len(quote) <= 1024 for quote in quotes)
    assert len("".join([embed["title"], embed["description"], *quotes])) < 6000


def test_posts_cannot_add_headers_to_a_mail():
    sent = messages.email_message(NOTICE, "a@example.com", ["b@example.com"]).as_bytes()
    mail = email.message_from_bytes(sent, policy=email.policy.default)
    assert (mail["Bcc"], mail.get_content_type()) == (None, "text/plain")
    assert "\x1b" not in mail.get_content()


def fault_of(url, **settings):
    with pytest.raises(SendError) as raised:
        send(Destination(url, **settings), NOTICE)
    return raised.value


@pytest.mark.parametrize(
    ("kind", "reply", "fault"),
    [
        ("webhook", (400, {}), Fault.PERMANENT),
        ("webhook", (410, {}), Fault.PERMANENT),
        ("webhook", (404, {}), Fault.MESSAGE),
        ("webhook", (500, {}), Fault.MESSAGE),
        ("webhook", (302, {"Location": "http://[bad"}), Fault.MESSAGE),
        ("discord", (404, {}), Fault.PERMANENT),
        ("discord", (429, {}, b"[" * 9000), Fault.TARGET),
        ("discord", (429, {}, b'{"retry_after": "nan"}'), Fault.TARGET),
        ("discord", (429, {"Content-Encoding": "gzip"}, b"not gzip"), Fault.TARGET),
        ("slack", (503, {"Retry-After": f"Mon, 01 Jan {'9' * 20} 00:00:00 GMT"}), Fault.TARGET),
    ],
)
def test_what_follows_from_each_answer(kind, reply, fault):
    with webhook(reply) as hook:
        error = fault_of(hook.url, kind=kind)
    assert (error.fault, error.wait) == (fault, 0)


def test_discord_says_in_its_body_how_long_to_wait():
    with webhook((429, {}, b'{"retry_after": 2.5}')) as hook:
        assert fault_of(hook.url, kind="discord").wait == 2.5


@pytest.mark.parametrize("excluded", ["PLAIN", "LOGIN"])
@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_mail_with_a_password_and_text_that_are_not_ascii(excluded):
    def authenticate(*arguments):
        return AuthResult(success=tuple(arguments[-1]) == (b"me@example.com", "pässwörd".encode()), handled=False)

    options = {"authenticator": authenticate, "auth_require_tls": False, "auth_exclude_mechanism": [excluded]}
    with mail_server(**options) as mail:
        send(Destination(f"smtp://me%40example.com:pässwörd@{mail.address}?to=ana@example.com"), NOTICE)
        assert "535" in str(fault_of(f"smtp://me%40example.com:wröng@{mail.address}?to=ana@example.com"))
    (envelope,) = mail.received
    assert (envelope.mail_from, envelope.content.isascii()) == ("me@example.com", True)
    assert "“" in email.message_from_bytes(envelope.content, policy=email.policy.default).get_content()


def test_a_refusal_of_some_recipients_is_seen_and_the_rest_get_one_mail():
    with mail_server(refused=["bo@example.com"]) as mail:
        error = fault_of(f"smtp://{mail.address}?to=ana@example.com,bo@example.com")
    assert (str(error), error.fault) == ("of 2 recipients, the server refused number 2 (SMTP 550)", Fault.PERMANENT)
    assert [envelope.rcpt_tos for envelope in mail.received] == [["ana@example.com"]]


@pytest.mark.parametrize(("reply", "fault"), [("554 Spam", Fault.PERMANENT), ("451 Later", Fault.TARGET)])
def test_a_refused_mail_is_tried_again_only_if_the_server_allows(reply, fault):
    with mail_server(data_reply=reply) as mail:
        assert fault_of(f"smtp://{mail.address}?to=ana@example.com").fault == fault


@pytest.mark.parametrize(
    ("url", "settings", "cause"),
    [
        ("smtp://127.0.0.1?to=", {}, "no recipient"),
        ("smtp://127.0.0.1?reply_to=a@example.com", {}, "no recipient"),
        ("smtp://127.0.0.1?to=a@example.com%0ABcc:b@example.com", {}, "control character"),
        ("htps://127.0.0.1/hook", {}, "needs an address"),
        ("http://127.0.0.1/hook", {"severity": "severe"}, "low, medium, high"),
        ("http://127.0.0.1/hook", {"kinds": "mood"}, "tuple"),
    ],
)
def test_a_mistaken_target_is_refused_at_once(url, settings, cause):
    with pytest.raises(MoodwatchError, match=cause):
        Destination(url, **settings)


def test_other_services_get_plain_text_that_pings_nobody():
    with webhook((200, {}), (500, {})) as hook:
        send(Destination(url := hook.url.replace("http", "json")), NOTICE)
        assert list(send_test_alert(url).values()) == ["the service did not take it"]
    text = hook.received[0].json["title"] + hook.received[0].json["message"]
    assert "Began 1970-01-01" in text
    assert re.findall(r"<!channel>|@everyone|\]\(", text) == []


def test_the_end_of_an_incident_resolves_its_page_in_pagerduty(monkeypatch):
    with webhook((202, {}), (202, {})) as hook:
        monkeypatch.setitem(pagerduty.PAGERDUTY_API_LOOKUP, "us", hook.url)
        for event in ("opened", "ended"):
            send(Destination("pagerduty://integration@key"), NOTICE._replace(event=event))
    assert [one.json["event_action"] for one in hook.received] == ["trigger", "resolve"]
    assert len({one.json["dedup_key"] for one in hook.received}) == 1
