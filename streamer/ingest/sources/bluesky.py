"""The live stream of Bluesky's posts, from a Jetstream server."""

import time
from collections.abc import Iterator
from datetime import datetime
from urllib.parse import parse_qsl, urlencode, urlsplit

from streamer.ingest.formats.bluesky import POSTS, REPOSTS
from streamer.ingest.formats.paths import value_at
from streamer.ingest.formats.payloads import parse
from streamer.ingest.formats.records import ReadOptions, Records
from streamer.ingest.sources.sockets import SocketSource, socket_scheme
from streamer.model.events import SourceGap

DEFAULT_HOST = "jetstream2.us-east.bsky.network"
V1_PATH, V2_PATH = "/subscribe", "/xrpc/network.bsky.jetstream.subscribeEvents"
MICROSECONDS = 1_000_000
FIRST_TIME = 10**15  # a cursor below this is a sequence number
REWIND = 5 * MICROSECONDS  # events are not strictly in order of time, and ids absorb the overlap
LOOKBACK_SECONDS = 36 * 3600  # how much a server keeps, by default
LONGEST_LULL_SECONDS = 60  # of the whole network
TOO_OLD = "the server no longer has the posts since the last run"


class BlueskySource(SocketSource):
    """Each filter has its own cursor: a sequence number on v2, where a time replays too much, and a time on v1."""

    def __init__(self, url: str, options: ReadOptions) -> None:
        parts = urlsplit(url)
        self._host, query = parts.netloc or DEFAULT_HOST, parse_qsl(parts.query)
        self._filters, self._first_cursor = (
            sorted(pair for pair in query if pair[0] != "cursor"),
            dict(query).get("cursor"),
        )
        self._path = parts.path.rstrip("/") or (V2_PATH if self._host.startswith("jetstream.") else V1_PATH)
        self.may_be_quiet, self._is_v2 = bool(self._filters), self._path == V2_PATH
        self._is_resuming, self._is_too_old, self._latest_seen = False, False, 0
        super().__init__(f"bluesky://{self._host}?{urlencode(self._filters, safe=':')}".rstrip("?"), options)

    def address(self) -> tuple[str, dict[str, str]]:
        self.position = self.position or int(self.heard_at * MICROSECONDS)  # a filter may have had no event yet
        query = [("collections" if self._is_v2 else "wantedCollections", name) for name in (POSTS, REPOSTS)]
        if cursor := self.position - REWIND * (self.position >= FIRST_TIME) or self._first_cursor:
            query.append(("cursor", str(cursor)))
        self._is_resuming = bool(self.position)
        return f"{socket_scheme(self._host)}://{self._host}{self._path}?{urlencode(query + self._filters)}", {}

    def after_quiet(self) -> Iterator[Records]:
        """The cursor of the last event would grow too old, though nothing was missed."""
        self.position = int((self.heard_at - LONGEST_LULL_SECONDS) * MICROSECONDS)
        yield Records([], [self.position])

    def refused(self, status: int, body: str) -> None:
        if "CursorTooOld" in body and 0 < self.position < FIRST_TIME:  # a time is moved up to the oldest event instead
            self.position, self._is_too_old = max(int(self.heard_at * MICROSECONDS), FIRST_TIME + REWIND), True
        else:
            super().refused(status, body)

    def read(self, frame: str | bytes) -> Iterator[Records | SourceGap]:
        try:
            record = parse(frame)
            if record.get("$type") == "error":  # such as ConsumerTooSlow, after which the cursor still holds
                raise ConnectionError(f"the server ended the stream with {record.get('error')!s:.100}")
            self._is_too_old |= value_at(record, "payload.name") == "OutdatedCursor"
            event = record.get("payload", record)
            seen = int(event.get("time_us") or datetime.fromisoformat(event["time"]).timestamp() * MICROSECONDS)
            position = int(event["seq"]) if self._is_v2 else seen
            if not (0 < position < 2**62 and 0 < seen < (time.time() + 3600) * MICROSECONDS):
                raise ValueError(position)
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
            yield Records([frame], [self.position], size=len(frame))  # the decoder will say what it is
            return
        if self._is_resuming and self._has_skipped_to(seen):
            yield self.gap(seen / MICROSECONDS, TOO_OLD)
        is_repeat = self._is_v2 and position == self.position  # v2 resumes with the cursor's own event
        # A later event with a lower number means that the server has numbered its events anew.
        if position > self.position or (self._is_v2 and (self.position >= FIRST_TIME or seen > self._latest_seen > 0)):
            self.position = position
        self._latest_seen, self._is_resuming, self._is_too_old = max(seen, self._latest_seen), False, False
        self.heard_at = self._latest_seen / MICROSECONDS
        if not is_repeat:
            yield Records([record], [self.position], size=len(frame), layout="a live stream")

    def _has_skipped_to(self, seen: int) -> bool:
        """v1 moves an old cursor on without a word."""
        if self.position > FIRST_TIME + REWIND:
            self.heard_at = self.position / MICROSECONDS
        if self._is_v2:
            return self._is_too_old
        is_out_of_reach = not self.may_be_quiet or time.time() - self.heard_at > LOOKBACK_SECONDS
        return is_out_of_reach and seen / MICROSECONDS - self.heard_at > LONGEST_LULL_SECONDS
