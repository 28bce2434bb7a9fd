"""Teams, PagerDuty, Telegram and the other services that Apprise reaches."""

from urllib.parse import parse_qs, urlencode, urlsplit

import apprise

from streamer.sinks.errors import SendError
from streamer.sinks.messages import Message, Notice, plain_text


def is_service(url: str) -> bool:
    return apprise.Apprise().add(url)


def notify(url: str, notice: Message) -> None:
    if (parts := urlsplit(url)).scheme == "pagerduty" and isinstance(notice, Notice):
        # With one key for an incident's messages, its end resolves the page and raises no other.
        wanted = {"action": "map", "dedup": f"moodwatch-{notice.alert.incident}"}
        added = urlencode({name: value for name, value in wanted.items() if name not in parse_qs(parts.query)})
        url += f"{'&' if parts.query else '?'}{added}"
    service, (title, body) = apprise.Apprise(), plain_text(notice)
    service.add(url)
    if not isinstance(notice, Notice) or notice.event == "test":
        kind = apprise.NotifyType.INFO
    elif notice.event == "ended":
        kind = apprise.NotifyType.SUCCESS
    else:
        kind = apprise.NotifyType.FAILURE if notice.alert.severity == "high" else apprise.NotifyType.WARNING
    if not service.notify(body, title, kind, body_format=apprise.NotifyFormat.TEXT):
        raise SendError("the service did not take it")
