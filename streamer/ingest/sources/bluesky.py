"""The live stream of Bluesky's posts, from a Jetstream server."""

from datetime import datetime
from urllib.parse import urlencode, urlsplit

from streamer.ingest.formats.bluesky import POSTS
from streamer.ingest.formats.payloads import parse
from streamer.ingest.formats.records import ReadOptions
from streamer.ingest.sources.sockets import SocketSource, socket_scheme

DEFAULT_HOST = "jetstream2.us-east.bsky.network"
V1_PATH, V2_PATH = "/subscribe", "/xrpc/network.bsky.jetstream.subscribeEvents"
REWIND = 5_000_000  # microseconds; events are not strictly in order of time, and ids absorb the overlap


class BlueskySource(SocketSource):
    """The cursor is a time. Both wires take one, it outlives a change of server, and it is never refused as too old."""

    def __init__(self, url: str, options: ReadOptions) -> None:
        parts = urlsplit(url)
        self._host, self._filters = parts.netloc or DEFAULT_HOST, parts.query
        self._path = parts.path.rstrip("/") or (V2_PATH if self._host.startswith("jetstream.") else V1_PATH)
        super().__init__(f"bluesky://{self._host}", options)

    def address(self, position: int) -> tuple[str, dict[str, str]]:
        query = {"collections" if self._path == V2_PATH else "wantedCollections": POSTS}
        if position:
            query["cursor"] = str(position - REWIND)
        url = f"{socket_scheme(self._host)}://{self._host}{self._path}?{urlencode(query)}&{self._filters}"
        return url.rstrip("&"), {}

    def unframe(self, frame: str | bytes, position: int) -> tuple[object, int]:
        try:
            record = parse(frame)
            seen = int(record.get("time_us") or datetime.fromisoformat(record["payload"]["time"]).timestamp() * 1e6)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):  # the decoder will say what it is
            return frame, position
        return record, seen if 0 < seen < 2**62 else position
