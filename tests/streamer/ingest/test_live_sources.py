import json
import threading
import time
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import pytest

from streamer import MoodwatchError
from streamer.ingest.sources.bluesky import V1_PATH, V2_PATH
from streamer.ingest.sources.mastodon import MastodonSource
from streamer.ingest.sources.sockets import SocketSource
from tests.support import eventually, following, free_port, iso
from tests.support.servers import websocket

NOW = int(time.time()) - 100


@pytest.fixture(autouse=True)
def _short_silences(monkeypatch):
    for kind in (SocketSource, MastodonSource):
        monkeypatch.setattr(kind, "silent_seconds", 0.5)


def frame(number, path):
    commit = {
        "rev": "r",
        "operation": "create",
        "collection": "app.bsky.feed.post",
        "rkey": f"k{number}",
        "record": {"text": f"post {number}", "createdAt": iso(NOW + number)},
    }
    if path == V1_PATH:
        return {"did": "did:plc:ana", "time_us": (NOW + number) * 10**6, "kind": "commit", "commit": commit}
    return {
        "$type": "message",
        "payload": {
            "$type": "network.bsky.jetstream.subscribeEvents#commit",
            "seq": number,
            "did": "did:plc:ana",
            "time": iso(NOW + number),
            **commit,
        },
    }


@pytest.mark.parametrize("path", [V1_PATH, V2_PATH])
def test_jetstream_is_followed_through_drops_silence_replays_and_restarts(store, scorer, path):
    cursors, done = [], threading.Event()

    def refuse_wrong_filters(connection, request):
        return (
            None
            if ("wantedCollections" in request.path) == (path == V1_PATH)
            else connection.respond(400, "unknown parameter")
        )

    def handle(connection):
        cursors.append(int(parse_qs(urlsplit(connection.request.path).query).get("cursor", [0])[0]))
        first = 0 if len(cursors) == 3 else max(cursors[-1] // 10**6 - NOW, 0)  # the third replays unasked
        for number in range(first, min(10 * len(cursors), 40)):
            connection.send(json.dumps(frame(number, path)))
        if len(cursors) > 1:  # the first is dropped, and the rest fall silent
            done.wait(2)

    with websocket(handle, refuse_wrong_filters) as address:
        for posts in (30, 40):
            with following(store, f"bluesky://{address}{path}", scorer=scorer):
                eventually(lambda posts=posts: store.status().posts >= posts)
        done.set()
    assert sorted(row.text for row in store.posts()) == sorted(f"post {number}" for number in range(40))
    assert cursors == sorted(cursors)
    assert cursors[3] > (NOW + 20) * 10**6


@contextmanager
def mastodon():
    status = {
        "id": "1",
        "uri": "https://example.social/1",
        "created_at": iso(NOW),
        "content": "<p>first<br>draft</p>",
        "account": {"acct": "ana"},
    }
    events = [
        ("update", json.dumps(status)),
        ("status.update", json.dumps(status | {"content": "<p>final &lt;3</p>", "edited_at": iso(NOW + 5)})),
        ("update", json.dumps(status | {"id": "2", "uri": "https://example.social/2"})),
        ("delete", "2"),
    ]

    def stream(connection):
        for event, payload in events:
            connection.send(json.dumps({"stream": ["public"], "event": event, "payload": payload}))

    def check_token(connection, request):
        return (
            None
            if request.headers.get("Authorization") == "Bearer right"
            else connection.respond(401, "Missing access token")
        )

    with websocket(stream, check_token) as streaming:
        instance = json.dumps({"configuration": {"urls": {"streaming": f"ws://{streaming}"}}})
        with websocket(stream, lambda connection, _: connection.respond(200, instance)) as address:
            yield f"mastodon://{address}"


def test_mastodon_is_followed_at_its_streaming_host(store, scorer, monkeypatch):
    monkeypatch.setenv("MOODWATCH_MASTODON_TOKEN", "right")
    with mastodon() as url, following(store, url, scorer=scorer):
        eventually(lambda: store.status().duplicates > 2)
    assert [row.text for row in store.posts()] == ["final <3"]


def test_a_missing_token_or_a_wrong_address_names_the_cause(store, scorer):
    with mastodon() as url, pytest.raises(MoodwatchError, match="MOODWATCH_MASTODON_TOKEN"):
        store.run(url, scorer=scorer)
    with pytest.raises(MoodwatchError, match="cannot reach"):
        store.run(f"bluesky://127.0.0.1:{free_port()}", scorer=scorer)


@pytest.mark.parametrize(("status", "cause"), [(401, "read:statuses"), (400, "Unknown stream type")])
def test_a_refusal_after_the_socket_has_opened_names_the_cause(store, scorer, status, cause):
    def refuse(connection):
        connection.send(json.dumps({"error": "Unknown stream type", "status": status}))

    with websocket(refuse, lambda *_: None) as address, pytest.raises(MoodwatchError, match=cause):
        store.run(f"mastodon://{address}", scorer=scorer)
