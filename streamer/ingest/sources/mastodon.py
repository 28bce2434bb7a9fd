"""A live timeline of a Mastodon server. The stream has no cursor, so what it missed is fetched from the timeline."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from threading import Event
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

import httpx

from analyzers.errors import MoodwatchError
from streamer.ingest.formats.paths import value_at
from streamer.ingest.formats.payloads import parse
from streamer.ingest.formats.records import ReadOptions, Records
from streamer.ingest.sources.sockets import SocketSource, socket_scheme
from streamer.model.events import SourceGap

TOKEN_VARIABLE = "MOODWATCH_MASTODON_TOKEN"  # noqa: S105
PAGE_STATUSES, MOST_PAGES = 40, 2000  # at the usual 300 requests in five minutes, that many take half an hour
MOST_FAILURES = 5  # of the timeline in a row, after which the stream goes on without it
SPARED_REQUESTS, RATE_WINDOW_SECONDS = 10, 300  # some of the limit is left to the account's other apps
ID_TIME_SHIFT = 16  # a status's id is its time in milliseconds, followed by this many bits

log = logging.getLogger(__name__)


class _NoTimelineError(Exception):
    """What was missed cannot be fetched."""


class MastodonSource(SocketSource):
    """The cursor is the highest id among the statuses so far."""

    may_be_quiet = True

    def __init__(self, url: str, options: ReadOptions) -> None:
        parts = urlsplit(url)
        if not parts.netloc or parts.username:
            raise MoodwatchError(
                f"name a server, as in mastodon://mastodon.social, and put your token in {TOKEN_VARIABLE}"
            )
        self._host, self._stream = parts.netloc, {"stream": "public"} | dict(parse_qsl(parts.query))
        self._api = f"{socket_scheme(self._host).replace('ws', 'http')}://{self._host}/api"
        self._has_warned = self._has_odd_ids = False
        self._failures, self._next_request_at, self._gap_reason = 0, 0.0, ""
        super().__init__(f"mastodon://{self._host}?{parts.query}".rstrip("?"), options)

    def address(self) -> tuple[str, dict[str, str]]:
        """Large servers stream from another host."""
        settings = None
        with suppress(httpx.HTTPError, ValueError, AttributeError):
            settings = httpx.get(f"{self._api}/v2/instance", timeout=10).json().get("configuration")
        self._note_disabled_feeds(value_at(settings, "timelines_access"))
        host = urlsplit(str(value_at(settings, "urls.streaming"))).netloc or self._host
        return str(httpx.URL(f"{socket_scheme(host)}://{host}/api/v1/streaming", params=self._stream)), _login()

    def _note_disabled_feeds(self, access: Any) -> None:
        """The stream then opens and stays empty, unless the account has a special permission."""
        kind, *limits = self._stream["stream"].split(":")
        feeds = {"public": "live_feeds", "hashtag": "hashtag_feeds"}.get(kind)
        wanted = [origin for origin in ("local", "remote") if origin in limits] or ["local", "remote"]
        disabled = [origin for origin in wanted if value_at(access, f"{feeds}.{origin}") == "disabled"]
        if disabled and not self._has_warned:
            notice = f"the server has turned off its live feed of {' and '.join(disabled)} posts"
            log.warning("%s: %s, so only an account with a special permission gets them", self.name, notice)
            self._has_warned, self.standing_problem = True, notice if disabled == wanted else ""

    def refused(self, status: int, body: str) -> None:
        if status in (401, 403):
            raise MoodwatchError(
                f"{self.name} needs an access token with the scope read:statuses; put it in {TOKEN_VARIABLE}"
            )
        super().refused(status, body)

    def read(self, frame: str | bytes) -> Iterator[Records]:
        try:
            record = parse(frame) | {"server": self._host}
        except (ValueError, TypeError, RecursionError):  # the decoder will say what it is
            yield Records([frame], [self.position], size=len(frame))
            return
        if "error" in record:  # the scope and the stream's name are checked only once the socket is open
            status = record.get("status")
            self.refused(status if isinstance(status, int) else 400, str(record["error"]))
            raise ConnectionError(str(record["error"])[:200])
        if record.get("event") == "update":
            with suppress(ValueError, TypeError, KeyError, RecursionError):
                record["payload"] = parse(record["payload"])
                self._pass(record["payload"]["id"])
            self.heard_at = time.time()
            self.problem = self.standing_problem = self._gap_reason = ""
        yield Records([record], [self.position], size=len(frame), layout="a live stream")

    def _pass(self, status_id: object) -> None:
        """Servers that only imitate Mastodon may have ids of letters, which the cursor cannot hold."""
        if str(status_id).isdecimal() and int(str(status_id)) < 2**63:
            self.position = max(self.position, int(str(status_id)))
        else:
            self._has_odd_ids = True

    def missed(self, stop: Event) -> Iterator[Records | SourceGap]:
        """Once the timeline has failed, the gap grows with each try, until the stream gives a post."""
        if self.heard_at and not self._gap_reason:
            try:
                yield from self._pages(stop)
            except _NoTimelineError as error:
                self._gap_reason = f"the missed posts cannot be fetched, as {error}"
        if self._gap_reason:
            yield self.gap(time.time(), self._gap_reason)

    def _pages(self, stop: Event) -> Iterator[Records]:
        """A page may be short before the end, since the server leaves out what the account has muted."""
        path, query = self._timeline()
        for _ in range(MOST_PAGES):
            if self._has_odd_ids:
                raise _NoTimelineError("the server's ids are not numbers")
            after = self.position or int(1000 * self.heard_at) << ID_TIME_SHIFT
            statuses = self._page(path, query | {"min_id": after, "limit": PAGE_STATUSES}, stop)[::-1]
            for status in statuses:
                self._pass(value_at(status, "id"))
            if not statuses or (self.position <= after and not self._has_odd_ids):
                return
            events = [{"stream": [], "event": "update", "payload": one, "server": self._host} for one in statuses]
            with suppress(ValueError):
                self.heard_at = datetime.fromisoformat(str(value_at(statuses[-1], "created_at"))).timestamp()
            yield Records(events, [self.position] * len(events), size=len(str(events)))
        raise _NoTimelineError(f"over {MOST_PAGES * PAGE_STATUSES:,} posts were missed")

    def _timeline(self) -> tuple[str, dict[str, Any]]:
        kind, *limits = self._stream["stream"].split(":")
        tag, number = (quote(self._stream.get(name, ""), safe="") for name in ("tag", "list"))
        if not (
            path := {"public": "public", "hashtag": f"tag/{tag}", "user": "home", "list": f"list/{number}"}.get(kind)
        ):
            raise _NoTimelineError("this stream has no timeline")
        return f"{self._api}/v1/timelines/{path}", {"only_media" if one == "media" else one: "true" for one in limits}

    def _page(self, url: str, query: dict[str, Any], stop: Event) -> list[Any]:
        """Newest first. It waits for as long as the rate limit asks."""
        while not stop.wait(max(self._next_request_at - time.monotonic(), 0)):
            try:
                response = httpx.get(url, params=query, headers=_login(), timeout=30)
            except httpx.HTTPError as error:  # the server is away, and the stream with it
                raise ConnectionError(str(error) or type(error).__name__) from None
            self._next_request_at = time.monotonic() + _pause_after(response)
            if response.status_code == 429:
                continue
            self._failures = self._failures + 1 if response.is_server_error else 0
            if 0 < self._failures < MOST_FAILURES:
                raise ConnectionError(f"HTTP {response.status_code} from the timeline")
            with suppress(ValueError):
                if response.is_success and isinstance(statuses := response.json(), list):
                    return statuses
            raise _NoTimelineError(f"the timeline answers HTTP {response.status_code}")
        raise ConnectionError("stopped")


def _login() -> dict[str, str]:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    return {"Authorization": f"Bearer {token}"} if token else {}


def _pause_after(response: httpx.Response) -> float:
    remaining = response.headers.get("X-RateLimit-Remaining", "")
    if response.status_code != 429 and not (remaining.isdecimal() and int(remaining) <= SPARED_REQUESTS):
        return 0
    try:
        reset = datetime.fromisoformat(response.headers["X-RateLimit-Reset"]).timestamp()
    except (KeyError, ValueError):
        return RATE_WINDOW_SECONDS / 10
    return min(max(reset - time.time(), 1), RATE_WINDOW_SECONDS)
