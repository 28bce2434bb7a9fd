"""An alert as each kind of destination wants it. Whatever came from a post stays plain text."""

import re
from collections.abc import Sequence
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate
from typing import Any, NamedTuple

from msgspec import json, structs

from streamer.rows import Alert
from streamer.sinks.safety import printable
from streamer.watches.describe import details, headline

LONGEST_QUOTE, MOST_RELATED = 400, 5
_PREFIXES = {"worse": "Much worse: ", "ended": "Ended: "}


class Notice(NamedTuple):
    """One message, before it takes any destination's form."""

    id: str  # the same on every try
    event: str
    alert: Alert
    related: Sequence[Alert] = ()  # the incident's other alerts
    link: str = ""  # to the alert's page

    @property
    def title(self) -> str:
        severity = "" if self.event == "ended" else f" ({self.alert.severity} severity)"
        return printable(f"{_PREFIXES.get(self.event, '')}{headline(self.alert)}")[:120] + severity

    @property
    def lines(self) -> list[str]:
        also = [f"Also {headline(alert):.150}." for alert in self.related[:MOST_RELATED]]
        if (more := len(self.related) - MOST_RELATED) > 0:
            also.append(f"And {more:,} more in this incident.")
        return [printable(line)[:400] for line in details(self.alert) + also]

    @property
    def quotes(self) -> list[str]:
        return [printable(post.text)[:LONGEST_QUOTE] for post in self.alert.examples if self.event != "ended"]

    @property
    def text(self) -> str:
        """All but the title and the link."""
        return "\n".join([*self.lines, "", *(f"“{quote}”\n" for quote in self.quotes)])


def webhook_body(notice: Notice) -> bytes:
    """Standard Webhooks asks for a type, a timestamp and data, in under 20 kB. Fields may be private, and stay out."""
    alert = notice.alert
    examples = [structs.replace(post, text=post.text[:LONGEST_QUOTE], fields={}) for post in alert.examples]
    repeated = alert.campaign_text and alert.campaign_text[:LONGEST_QUOTE]
    return json.encode(
        {
            "type": f"alert.{notice.event}",
            "timestamp": alert.ended_at if notice.event == "ended" else alert.detected_at,
            "data": structs.replace(alert, examples=examples, deliveries=[], campaign_text=repeated),
            **({"url": notice.link} if notice.link else {}),
        }
    )


def slack_body(notice: Notice) -> bytes:
    def escaped(text: str) -> str:
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")

    def block(kind: str, text: str, limit: int) -> dict[str, Any]:
        return {"type": kind, "text": {"type": "plain_text", "text": escaped(text)[:limit], "emoji": False}}

    blocks = [block("header", notice.title, 150), block("section", "\n".join(notice.lines), 3000)]
    blocks += [block("section", f"“{quote}”", 3000) for quote in notice.quotes]
    if notice.link:
        link = f"<{escaped(notice.link)}|Open in moodwatch>"
        blocks.append({"type": "section", "text": {"type": "mrkdwn", "text": link, "verbatim": True}})
    return json.encode(
        {"text": escaped(notice.title), "mrkdwn": False, "blocks": blocks, "unfurl_links": False, "unfurl_media": False}
    )


def discord_body(notice: Notice) -> bytes:
    def escaped(text: str) -> str:
        return re.sub(r"[\\*_~`|>#\[\]()<@:-]", r"\\\g<0>", text)

    quotes = [{"name": "Post", "value": escaped(quote) or "…"} for quote in notice.quotes]
    embed = {
        "title": escaped(notice.title)[:256],
        "description": escaped("\n".join(notice.lines))[:2400],
        "fields": quotes,
        **({"url": notice.link} if notice.link else {}),
    }
    return json.encode({"embeds": [embed], "allowed_mentions": {"parse": []}})


def email_message(notice: Notice, sender: str, recipients: list[str]) -> EmailMessage:
    message = EmailMessage(SMTP.clone(cte_type="7bit"))  # not every server takes 8-bit text
    # An encoded word in a header would be decoded by the mail library, line breaks and all.
    message["Subject"] = f"[moodwatch] {notice.title}".replace("=?", "= ?")
    message["From"], message["To"] = sender, ", ".join(recipients)
    message["Date"], message["Message-ID"] = formatdate(), f"<{notice.id}@moodwatch.invalid>"
    message.set_content(f"{notice.text}\n{notice.link}".strip())
    return message


def plain_text(notice: Notice) -> tuple[str, str]:
    """A title and a body. Zero-width spaces break the mentions and links that some services find in plain text."""
    title, text = (re.sub(r"[@<\]]", "\\g<0>\u200b", part) for part in (notice.title, notice.text))
    return title, f"{text}\n{notice.link}".strip()
