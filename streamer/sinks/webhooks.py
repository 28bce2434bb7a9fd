"""Posts to a webhook, Slack or Discord, and reads the answer."""

import base64
import hmac
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from importlib.metadata import version

import httpx
from msgspec import json

from streamer.sinks import messages
from streamer.sinks.destinations import TIMEOUT_SECONDS, Destination
from streamer.sinks.errors import Fault, SendError
from streamer.sinks.messages import Message

_BODIES = {"webhook": messages.webhook_body, "slack": messages.slack_body, "discord": messages.discord_body}
BUSY_STATUSES = {408, 425, 429, 502, 503, 504}
# A user's own receiver may give these while it is being deployed. From Slack or Discord they are final.
MISCONFIGURED_STATUSES = {401, 403, 404, 405}


def post(destination: Destination, notice: Message) -> None:
    body, now, url = _BODIES[destination.kind](notice), int(time.time()), httpx.URL(destination.url)
    headers = {
        "content-type": "application/json",
        "accept-encoding": "identity",
        "user-agent": f"moodwatch/{version('moodwatch')}",
        "webhook-id": notice.id,
        "webhook-timestamp": str(now),
    }
    if destination.key:
        digest = hmac.digest(destination.key, f"{notice.id}.{now}.".encode() + body, "sha256")
        headers["webhook-signature"] = f"v1,{base64.b64encode(digest).decode()}"
    if destination.kind == "discord":
        headers["user-agent"] = f"DiscordBot (moodwatch, {version('moodwatch')})"
        url = url.copy_merge_params({"wait": "true"})  # or it reports success for a message that it did not keep
    try:
        with httpx.stream("POST", url, content=body, headers=headers, timeout=TIMEOUT_SECONDS) as response:
            if not response.is_success:
                fault = _fault(response, destination.kind)
                raise SendError(f"HTTP {response.status_code}", fault, wait=_retry_after(response))
    except httpx.HTTPError as error:
        raise SendError(f"no answer ({type(error).__name__})") from None


def _fault(response: httpx.Response, kind: str) -> Fault:
    if response.status_code in BUSY_STATUSES:
        return Fault.TARGET
    may_be_mended = kind == "webhook" and response.status_code in MISCONFIGURED_STATUSES
    return Fault.PERMANENT if response.is_client_error and not may_be_mended else Fault.MESSAGE


def _retry_after(response: httpx.Response) -> float:
    """Seconds, from the header or from Discord's body; 0 if neither can be read."""
    stated, seconds = response.headers.get("retry-after", ""), 0.0
    with suppress(Exception):
        if not stated and response.status_code == httpx.codes.TOO_MANY_REQUESTS:
            seconds = float(json.decode(next(response.iter_raw(10_000)))["retry_after"])
        else:
            seconds = float(stated) if stated[:1].isdigit() else parsedate_to_datetime(stated).timestamp() - time.time()
    return seconds if seconds > 0 else 0
