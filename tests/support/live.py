"""Stand-ins for Jetstream and Mastodon that keep to their makers' documents, faults included."""

import json
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

from websockets.protocol import State

from streamer.ingest.sources.bluesky import V1_PATH
from tests.support import iso
from tests.support.servers import web_server, websocket

POSTS = "app.bsky.feed.post"


class _Feed:
    def __init__(self):
        self.events, self.connections, self.is_down, self._drops = [], [], False, 0

    def drop(self):
        self._drops += 1

    def _stream(self, connection, place, frame_of):
        """From a place in the events on, until the connection is dropped."""
        drops = self._drops
        while connection.state is State.OPEN and drops == self._drops:
            for event in self.events[place:]:
                place += 1
                if frame := frame_of(event):
                    connection.send(json.dumps(frame))
            time.sleep(0.01)


class Jetstream(_Feed):
    """An event's sequence number is its place in `events`, from 1. Those before `oldest` are past the lookback."""

    oldest, too_slow_at = 1, None

    def add(self, text, at, did="did:plc:ana"):
        record = {"text": text, "createdAt": iso(at)}
        commit = {
            "rev": "r",
            "operation": "create",
            "collection": POSTS,
            "rkey": f"k{len(self.events)}",
            "record": record,
        }
        self.events.append({"seq": len(self.events) + 1, "did": did, "at": at, "commit": commit})

    def check(self, connection, request):
        is_v1, query = request.path.startswith(V1_PATH), parse_qs(urlsplit(request.path).query)
        if self.is_down:
            return connection.respond(503, "")
        if not is_v1 and any(name.startswith("wanted") for name in query):
            return connection.respond(400, '{"error": "InvalidRequest"}')
        if not is_v1 and 0 < int(query.get("cursor", [0])[0]) < self.oldest:
            return connection.respond(400, '{"error": "CursorTooOld"}')
        return None

    def serve(self, connection):
        is_v1, query = connection.request.path.startswith(V1_PATH), parse_qs(urlsplit(connection.request.path).query)
        cursor, dids = int(query.get("cursor", [0])[0]), query.get("wantedDids" if is_v1 else "dids")
        if not cursor:
            place = len(self.events)
        elif cursor < 10**15:
            place = cursor - 1
        else:  # on v2, a time replays the whole active segment
            place = max(sum(event["at"] * 10**6 < cursor for event in self.events) * is_v1, self.oldest - 1)
            if not is_v1 and self.events and cursor < self.events[self.oldest - 1]["at"] * 10**6:
                connection.send(json.dumps(_v2("info", name="OutdatedCursor")))
        self.connections.append(query)

        def frame_of(event):
            if event["seq"] == self.too_slow_at:
                self.too_slow_at = None
                connection.send(json.dumps({"$type": "error", "error": "ConsumerTooSlow"}))
                connection.close()
            if (dids and event["did"] not in dids) or connection.state is not State.OPEN:
                return None
            if is_v1:
                return {
                    "did": event["did"],
                    "time_us": event["at"] * 10**6,
                    "kind": "commit",
                    "commit": event["commit"],
                }
            return _v2("commit", seq=event["seq"], did=event["did"], time=iso(event["at"]), **event["commit"])

        self._stream(connection, place, frame_of)


def _v2(kind, **payload):
    return {"$type": "message", "payload": {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}", **payload}}


@contextmanager
def jetstream(path):
    with websocket((server := Jetstream()).serve, server.check) as address:
        server.url = f"bluesky://{address}{path}"
        yield server


class Mastodon(_Feed):
    """It allows `limit` requests for the timeline in each window of two seconds."""

    access, timeline_status, limit, refusals = "public", 200, 300, 0

    def __init__(self):
        super().__init__()
        self.statuses, self.requests = [], []

    def add(self, text, **more):
        number = max([int(time.time() * 1000) << 16, *(int(one["id"]) + 1 for one in self.statuses[-1:])])
        status = {"id": str(number), "uri": f"https://example.social/{number}", "created_at": iso(time.time())}
        self.statuses.append(status := status | {"content": f"<p>{text}</p>", "account": {"acct": "ana"}} | more)
        self.events.append(("update", json.dumps(status)))
        return status

    def check(self, connection, request):
        if self.is_down:
            return connection.respond(503, "")
        return None if request.headers.get("Authorization") == "Bearer right" else connection.respond(401, "")

    def serve(self, connection):
        place = len(self.events)
        self.connections.append(connection.request.path)
        self._stream(connection, place, lambda event: {"stream": ["public"], "event": event[0], "payload": event[1]})

    def answer(self, request):
        if request.path == "/api/v2/instance":
            access = {"live_feeds": {"local": self.access, "remote": self.access}}
            return 200, {"configuration": {"urls": {"streaming": f"ws://{self.streaming}"}, "timelines_access": access}}
        if self.is_down or self.timeline_status != 200:
            return 503 if self.is_down else self.timeline_status, {"error": "No"}
        self.requests.append((window := int(time.time()) // 2, request.path, request.query))
        remaining = self.limit - sum(one[0] == window for one in self.requests)
        reset = datetime.fromtimestamp(2 * window + 2, UTC).isoformat()
        headers = {"X-RateLimit-Remaining": str(max(remaining, 0)), "X-RateLimit-Reset": reset}
        if remaining < 0:
            self.refusals += 1
            return 429, {"error": "Too many requests"}, headers
        newer = [status for status in self.statuses if int(status["id"]) > int(request.query["min_id"])]
        return 200, newer[: min(int(request.query["limit"]), 40)][::-1], headers


@contextmanager
def mastodon():
    with ExitStack() as stack:
        server = Mastodon()
        server.streaming = stack.enter_context(websocket(server.serve, server.check))
        server.url = f"mastodon://{stack.enter_context(web_server(server.answer))}"
        yield server
