"""Where alerts go. A destination's address and secret are never stored or logged: it is known by its name.

The config file, the commands and the rows call a destination a target.
"""

import base64
import binascii
import os
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from analyzers.errors import MoodwatchError, UsageError
from streamer.watches.routing import check_choice

KINDS = ("webhook", "slack", "discord", "email", "kafka", "apprise")
_WEB_KINDS = ("webhook", "slack", "discord")
_OWN_ADDRESSES = "an address with https:// or http://, smtp://host?to=ADDRESS or kafka://host/topic"
_KIND_OF_SCHEME = {"smtp": "email", "smtps": "email", "kafka": "kafka"}
SECRET_VARIABLE = "MOODWATCH_WEBHOOK_SECRET"  # noqa: S105
TIMEOUT_SECONDS = 15


class Destination:
    """A webhook, Slack, Discord, `smtp://`, `kafka://` or Apprise address that alerts are sent to.

    `name` is how a watch's `targets` and the store know it. `kind` is told from the address if it is left out.
    `secret` signs a webhook. `${VARIABLE}` in the URL or the secret is taken from the environment.
    It takes only alerts of the `kinds`, the `direction` and at least the `severity` that are given. Without
    `alerts` it takes none, and is only for reports.
    """

    def __init__(
        self,
        url: str,
        *,
        name: str = "",
        kind: str = "",
        secret: str = "",
        kinds: Sequence[str] = (),
        direction: str = "",
        severity: str = "low",
        alerts: bool = True,
    ) -> None:
        self.kafka: Mapping[str, Any] = {}  # the client's settings, for a topic
        self.url, secret = _expanded(url), _expanded(secret) or os.environ.get(SECRET_VARIABLE, "")
        subject = f"the target {name}" if name else "--notify"
        self.kind = _checked_kind(self.url, kind, subject)
        self.name = name or f"{self.kind}-{zlib.crc32(self.url.encode()) & 0xFFFF:04x}"
        self.key = _key(secret, self.name) if self.kind == "webhook" else b""
        self.mailboxes = _mailboxes(self.url, subject) if self.kind == "email" else []
        self.hears_incidents = self.kind not in ("webhook", "kafka")  # people do; programs get every alert
        self.kinds, self.direction, self.severity, self.takes_alerts = kinds, direction, severity, alerts
        check_choice(self, subject)


Notify = Iterable[Destination | str] | Destination | str


def destinations_of(notify: Notify, kafka: Mapping[str, Any] | None = None) -> list[Destination]:
    listed = [notify] if isinstance(notify, str | Destination) else notify
    destinations = [Destination(one) if isinstance(one, str) else copy(one) for one in listed]
    for destination in destinations:
        destination.kafka = kafka or destination.kafka
    return destinations


def checked_dashboard_url(url: str | None) -> str:
    """Every reader of a message sees it, so it may hold no token."""
    if url and not re.fullmatch(r"https?://[^\s/?#@<>|]+(/[^\s?#<>|]*)?", url):
        raise UsageError("the dashboard's address looks like https://mood.example.com, with no token or query")
    return (url or "").rstrip("/")


def _checked_kind(url: str, kind: str, subject: str) -> str:
    scheme, has_scheme, _ = url.lower().partition("://")
    if kind and kind not in KINDS:
        raise MoodwatchError(f"{subject} has the kind {kind}; use one of {', '.join(KINDS)}")
    if kind == "apprise" or (has_scheme and not kind and scheme not in ("http", "https", *_KIND_OF_SCHEME)):
        return _checked_service(url, subject)
    try:
        parts = urlsplit(url)
        host = parts.netloc if scheme == "kafka" else (parts.hostname or "", parts.port)[0]
    except ValueError:
        raise MoodwatchError(f"the address of {subject} is not a URL") from None
    kind = kind or _KIND_OF_SCHEME.get(scheme) or _kind_at(host)
    if not host or not (kind in _WEB_KINDS if scheme in ("http", "https") else _KIND_OF_SCHEME.get(scheme) == kind):
        raise MoodwatchError(f"{subject} needs {_OWN_ADDRESSES}")
    if kind == "kafka" and not re.fullmatch(r"/[\w.-]+", parts.path):
        raise MoodwatchError(f"{subject} needs one topic, as in kafka://host:port/topic")
    return kind


def _checked_service(url: str, subject: str) -> str:
    try:
        from streamer.sinks.services import is_service
    except ImportError:
        problem = 'for other services, install moodwatch with its "apprise" extra'
    else:
        if is_service(url):
            return "apprise"
        problem = "Apprise cannot use this one either"
    raise MoodwatchError(f"{subject} needs {_OWN_ADDRESSES}; {problem}")


def _mailboxes(url: str, subject: str) -> list[str]:
    """The sender, then the recipients. The sender is by default the login, if that is an address, or a recipient."""
    parts = urlsplit(url)
    query, login = parse_qs(parts.query.replace("+", "%2B")), unquote(parts.username or "")
    if not (recipients := [one.strip() for listed in query.get("to", []) for one in listed.split(",") if one.strip()]):
        raise MoodwatchError(f"{subject} has no recipient; add ?to=ADDRESS")
    mailboxes = [query.get("from", [login] if "@" in login else recipients)[0], *dict.fromkeys(recipients)]
    if not all(mailbox.isprintable() for mailbox in mailboxes):
        raise MoodwatchError(f"a mail address of {subject} has a control character in it")
    return mailboxes


def _kind_at(host: str) -> str:
    if host == "hooks.slack.com":
        return "slack"
    return "discord" if re.search(r"(^|\.)discord(app)?\.com$", host) else "webhook"


def _expanded(text: str) -> str:
    try:
        return re.sub(r"\$\{(\w+)\}", lambda found: os.environ[found[1]], text)
    except KeyError as error:
        raise MoodwatchError(f"a target uses the variable {error.args[0]}, which is not set") from None


def _key(secret: str, name: str) -> bytes:
    digits = secret.removeprefix("whsec_").rstrip("=")
    try:
        return base64.b64decode(digits + "=" * (-len(digits) % 4), validate=True)
    except binascii.Error:
        raise MoodwatchError(
            f"the secret of the target {name} must be whsec_ and base64, as from: echo whsec_$(openssl rand -base64 32)"
        ) from None
