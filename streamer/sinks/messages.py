"""An alert or a report as each kind of destination wants it. Whatever came from a post stays plain text."""

import re
from collections.abc import Sequence
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate
from typing import Any, NamedTuple

from msgspec import json, structs

from streamer.model.zones import zone_of
from streamer.rows import Alert, Report
from streamer.sinks.reports import rendered, span_in_words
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


class ReportNotice(NamedTuple):
    """A report as a message. Chat gets its summary, and mail and programs get the page too."""

    id: str
    report: Report
    link: str = ""

    @property
    def title(self) -> str:
        return f"{printable(self.report.title):.90}, {span_in_words(self.report)}"

    @property
    def lines(self) -> list[str]:
        return [printable(line)[:400] for line in self.report.summary]

    @property
    def quotes(self) -> list[str]:
        return [printable(post.text)[:LONGEST_QUOTE] for post in self.report.critical[:2] + self.report.praising[:1]]


Message = Notice | ReportNotice


def _text(notice: Message) -> str:
    """All but the title and the link."""
    return "\n".join([*notice.lines, "", *(f"“{quote}”\n" for quote in notice.quotes)])


def webhook_body(notice: Message) -> bytes:
    """Standard Webhooks asks for a type, a timestamp and data, in under 20 kB. Fields may be private, and stay out."""
    if isinstance(notice, ReportNotice):
        data = {name: getattr(notice.report, name) for name in ("title", "query", "since", "until", "tz", "summary")}
        page = {"markdown": rendered(notice.report, "md")}
        return json.encode({"type": "report", "timestamp": notice.report.until, "data": data | page})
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


def slack_body(notice: Message) -> bytes:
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


def discord_body(notice: Message) -> bytes:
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


def email_message(notice: Message, sender: str, recipients: list[str]) -> EmailMessage:
    message = EmailMessage(SMTP.clone(cte_type="7bit"))  # not every server takes 8-bit text
    # An encoded word in a header would be decoded by the mail library, line breaks and all.
    message["Subject"] = f"[moodwatch] {notice.title}".replace("=?", "= ?")
    message["From"], message["To"] = sender, ", ".join(recipients)
    message["Date"], message["Message-ID"] = formatdate(), f"<{notice.id}@moodwatch.invalid>"
    message.set_content(f"{_text(notice)}\n{notice.link}".strip())
    if isinstance(notice, ReportNotice):  # attached, since mail readers drop a page's chart
        name = f"report-{notice.report.since.astimezone(zone_of(notice.report.tz)):%Y-%m-%d}.html"
        message.add_attachment(rendered(notice.report, "html"), subtype="html", filename=name)
    return message


def plain_text(notice: Message) -> tuple[str, str]:
    """A title and a body. Zero-width spaces break the mentions and links that some services find in plain text."""
    title, text = (re.sub(r"[@<\]]", "\\g<0>\u200b", part) for part in (notice.title, _text(notice)))
    return title, f"{text}\n{notice.link}".strip()
