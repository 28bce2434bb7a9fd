"""Sends one message to one destination, and says whether and when to try again."""

import base64
import hmac
import smtplib
import ssl
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import httpx
from msgspec import json

from analyzers.errors import MoodwatchError
from streamer.rows import Alert, PostRow, moment
from streamer.sinks import messages
from streamer.sinks.destinations import Destination, destinations_of

TIMEOUT_SECONDS = 15
_BODIES = {"webhook": messages.webhook_body, "slack": messages.slack_body, "discord": messages.discord_body}


class SendError(Exception):
    """Its message is ours, never the library's or the server's, which could quote the address."""

    def __init__(self, problem: str, *, final: bool = False, wait: float = 0) -> None:
        super().__init__(problem)
        self.final, self.wait = final, wait


def send(destination: Destination, alert: Alert, event: str, message_id: str) -> None:
    {"email": _mail, "kafka": _produce}.get(destination.kind, _post)(destination, alert, event, message_id)


def send_test_alert(*notify: Destination | str, kafka: Mapping[str, Any] | None = None) -> dict[str, str | None]:
    """Sends a made-up alert to each destination. Gives, by name, what went wrong, or None if it was delivered."""
    return {destination.name: _send_test(destination) for destination in destinations_of(notify, kafka)}


def _send_test(destination: Destination) -> str | None:
    now = moment(time.time())
    text = "This is a test alert from moodwatch. Nothing has changed."
    example = PostRow("test", now, "moodwatch", text, "neutral", 0.0, "en", None)
    alert = Alert(
        id="test",
        watch="test alert",
        kind="mood",
        direction="down",
        started_at=now,
        detected_at=now,
        before=0.2,
        after=-0.1,
        posts=120,
        authors=100,
        terms=["test"],
        examples=[example],
        campaign=False,
        state="open",
    )
    try:
        send(destination, alert, "test", f"msg_test_{time.time_ns()}")
    except SendError as error:
        return str(error)
    return None


def _post(destination: Destination, alert: Alert, event: str, message_id: str) -> None:
    body, now = _BODIES[destination.kind](alert, event), int(time.time())
    headers = {
        "content-type": "application/json",
        "user-agent": "moodwatch",
        "webhook-id": message_id,
        "webhook-timestamp": str(now),
    }
    if destination.key:
        digest = hmac.digest(destination.key, f"{message_id}.{now}.".encode() + body, "sha256")
        headers["webhook-signature"] = f"v1,{base64.b64encode(digest).decode()}"
    try:
        # Without `wait`, Discord reports success even for a message that it did not keep.
        url = (
            httpx.URL(destination.url).copy_merge_params({"wait": "true"})
            if destination.kind == "discord"
            else destination.url
        )
        with httpx.stream("POST", url, content=body, headers=headers, timeout=TIMEOUT_SECONDS) as response:
            if not response.is_success:
                raise SendError(
                    f"HTTP {response.status_code}",
                    final=response.status_code == httpx.codes.GONE,
                    wait=_retry_after(response),
                )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SendError(f"no answer ({type(error).__name__})") from None


def _produce(destination: Destination, alert: Alert, event: str, message_id: str) -> None:  # noqa: ARG001
    """A webhook's body, keyed by the alert so that its events stay in order."""
    from streamer.sinks.kafka import topic_writer

    try:
        with topic_writer(destination.url, destination.kafka) as writer:
            writer.send([(alert.id, messages.webhook_body(alert, event))])
    except MoodwatchError as error:
        raise SendError(str(error)) from None


def _retry_after(response: httpx.Response) -> float:
    stated = response.headers.get("retry-after", "")
    try:
        if not stated and response.status_code == httpx.codes.TOO_MANY_REQUESTS:
            return float(json.decode(next(response.iter_bytes(10_000), b""))["retry_after"])
        return float(stated) if stated[:1].isdigit() else parsedate_to_datetime(stated).timestamp() - time.time()
    except (ValueError, KeyError, TypeError):
        return 0


def _mail(destination: Destination, alert: Alert, event: str, message_id: str) -> None:
    parts, tls = urlsplit(destination.url), ssl.create_default_context()
    host, query = parts.hostname or "", parse_qs(parts.query.replace("+", "%2B"))
    recipients = [address for listed in query["to"] for address in listed.split(",")]
    message = messages.email_message(alert, event, message_id, query.get("from", recipients)[0], recipients)
    try:
        is_plain = parts.scheme == "smtp"
        with (
            smtplib.SMTP(host, parts.port or 587, timeout=TIMEOUT_SECONDS)
            if is_plain
            else smtplib.SMTP_SSL(host, parts.port or 465, timeout=TIMEOUT_SECONDS, context=tls) as server
        ):
            if is_plain and host not in ("localhost", "127.0.0.1", "::1"):  # never in the clear off this machine
                server.starttls(context=tls)
            if parts.username:
                server.login(unquote(parts.username), unquote(parts.password or ""))
            server.send_message(message)
    except OSError as error:
        raise SendError(
            f"the mail was not taken ({type(error).__name__} {getattr(error, 'smtp_code', '')}".strip() + ")"
        ) from None
