import pytest

from tests.support import free_port, post, spawn
from tests.support.broker import PASSWORD, USER
from tests.support.topics import Topic, drain


def login(broker, mechanism):
    settings = [
        "security.protocol=SASL_SSL",
        f"ssl.cafile={broker.authority}",
        f"sasl.mechanism={mechanism}",
        f"sasl.username={USER}",
    ]
    return [part for setting in settings for part in ("--kafka", setting)]


@pytest.mark.parametrize("mechanism", ["TLS", "PLAIN", "SCRAM-SHA-256"])
def test_secured_brokers(own_broker, store, monkeypatch, mechanism):
    (topic := Topic(own_broker)).send([post("secure")])
    monkeypatch.setenv("MOODWATCH_KAFKA_PASSWORD", PASSWORD)
    if mechanism == "TLS":
        address = own_broker.tls_address
        options = ["--kafka", "security.protocol=SSL", "--kafka", f"ssl.cafile={own_broker.authority}"]
    else:
        address, options = own_broker.login_address, login(own_broker, mechanism)
    assert drain(store, f"kafka://{address}/{topic.name}", *options, "--kafka", "fetch.max.wait.ms=100") == ["secure"]


@pytest.mark.parametrize("mistake", ["password", "does not exist", "no answer", "not trusted"])
def test_a_mistake_gives_a_one_line_cause(own_broker, tmp_path, monkeypatch, mistake):
    monkeypatch.setenv("MOODWATCH_KAFKA_PASSWORD", "wrong-password")
    address, options = {
        "password": (own_broker.login_address, login(own_broker, "SCRAM-SHA-256")),
        "does not exist": (own_broker.address, []),
        "no answer": (f"127.0.0.1:{free_port()}", []),
        "not trusted": (own_broker.tls_address, ["--kafka", "security.protocol=SSL"]),
    }[mistake]
    done = spawn("run", f"kafka://{address}/missing", "--db", tmp_path / "m.db", *options)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, mistake in line, "wrong-password" in line) == (1, True, False), line
