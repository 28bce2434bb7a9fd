"""Where alerts go. A target's address and secret are never stored or logged: it is known by its name."""

import base64
import binascii
import os
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from analyzers.errors import MoodwatchError

KINDS = ("webhook", "slack", "discord", "email")
SECRET_VARIABLE = "MOODWATCH_WEBHOOK_SECRET"  # noqa: S105


@dataclass(frozen=True)
class Destination:
    name: str
    kind: str
    url: str = field(repr=False)
    key: bytes = field(default=b"", repr=False)  # signs a webhook

    @classmethod
    def of(cls, url: str, name: str = "", kind: str = "", secret: str = "") -> "Destination":
        """`${VARIABLE}` in the URL or secret is taken from the environment."""
        url, secret = _expanded(url), _expanded(secret) or os.environ.get(SECRET_VARIABLE, "")
        try:
            parts = urlsplit(url)
            host, _ = parts.hostname or "", parts.port
        except ValueError:
            raise MoodwatchError(f"the address of the target {name} is not a URL") from None
        is_mail = parts.scheme in ("smtp", "smtps")
        kind = kind or ("email" if is_mail else _kind_at(host))
        told = f"the target {name}" if name else "--notify"
        name = name or f"{kind}-{zlib.crc32(url.encode()) & 0xFFFF:04x}"
        if kind not in KINDS:
            raise MoodwatchError(f"the target {name} has the kind {kind}; use one of {', '.join(KINDS)}")
        if not host or (kind == "email") != is_mail or not (is_mail or parts.scheme in ("http", "https")):
            raise MoodwatchError(
                f"{told} needs an address with https:// or http://, or smtp://host?to=ADDRESS for e-mail"
            )
        if is_mail and "to=" not in parts.query:
            raise MoodwatchError(f"{told} has no recipient; add ?to=ADDRESS")
        return cls(name, kind, url, _key(secret, name) if kind == "webhook" else b"")


def configured(tables: Mapping[str, Mapping[str, str]], urls: tuple[str, ...]) -> list[Destination]:
    """From the config file's `[targets.NAME]` tables, and from `--notify`."""
    return [Destination.of(name=name, **table) for name, table in tables.items()] + [
        Destination.of(url) for url in urls
    ]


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
