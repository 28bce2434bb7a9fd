import json
import os
import subprocess

import httpx
import pytest
from openapi_spec_validator import validate
from prometheus_client.parser import text_string_to_metric_families

from streamer.store.database import TooSlowError
from tests.support import ask, background, call, eventually, site, spawn
from tests.support.site import POSTS


def test_the_api_gives_what_the_command_line_does(store):
    store.load(POSTS)
    pairs = {
        "mood?by=day": "mood --by day",
        "alerts": "alerts",
        "trend?term=coffee&term=bus": "trend coffee bus",
        "posts?query=strike&limit=3": "posts strike --limit 3",
        "rising": "rising",
        "watches": "watch list",
    }
    with site.serving(store.address) as url:
        for path, command in pairs.items():
            assert (
                httpx.get(f"{url}/api/{path}", timeout=60).json() == ask(*command.split(), "--db", store.address) != []
            )


def test_every_operation_is_described_and_answers(client):
    validate(described := client.get("/openapi.json").json())
    assert len(described["paths"]) > 15
    values = {"id": "a/b?c", "term": "coffee", "phrase": "by the", "name": "<b>eve</b>", "query": "bus"}
    for path, verbs in described["paths"].items():
        if "get" in verbs and "{" not in path:
            wanted = {one["name"]: values[one["name"]] for one in verbs["get"]["parameters"] if one["required"]}
            wanted |= {"query": "bus"} if path == "/api/compare" else {}
            assert [client.get(path, params=wanted | {"format": style}).status_code for style in ("json", "csv")] == [
                200,
                200,
            ], path


def test_paging_limits_and_errors(client):
    first, second, both = (
        client.get("/api/posts", params=params).json()
        for params in ({"limit": 2}, {"limit": 2, "offset": 2}, {"limit": 4})
    )
    assert first + second == both
    assert client.post("/api/score", json={"texts": ["love it"]}).json()[0]["label"] == "positive"
    for path in ("posts?limit=10001", "posts?query=(", "mood?by=year", "mood?sinse=1d", "trend", "alerts/none"):
        assert (client.get(f"/api/{path}").status_code, list(client.get(f"/api/{path}").json())) == (400, ["error"])
    assert client.post("/api/score", json={"texts": ["a" * 60_000] * 20}).status_code == 413


def test_foreign_hosts_cross_site_writes_and_targets_are_refused(client):
    watch = {"name": "bus", "query": "bus"}
    assert client.get("/api/status", headers={"host": "evil.example"}).status_code == 421
    for headers in ({"origin": "http://evil.example"}, {"origin": "null"}, {"sec-fetch-site": "same-site"}):
        assert client.post("/api/watches", json=watch, headers=headers).status_code == 403
    assert client.post("/api/watches", json=watch | {"targets": ["x"]}).status_code == 400
    assert "default-src 'self'" in client.get("/").headers["content-security-policy"]


def test_another_address_needs_a_token(db):
    assert "needs a token" in spawn("serve", "--db", db, "--host", "0.0.0.0").stderr
    with site.serving(db, env=os.environ | {"MOODWATCH_TOKEN": "sesame"}) as url:
        tries = [
            {},
            {"auth": ("me", "wrong")},
            {"auth": ("me", "sesame")},
            {"headers": {"authorization": "Bearer sesame"}},
        ]
        assert [httpx.get(f"{url}/metrics", timeout=60, **one).status_code for one in tries] == [401, 401, 200, 200]


def test_a_costly_query_is_cut_off(store):
    store.load(POSTS[:100])
    with pytest.raises(TooSlowError), store.db.time_limit(0):
        store.trend("coffee")
    assert store.trend("coffee")


def test_health_and_metrics_tell_a_running_pipeline_from_none(store):
    with site.serving(store.address) as url:
        assert httpx.get(f"{url}/healthz", timeout=60).status_code == 503
        with background("run", "-", "--db", store.address, stdin=subprocess.PIPE) as process:
            process.stdin.write(json.dumps({"text": "love it"}) + "\n")
            process.stdin.flush()
            eventually(lambda: store.status().posts and httpx.get(f"{url}/healthz").is_success)
            samples = {
                sample.name: sample.value
                for family in text_string_to_metric_families(httpx.get(f"{url}/metrics", timeout=60).text)
                for sample in family.samples
            }
    assert (samples["moodwatch_posts_total"], samples["moodwatch_healthy"], samples["moodwatch_open_alerts"]) == (
        1,
        1,
        0,
    )


def test_a_watch_is_edited_and_snoozed_and_keeps_what_is_left_out(tmp_path):
    call("watch", "add", "bus", "bus", "--mute", "bot", "--db", db := tmp_path / "m.db")
    with site.serving(db) as url, httpx.Client(base_url=f"{url}/api/watches", timeout=60) as client:
        assert httpx.post(f"{url}/api/watches", json={"name": "bus", "query": "coach"}).json()["muted"] == ["bot"]
        edited = client.post("/bus", json={"severity": "high"}).json()
        assert (edited["query"], edited["severity"]) == ("coach", "high")
        assert client.post("/bus", json={"severity": "dire"}).status_code == 400
        assert [one["name"] for one in client.post("/bus/snooze", json={"span": "1h"}).json()] == ["bus"]
        assert client.post("/bus/snooze", json={"span": None}).json() == []


def test_a_csv_has_every_row_and_a_bad_export_is_refused_before_it_starts(client):
    asked = {"by": "minute", "since": "2025-02-20", "until": "2025-03-06"}
    assert len(client.get("/api/mood", params=asked | {"format": "csv"}).text.splitlines()) == 1 + 14 * 1440
    for _ in range(4):  # more than can be under way at once
        assert client.get("/api/export?query=(").status_code == 400
        with client.stream("GET", "/api/export") as abandoned:
            next(abandoned.iter_bytes())
    assert len(client.get("/api/export").text.splitlines()) == 1 + len(POSTS)


def test_an_allowed_name_may_write_through_a_plain_proxy_that_rewrites_host(db):
    with site.serving(db, "--allow-host", "mood.example") as url:
        tries = [
            {"origin": "http://mood.example:8080"},
            {"origin": "http://mood.example:8080", "host": "mood.example"},
            {"origin": "http://127.0.0.1:1"},
        ]
        answers = [
            httpx.post(f"{url}/api/watches/all/snooze", json={"span": None}, headers=one, timeout=60) for one in tries
        ]
    assert [answer.status_code for answer in answers] == [200, 403, 403]
