import base64
import io
import json
from contextlib import contextmanager
from datetime import UTC, datetime
from types import SimpleNamespace
from uuid import UUID

import fastavro
import pytest

from streamer import MoodwatchError
from tests.support import START, eventually, following
from tests.support.servers import web_server
from tests.support.topics import Topic

USER = {"type": "record", "name": "shop.User", "fields": [{"name": "username", "type": "string"}]}
REVIEW = {
    "type": "record",
    "name": "shop.Review",
    "fields": [
        {"name": "id", "type": "long"},
        {"name": "body", "type": ["null", "string"]},
        {"name": "created_at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "user", "type": "shop.User"},
    ],
}
GUID = UUID(int=7)
WHOLE = fastavro.parse_schema(REVIEW | {"fields": [*REVIEW["fields"][:-1], {"name": "user", "type": USER}]})


def review(number):
    at = datetime.fromtimestamp(START + number, UTC)
    return {"id": number, "body": f"review {number}", "created_at": at, "user": {"username": "ana"}}


def encoded(number, prefix=b"\0\0\0\0\1"):
    fastavro.schemaless_writer(body := io.BytesIO(), WHOLE, review(number))
    return prefix + body.getvalue()


@contextmanager
def registry():
    schema = {"schema": json.dumps(REVIEW), "references": [{"name": "shop.User", "subject": "a/user", "version": 2}]}
    found = {f"/schemas/{path}": schema for path in ("ids/1", "ids/2", f"guids/{GUID}")} | {
        "/subjects/a%2Fuser/versions/2": {"schema": json.dumps(USER)},
        "/schemas/ids/3": {"schemaType": "JSON", "schema": "{}"},
        "/schemas/ids/4": {"schemaType": "PROTOBUF", "schema": ""},
    }

    def answer(request):
        if request.headers["Authorization"] != "Basic " + base64.b64encode(b"ana:a:b").decode():
            return 401, {"error_code": 401, "message": "Unauthorized"}
        if server.is_down:
            return 500, {"error_code": 50001, "message": "Error in the backend datastore"}
        return (200, found[request.path]) if request.path in found else (404, {"error_code": 40403})

    with web_server(answer) as address:
        yield (server := SimpleNamespace(url=f"http://{address}", is_down=False))


@pytest.fixture(autouse=True)
def _login(monkeypatch):
    monkeypatch.setenv("MOODWATCH_SCHEMA_REGISTRY_LOGIN", "ana:a:b")


def test_a_topic_of_avro_in_each_framing(broker, store, scorer):
    topic = Topic(broker, 1)
    bad = [encoded(5, b"\0\0\0\0\4"), encoded(6, b"\0\0\0\0\7"), encoded(7)[:-3]]
    topic.send([encoded(0), encoded(1, b"\1" + GUID.bytes), b'\0\0\0\0\3{"text": "review 2"}', *bad])
    with topic.producer() as producer:
        producer.send(topic.name, encoded(3, b""), headers=[("__value_schema_id", b"\1" + GUID.bytes)])
    with registry() as server:
        store.run(topic.url, scorer=scorer, schema_registry=server.url)
    assert sorted(one.text for one in store.posts()) == [f"review {number}" for number in range(4)]
    assert [(one.id, one.author, one.created_at.timestamp()) for one in store.posts("1")] == [("1", "ana", START + 1)]
    causes = ["PROTOBUF", "no schemas/ids/7", "does not fit"]
    assert [cause in reject.reason for cause, reject in zip(causes, store.rejects(), strict=True)] == [True] * 3


def test_records_read_without_the_registry_come_back_with_it(broker, store, scorer):
    (topic := Topic(broker, 1)).send([encoded(0)])
    assert "--schema-registry" in store.run(topic.url, scorer=scorer).first_reject
    with registry() as server:
        store.run(topic.url, scorer=scorer, schema_registry=server.url)
    assert (store.status().posts, store.rejects()) == (1, [])


def test_an_outage_of_the_registry_rejects_nothing(broker, store, scorer):
    (topic := Topic(broker, 1)).send([encoded(0)])
    with registry() as server, following(store, topic.url, scorer=scorer, schema_registry=server.url):
        eventually(lambda: store.status().posts == 1)
        server.is_down = True
        topic.send([encoded(1, b"\0\0\0\0\2")])
        assert "schema registry" in eventually(lambda: store.status().problems)[0]
        server.is_down = False
        eventually(lambda: store.status().posts == 2)
    assert store.rejects() == []


def test_a_wrong_login_names_the_cause(broker, store, scorer, monkeypatch):
    (topic := Topic(broker, 1)).send([encoded(0)])
    monkeypatch.setenv("MOODWATCH_SCHEMA_REGISTRY_LOGIN", "ana:wrong")
    with registry() as server, pytest.raises(MoodwatchError, match="refused the login"):
        store.run(topic.url, scorer=scorer, schema_registry=server.url)


def test_an_avro_file(store, scorer, tmp_path):
    with (path := tmp_path / "reviews.avro").open("wb") as file:
        fastavro.writer(file, WHOLE, map(review, range(3)), codec="deflate")
    assert store.run(path, scorer=scorer).posts == 3
