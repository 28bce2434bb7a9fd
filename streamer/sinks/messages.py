"""An alert as each kind of destination wants it. Whatever came from a post stays plain text."""

import re
from email.message import EmailMessage
from email.utils import formatdate
from typing import Any

from msgspec import json, structs

from streamer.rows import Alert
from streamer.sinks.safety import printable
from streamer.watches.describe import details, headline

LONGEST_QUOTE = 400


def _title(alert: Alert, event: str) -> str:
    return printable(f"{'Ended: ' * (event == 'ended')}{headline(alert)}")[:140]


def _quotes(alert: Alert, event: str) -> list[str]:
    return [printable(post.text)[:LONGEST_QUOTE] for post in alert.examples if event != "ended"]


def _lines(alert: Alert) -> list[str]:
    return [printable(line)[:500] for line in details(alert)]


def webhook_body(alert: Alert, event: str) -> bytes:
    """Standard Webhooks asks for a type, a timestamp and data, in under 20 kB. Fields may be private, and stay out."""
    examples = [structs.replace(post, text=post.text[:LONGEST_QUOTE], fields={}) for post in alert.examples]
    data = structs.replace(alert, examples=examples, deliveries=[])
    return json.encode(
        {"type": f"alert.{event}", "timestamp": alert.ended_at if event == "ended" else alert.detected_at, "data": data}
    )


def slack_body(alert: Alert, event: str) -> bytes:
    def escaped(text: str) -> str:
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")

    def block(kind: str, text: str, limit: int) -> dict[str, Any]:
        return {"type": kind, "text": {"type": "plain_text", "text": escaped(text)[:limit], "emoji": False}}

    blocks = [block("header", _title(alert, event), 150), block("section", "\n".join(_lines(alert)), 3000)]
    blocks += [block("section", f"“{quote}”", 3000) for quote in _quotes(alert, event)]
    return json.encode(
        {
            "text": escaped(_title(alert, event)),
            "mrkdwn": False,
            "blocks": blocks,
            "unfurl_links": False,
            "unfurl_media": False,
        }
    )


def discord_body(alert: Alert, event: str) -> bytes:
    def escaped(text: str) -> str:
        return re.sub(r"[\\*_~`|>#\[\]()<@:-]", r"\\\g<0>", text)

    quotes = [{"name": "Post", "value": escaped(quote) or "…"} for quote in _quotes(alert, event)]
    embed = {
        "title": escaped(_title(alert, event))[:256],
        "description": escaped("\n".join(_lines(alert)))[:2400],
        "fields": quotes,
    }
    return json.encode({"embeds": [embed], "allowed_mentions": {"parse": []}})


def email_message(alert: Alert, event: str, message_id: str, sender: str, recipients: list[str]) -> EmailMessage:
    message = EmailMessage()
    # An encoded word in a header would be decoded by the mail library, line breaks and all.
    message["Subject"] = f"[moodwatch] {_title(alert, event)}".replace("=?", "= ?")
    message["From"], message["To"] = sender, ", ".join(recipients)
    message["Date"], message["Message-ID"] = formatdate(), f"<{message_id}@moodwatch.invalid>"
    message.set_content("\n".join([*_lines(alert), "", *(f"> {quote}\n" for quote in _quotes(alert, event))]))
    return message
