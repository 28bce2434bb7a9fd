"""Where alerts go. A destination's address and secret are never stored or logged: it is known by its name.

The config file, the commands and the rows call a destination a target.
"""

import base64
import binascii
import os
import re
import zlib
from collections.abc import Iterable
from urllib.parse import urlsplit

from analyzers.errors import MoodwatchError

KINDS = ("webhook", "slack", "discord", "email")
SECRET_VARIABLE = "MOODWATCH_WEBHOOK_SECRET"  # noqa: S105


class Destination:
    """A webhook, Slack, Discord or `smtp://` address that alerts are sent to.

    `name` is how a watch's `targets` and the store know it. `kind` is told from the address if it is left out.
    `secret` signs a webhook. `${VARIABLE}` in the URL or the secret is taken from the environment.
    """

    def __init__(self, url: str, *, name: str = "", kind: str = "", secret: str = "") -> None:
        self.url, secret = _expanded(url), _expanded(secret) or os.environ.get(SECRET_VARIABLE, "")
        subject = f"the target {name}" if name else "--notify"
        try:
            parts = urlsplit(self.url)
            host, _ = parts.hostname or "", parts.port
        except ValueError:
            raise MoodwatchError(f"the address of {subject} is not a URL") from None
        is_mail = parts.scheme in ("smtp", "smtps")
        self.kind = kind or ("email" if is_mail else _kind_at(host))
        self.name = name or f"{self.kind}-{zlib.crc32(self.url.encode()) & 0xFFFF:04x}"
        if self.kind not in KINDS:
            raise MoodwatchError(f"the target {self.name} has the kind {kind}; use one of {', '.join(KINDS)}")
        if not host or (self.kind == "email") != is_mail or not (is_mail or parts.scheme in ("http", "https")):
            raise MoodwatchError(
                f"{subject} needs an address with https:// or http://, or smtp://host?to=ADDRESS for e-mail"
            )
        if is_mail and "to=" not in parts.query:
            raise MoodwatchError(f"{subject} has no recipient; add ?to=ADDRESS")
        self.key = _key(secret, self.name) if self.kind == "webhook" else b""


Notify = Iterable[Destination | str] | Destination | str


def destinations_of(notify: Notify) -> list[Destination]:
    listed = [notify] if isinstance(notify, str | Destination) else notify
    return [Destination(one) if isinstance(one, str) else one for one in listed]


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
