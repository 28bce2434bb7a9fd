"""A WebSocket that is kept open: it reconnects with backoff, and gives up on one that has gone silent."""

import logging
import random
import time
from collections.abc import Iterator
from threading import Event

from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from analyzers.errors import MoodwatchError
from streamer.ingest.formats.records import Records
from streamer.ingest.sources.pushed import PushedSource
from streamer.model.events import Cursor, SourceGap
from streamer.model.limits import LARGEST_RECORD
from streamer.rows import moment

LONGEST_WAIT, QUIET_SECONDS = 60, 900

log = logging.getLogger(__name__)


class SocketSource(PushedSource):
    queue_size, can_resume = 500, True
    silent_seconds: float = 30
    may_be_quiet = False  # then pings tell a dead server, and a silent socket is opened anew only once in a long while
    standing_problem = ""  # one that a new connection does not end
    _last_gap_start = 0

    def address(self) -> tuple[str, dict[str, str]]:
        """The URL and headers that take up the stream at `position`."""
        raise NotImplementedError

    def read(self, frame: str | bytes) -> Iterator[Records | SourceGap]:
        """Moves `position` on. An error from the server is raised as a ConnectionError."""
        raise NotImplementedError

    def missed(self, stop: Event) -> Iterator[Records | SourceGap]:  # noqa: ARG002
        """What came since `position`, where the socket will not give it."""
        return iter(())

    def after_quiet(self) -> Iterator[Records]:
        """The socket has been open for a long time, and nothing has come."""
        return iter(())

    def refused(self, status: int, body: str) -> None:
        """Raises if the refusal is permanent."""
        if status < 500 and status not in (408, 429):
            raise MoodwatchError(f"{self.name} refused the connection with HTTP {status}: {body:.200}")

    def gap(self, until: float, reason: str) -> SourceGap:
        gap = SourceGap(self.name, int(min(self.heard_at or until, until)), int(until), reason)
        if gap.since != self._last_gap_start:
            log.warning("%s: a gap from %s to %s: %s", self.name, moment(gap.since), moment(gap.until), reason)
        self._last_gap_start = gap.since
        return gap

    def receive(self, cursor: Cursor, stop: Event) -> Iterator[Records | SourceGap]:
        self.position, self.heard_at = cursor.position, cursor.event_time or cursor.seen_at
        failures, is_known = 0, bool(cursor.seen_at)
        while not stop.is_set():
            before = self.position
            try:
                url, headers = self.address()
                yield from self.missed(stop)  # this may take longer than an unread socket stays open
                with connect(url, additional_headers=headers, max_size=LARGEST_RECORD, close_timeout=1) as socket:
                    is_known, self.problem, opened_at = True, self.standing_problem, time.time()
                    yield from self.missed(stop)
                    self.heard_at = self.heard_at or opened_at
                    while frame := self._next_frame(socket):
                        yield from self.read(frame)
                    self.heard_at = time.time()
                    yield from self.after_quiet()
                    continue
            except InvalidStatus as error:
                self.refused(error.response.status_code, bytes(error.response.body or b"").decode(errors="replace"))
                self.problem = f"HTTP {error.response.status_code}"
            except (OSError, WebSocketException) as error:
                self.problem = "the connection went silent" if isinstance(error, TimeoutError) else str(error)
                if not is_known:
                    raise MoodwatchError(f"cannot reach {self.name}: {error}; check the address") from None
            if stop.is_set():
                return
            failures = failures + 1 if self.position == before else 0
            wait = min(LONGEST_WAIT, 0.5 * 2 ** min(failures, 10)) * random.uniform(0.5, 1)
            log.warning("%s: %s; reconnecting in %.0f s", self.name, self.problem, wait)
            stop.wait(wait)

    def _next_frame(self, socket: ClientConnection) -> str | bytes | None:
        try:
            return socket.recv(QUIET_SECONDS if self.may_be_quiet else self.silent_seconds) or " "
        except TimeoutError:
            if not self.may_be_quiet:
                raise
            return None


def socket_scheme(host: str) -> str:
    """TLS, except to this machine, where a proxy or a server of one's own seldom has a certificate."""
    return "ws" if host.rsplit(":", 1)[0] in ("localhost", "127.0.0.1", "[::1]") else "wss"
