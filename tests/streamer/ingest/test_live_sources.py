import json
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from streamer import MoodwatchError, inspect, publish
from streamer.ingest.sources.bluesky import V1_PATH, V2_PATH
from streamer.ingest.sources.sockets import SocketSource
from tests.support import DAY, call, eventually, following, free_port, iso
from tests.support.live import jetstream, mastodon
from tests.support.servers import websocket
from tests.support.topics import Topic

NOW = int(time.time()) - 1000
WIRES = pytest.mark.parametrize("path", [V1_PATH, V2_PATH], ids=["v1", "v2"])


@pytest.fixture(autouse=True)
def _settings(monkeypatch):
    monkeypatch.setenv("MOODWATCH_MASTODON_TOKEN", "right")


def add(server, numbers, at=NOW, **more):
    for number in numbers:
        server.add(f"post {number}", at + number, **more)


def has(store, count):
    return eventually(lambda: store.status().posts == count)


@WIRES
def test_jetstream_is_followed_through_drops_errors_and_restarts(store, scorer, path):
    with jetstream(path) as server:
        server.too_slow_at = 15 if path == V2_PATH else None
        with following(store, server.url, scorer=scorer):
            eventually(lambda: server.connections)
            add(server, range(20))
            has(store, 20)
            server.drop()
            add(server, range(20, 30))
            has(store, 30)
        add(server, range(30, 40))
        with following(store, server.url, scorer=scorer):
            has(store, 40)
    status = store.status()
    assert (status.rejected, status.gaps) == (0, [])
    assert status.duplicates == 0 if path == V2_PATH else status.duplicates > 0
    assert int(server.connections[-1]["cursor"][0]) == (30 if path == V2_PATH else (NOW + 24) * 10**6)


@WIRES
def test_a_cursor_that_is_too_old_is_reported_as_a_gap(store, scorer, path):
    with jetstream(path) as server:
        with following(store, server.url, scorer=scorer):
            eventually(lambda: server.connections)
            add(server, range(5), NOW - 3 * DAY)
            has(store, 5)
        add(server, range(5), NOW - 2 * DAY)
        add(server, range(5))
        server.oldest = 11
        with following(store, server.url, scorer=scorer):
            has(store, 10)
    assert [(gap.since.timestamp(), gap.until.timestamp()) for gap in store.status().gaps] == [(NOW - 3 * DAY + 4, NOW)]
    assert "Gap in bluesky://" in call("status", "--db", store.address)


def test_a_silent_firehose_is_dropped_and_a_quiet_filter_is_not(store, scorer, monkeypatch):
    monkeypatch.setattr(SocketSource, "silent_seconds", 0.2)
    with jetstream(V2_PATH) as server, following(store, server.url, f"{server.url}?dids=did:plc:bo", scorer=scorer):
        eventually(lambda: len(server.connections) > 3)
    assert sum("dids" in query for query in server.connections) == 1


def test_a_filter_that_has_had_no_event_misses_none_in_an_outage(store, scorer):
    with jetstream(V1_PATH) as server, following(store, f"{server.url}?wantedDids=did:plc:ana", scorer=scorer):
        eventually(lambda: server.connections)
        server.is_down = True
        server.drop()
        eventually(lambda: store.status().problems)
        add(server, [0], int(time.time()))
        server.is_down = False
        has(store, 1)


def test_each_filter_has_its_own_cursor(store, scorer):
    with jetstream(V2_PATH) as server:
        ana, bo = (f"{server.url}?dids=did:plc:{name}" for name in ("ana", "bo"))
        with following(store, ana, bo, scorer=scorer):
            eventually(lambda: len(server.connections) == 2)
            add(server, [0])
            add(server, [1], did="did:plc:bo")
            has(store, 2)
        add(server, [2], did="did:plc:bo")
        add(server, [3])
        for count, url in ((3, ana), (4, bo)):
            with following(store, url, scorer=scorer):
                has(store, count)


@pytest.mark.parametrize("kind", ["bluesky", "mastodon"])
def test_publish_takes_up_a_live_source_after_a_restart(broker, kind):
    topic = Topic(broker, 1)
    with jetstream(V2_PATH) if kind == "bluesky" else mastodon() as server, ThreadPoolExecutor() as threads:
        for count, text in enumerate(["before", "meanwhile"], 1):
            if count == 1:
                running = threads.submit(publish, server.url, topic.url, stop=(stop := Event()))
                eventually(lambda: server.connections)
            server.add(text, NOW + count) if kind == "bluesky" else server.add(text)
            if count == 2:
                running = threads.submit(publish, server.url, topic.url, stop=(stop := Event()))
            try:
                eventually(lambda count=count: len(topic.read()) >= count)
            finally:
                stop.set()
            running.result()
    assert [json.loads(value)["text"] for _, value in topic.read()] == ["before", "meanwhile"]


def test_mastodon_is_followed_at_its_streaming_host(store, scorer):
    with mastodon() as server, following(store, server.url, scorer=scorer):
        eventually(lambda: server.connections)
        first, second = server.add("first<br>draft"), server.add("gone")
        edited = first | {"content": "<p>final &lt;3</p>", "edited_at": iso(time.time() + 5)}
        server.events += [("status.update", json.dumps(edited)), ("delete", second["id"])]
        eventually(lambda: [row.text for row in store.posts()] == ["final <3"])


def test_what_mastodon_streamed_while_we_were_away_is_fetched_within_its_rate_limit(store, scorer):
    with mastodon() as server:
        server.limit, url = 13, f"{server.url}?stream=hashtag:local&tag=ferry"
        with following(store, url, scorer=scorer):
            eventually(lambda: server.connections)
            server.add("first")
            has(store, 1)
            server.is_down = True
            server.drop()
            eventually(lambda: store.status().problems)
            for number in range(250):
                server.add(f"missed {number}")
            server.is_down = False
            has(store, 251)
        server.add("between runs")
        with following(store, url, scorer=scorer):
            has(store, 252)
    assert (server.refusals, store.status().gaps) == (0, [])
    assert {(path, query["local"]) for _, path, query in server.requests} == {("/api/v1/timelines/tag/ferry", "true")}


def test_a_gap_that_mastodon_cannot_fill_is_reported_and_the_stream_goes_on(store, scorer):
    with mastodon() as server, following(store, server.url, scorer=scorer):
        eventually(lambda: server.connections)
        server.add("first")
        has(store, 1)
        server.timeline_status = 422
        server.drop()
        eventually(lambda: len(server.connections) == 2)
        server.add("second")
        has(store, 2)
    assert ["HTTP 422" in gap.reason for gap in store.status().gaps] == [True]


def test_a_server_with_its_live_feeds_off_says_so(store, scorer):
    with mastodon() as server:
        server.access = "disabled"
        with following(store, server.url, scorer=scorer):
            assert (
                "turned off its live feed of local and remote posts" in eventually(lambda: store.status().problems)[0]
            )


def test_inspecting_a_live_source():
    with jetstream(V2_PATH) as server, ThreadPoolExecutor() as threads:
        inspecting = threads.submit(inspect, server.url, limit=2)
        eventually(lambda: server.connections)
        add(server, range(3))
        (found,) = inspecting.result()
    assert ([post.text for post in found.posts], "Jetstream v2" in found.format) == (["post 0", "post 1"], True)


def test_a_missing_token_or_a_wrong_address_names_the_cause(store, scorer, monkeypatch):
    monkeypatch.delenv("MOODWATCH_MASTODON_TOKEN")
    with mastodon() as server, pytest.raises(MoodwatchError, match="MOODWATCH_MASTODON_TOKEN"):
        store.run(server.url, scorer=scorer)
    with pytest.raises(MoodwatchError, match="cannot reach"):
        store.run(f"bluesky://127.0.0.1:{free_port()}", scorer=scorer)


@pytest.mark.parametrize(("status", "cause"), [(401, "read:statuses"), (400, "Unknown stream type")])
def test_a_refusal_after_the_socket_has_opened_names_the_cause(store, scorer, status, cause):
    def refuse(connection):
        connection.send(json.dumps({"error": "Unknown stream type", "status": status}))

    with websocket(refuse, lambda *_: None) as address, pytest.raises(MoodwatchError, match=cause):
        store.run(f"mastodon://{address}", scorer=scorer)
