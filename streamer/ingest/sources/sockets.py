"""A WebSocket that is kept open: it reconnects with backoff, and gives up on one that has gone silent."""

import logging
import random
from collections.abc import Iterator
from threading import Event

from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync.client import connect

from analyzers.errors import MoodwatchError
from streamer.ingest.formats.records import Records
from streamer.ingest.sources.pushed import PushedSource
from streamer.model.limits import LARGEST_RECORD

LONGEST_WAIT = 60

log = logging.getLogger(__name__)


class SocketSource(PushedSource):
    queue_size = 500
    silent_seconds: float = 30

    def address(self, position: int) -> tuple[str, dict[str, str]]:
        """The URL and headers that take up the stream at a position."""
        raise NotImplementedError

    def unframe(self, frame: str | bytes, position: int) -> tuple[object, int]:
        """A frame's record, and its position."""
        raise NotImplementedError

    def refused(self, status: int, body: str) -> None:
        """Raises if the refusal is permanent."""
        if status < 500 and status not in (408, 429):
            raise MoodwatchError(f"{self.name} refused the connection with HTTP {status}: {body:.200}")

    def receive(self, position: int, stop: Event) -> Iterator[Records]:
        failures, has_connected = 0, False
        while not stop.is_set():
            try:
                url, headers = self.address(position)
                with connect(url, additional_headers=headers, max_size=LARGEST_RECORD, close_timeout=1) as socket:
                    has_connected, self.problem = True, ""
                    while True:
                        frame = socket.recv(self.silent_seconds)
                        record, found = self.unframe(frame, position)
                        failures, position = 0 if found > position else failures, max(position, found)
                        yield Records([record], [found], size=len(frame))
            except InvalidStatus as error:
                self.refused(error.response.status_code, bytes(error.response.body or b"").decode(errors="replace"))
                self.problem = f"HTTP {error.response.status_code}"
            except (OSError, WebSocketException) as error:
                self.problem = "the connection went silent" if isinstance(error, TimeoutError) else str(error)
                if not has_connected and not position:
                    raise MoodwatchError(f"cannot reach {self.name}: {error}; check the address") from None
            wait = min(LONGEST_WAIT, 0.5 * 2 ** min(failures, 10)) * random.uniform(0.5, 1)
            log.warning("%s: %s; reconnecting in %.0f s", self.name, self.problem, wait)
            failures += 1
            stop.wait(wait)


def socket_scheme(host: str) -> str:
    """TLS, except to this machine, where a proxy or a server of one's own seldom has a certificate."""
    return "ws" if host.rsplit(":", 1)[0] in ("localhost", "127.0.0.1", "[::1]") else "wss"
