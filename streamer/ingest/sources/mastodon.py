"""The live public timeline of a Mastodon server. Its protocol has no cursor, so a gap is not made up."""

import os
from urllib.parse import urlsplit

import httpx

from analyzers.errors import MoodwatchError
from streamer.ingest.formats.payloads import parse
from streamer.ingest.formats.records import ReadOptions
from streamer.ingest.sources.sockets import SocketSource, socket_scheme

TOKEN_VARIABLE = "MOODWATCH_MASTODON_TOKEN"  # noqa: S105


class MastodonSource(SocketSource):
    silent_seconds = 600  # a small server is often quiet; pings notice a dead one sooner

    def __init__(self, url: str, options: ReadOptions) -> None:
        parts = urlsplit(url)
        if not parts.netloc or parts.username:
            raise MoodwatchError(
                f"name a server, as in mastodon://mastodon.social, and put your token in {TOKEN_VARIABLE}"
            )
        self._host, self._stream = parts.netloc, parts.query or "stream=public"
        super().__init__(f"mastodon://{self._host}?{parts.query}".rstrip("?"), options)

    def address(self, position: int) -> tuple[str, dict[str, str]]:  # noqa: ARG002
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        host = self._streaming_host()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return f"{socket_scheme(host)}://{host}/api/v1/streaming?{self._stream}", headers

    def unframe(self, frame: str | bytes, position: int) -> tuple[object, int]:
        try:
            record = parse(frame) | {"server": self._host}
        except (ValueError, TypeError, RecursionError):  # the decoder will say what it is
            return frame, position + 1
        if "error" in record:  # the scope and the stream's name are checked only once the socket is open
            status = record.get("status")
            self.refused(status if isinstance(status, int) else 400, str(record["error"]))
            raise ConnectionError(str(record["error"])[:200])
        return record, position + 1

    def refused(self, status: int, body: str) -> None:
        if status in (401, 403):
            raise MoodwatchError(
                f"{self.name} needs an access token with the scope read:statuses; put it in {TOKEN_VARIABLE}"
            )
        super().refused(status, body)

    def _streaming_host(self) -> str:
        """Large servers stream from another host."""
        try:
            instance = httpx.get(
                f"{socket_scheme(self._host).replace('ws', 'http')}://{self._host}/api/v2/instance", timeout=10
            ).json()
            return str(urlsplit(instance["configuration"]["urls"]["streaming"]).netloc or self._host)
        except (httpx.HTTPError, ValueError, KeyError, TypeError):
            return self._host
