"""Where alerts go. A destination's address and secret are never stored or logged: it is known by its name.

The config file, the commands and the rows call a destination a target.
"""

import base64
import binascii
import os
import re
import zlib
from collections.abc import Iterable, Mapping
from copy import copy
from typing import Any
from urllib.parse import urlsplit

from analyzers.errors import MoodwatchError

KINDS = ("webhook", "slack", "discord", "email", "kafka")
_KIND_OF_SCHEME = {"smtp": "email", "smtps": "email", "kafka": "kafka"}
SECRET_VARIABLE = "MOODWATCH_WEBHOOK_SECRET"  # noqa: S105


class Destination:
    """A webhook, Slack, Discord, `smtp://` or `kafka://` address that alerts are sent to.

    `name` is how a watch's `targets` and the store know it. `kind` is told from the address if it is left out.
    `secret` signs a webhook. `${VARIABLE}` in the URL or the secret is taken from the environment.
    """

    def __init__(self, url: str, *, name: str = "", kind: str = "", secret: str = "") -> None:
        self.kafka: Mapping[str, Any] = {}  # the client's settings, for a topic
        self.url, secret = _expanded(url), _expanded(secret) or os.environ.get(SECRET_VARIABLE, "")
        subject = f"the target {name}" if name else "--notify"
        scheme = self.url.partition("://")[0].lower()
        try:
            parts = urlsplit(self.url)
            host = parts.netloc if scheme == "kafka" else (parts.hostname or "", parts.port)[0]
        except ValueError:
            raise MoodwatchError(f"the address of {subject} is not a URL") from None
        self.kind = kind or _KIND_OF_SCHEME.get(scheme) or _kind_at(host)
        self.name = name or f"{self.kind}-{zlib.crc32(self.url.encode()) & 0xFFFF:04x}"
        if self.kind not in KINDS:
            raise MoodwatchError(f"the target {self.name} has the kind {kind}; use one of {', '.join(KINDS)}")
        is_web = scheme in ("http", "https") and self.kind not in _KIND_OF_SCHEME.values()
        if not host or not (is_web or _KIND_OF_SCHEME.get(scheme) == self.kind):
            raise MoodwatchError(
                f"{subject} needs an address with https:// or http://, smtp://host?to=ADDRESS or kafka://host/topic"
            )
        if self.kind == "email" and "to=" not in parts.query:
            raise MoodwatchError(f"{subject} has no recipient; add ?to=ADDRESS")
        if self.kind == "kafka" and not re.fullmatch(r"/[\w.-]+", parts.path):
            raise MoodwatchError(f"{subject} needs one topic, as in kafka://host:port/topic")
        self.key = _key(secret, self.name) if self.kind == "webhook" else b""


Notify = Iterable[Destination | str] | Destination | str


def destinations_of(notify: Notify, kafka: Mapping[str, Any] | None = None) -> list[Destination]:
    listed = [notify] if isinstance(notify, str | Destination) else notify
    destinations = [Destination(one) if isinstance(one, str) else copy(one) for one in listed]
    for destination in destinations:
        destination.kafka = kafka or destination.kafka
    return destinations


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
