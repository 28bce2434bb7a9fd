import base64
import json
import time

import pytest

from tests.support import free_port, post, spawn
from tests.support.broker import PASSWORD, USER
from tests.support.servers import web_server
from tests.support.topics import Topic, drain


def login(broker, mechanism):
    settings = [
        "security.protocol=SASL_SSL",
        f"ssl.cafile={broker.authority}",
        f"sasl.mechanism={mechanism}",
        f"sasl.username={USER}",
    ]
    return [part for setting in settings for part in ("--kafka", setting)]


def tls(broker):
    return ["--kafka", "security.protocol=ssl", "--kafka", f"ssl.cafile={broker.authority}"]


@pytest.mark.parametrize("mechanism", ["TLS", "mutual TLS", "PLAIN", "SCRAM-SHA-256"])
def test_secured_brokers(own_broker, each_client, store, monkeypatch, mechanism):
    (topic := Topic(own_broker)).send([post("secure")])
    monkeypatch.setenv("MOODWATCH_KAFKA_PASSWORD", PASSWORD)
    if mechanism == "TLS":
        address, options = own_broker.tls_address, tls(own_broker)
    elif mechanism == "mutual TLS":
        address = own_broker.mutual_address
        options = [*tls(own_broker), "--kafka", f"ssl.certfile={own_broker.client_certificate}"]
    else:
        address, options = own_broker.login_address, login(own_broker, mechanism)
    assert drain(store, f"kafka://{address}/{topic.name}", *options, "--kafka", "fetch.max.wait.ms=100") == ["secure"]


@pytest.mark.parametrize(
    "mistake", ["password", "does not exist", "no answer", "not trusted", "wants a client certificate"]
)
def test_a_mistake_gives_a_one_line_cause(own_broker, tmp_path, monkeypatch, mistake):
    monkeypatch.setenv("MOODWATCH_KAFKA_PASSWORD", "wrong-password")
    address, options = {
        "password": (own_broker.login_address, login(own_broker, "SCRAM-SHA-256")),
        "does not exist": (own_broker.address, []),
        "no answer": (f"127.0.0.1:{free_port()}", []),
        "not trusted": (own_broker.tls_address, ["--kafka", "security.protocol=SSL"]),
        "wants a client certificate": (own_broker.mutual_address, tls(own_broker)),
    }[mistake]
    done = spawn("run", f"kafka://{address}/missing", "--db", tmp_path / "m.db", *options)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, mistake in line, "wrong-password" in line) == (1, True, False), line


def token(life=600):
    """Unsigned, which is what the broker's own validator takes."""
    parts = {"alg": "none"}, {"sub": USER, "iat": time.time() - 1000, "exp": time.time() + life}
    return "".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts)


def test_oauth_with_a_token_endpoint_a_file_or_a_token(own_broker, tmp_path, monkeypatch):
    def grant(request):
        is_known = request.headers["Authorization"] == "Basic " + base64.b64encode(b"ana:secret").decode()
        is_right = is_known and request.query == {"grant_type": "client_credentials"}
        return (200, {"access_token": token(), "expires_in": 600}) if is_right else (401, {"error": "invalid_client"})

    def outcome(password, endpoint="", client="kafka-python"):
        monkeypatch.setenv("MOODWATCH_KAFKA_PASSWORD", password)
        options = [*login(own_broker, "OAUTHBEARER"), "--kafka", f"sasl.oauthbearer.token.endpoint.url={endpoint}"]
        done = spawn(
            "inspect", f"kafka://{own_broker.login_address}/{topic.name}", *options, "--kafka", f"client={client}"
        )
        return done.stdout + done.stderr

    (topic := Topic(own_broker)).send([post("secure")])
    (file := tmp_path / "token").write_text(token() + "\n")
    with web_server(grant) as address:
        assert "secure" in outcome("secret", f"http://{address}/token")
        assert "refused the client's id, secret or scope" in outcome("wrong", f"http://{address}/token")
    assert "secure" in outcome("", file.as_uri())
    assert "secure" in outcome(token())
    assert "secure" in outcome(token(), client="confluent")
    assert "OAuth token" in outcome(token(life=-500))
