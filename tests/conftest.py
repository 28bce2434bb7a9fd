import itertools
import logging
import os
import signal
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from analyzers import compiled
from streamer import Monitor, Scorer
from streamer.ingest.formats import native
from streamer.ingest.sources import synthetic
from streamer.transport.kafka import Cluster
from tests.support import START, call, write
from tests.support import broker as brokers
from tests.support import postgres as postgres_servers

compiled.CHECKS_TYPES = True


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def _undo_what_commands_set():
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)
    for logger in map(logging.getLogger, ("streamer", "analyzers")):
        logger.handlers, logger.propagate = [], True


@pytest.fixture(scope="session")
def scorer():
    return Scorer()


@pytest.fixture(scope="session")
def postgres():
    if postgres_servers.can_run():
        with postgres_servers.Server() as server:
            yield server
        return
    from docker.errors import DockerException
    from testcontainers.community.postgres import PostgresContainer

    try:
        container = PostgresContainer("postgres:17", driver=None)
    except DockerException:
        unavailable("no PostgreSQL: install its server, or Docker")
    with container:
        yield postgres_servers.Databases(container.get_connection_url())


@pytest.fixture(params=["sqlite", "postgres"])
def new_address(request, tmp_path):
    """Gives addresses at which there is no store yet. Every test that uses a store runs on both kinds."""
    numbers = itertools.count()
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database
    return lambda: str(tmp_path / f"store{next(numbers)}.db")


@pytest.fixture
def new_store(new_address, tmp_path, scorer):
    """Makes stores. Each has `address`, and `load` to run some records through the pipeline."""
    with ExitStack() as stack:

        def make():
            address, numbers = new_address(), itertools.count()
            monitor = stack.enter_context(Monitor(address, create=True))
            monitor.address = address
            monitor.load = lambda records: monitor.run(
                write(tmp_path / f"feed{next(numbers)}.jsonl", records), scorer=scorer
            )
            return monitor

        yield make


@pytest.fixture
def store(new_store):
    return new_store()


@pytest.fixture(params=["kafka-python", "confluent"])
def each_client(request, monkeypatch):
    """As if every call in this process had `--kafka client=...`."""
    monkeypatch.setattr(Cluster, "uses_confluent", request.param == "confluent")


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    if address := os.environ.get("MOODWATCH_TEST_KAFKA"):
        yield SimpleNamespace(address=address)
    elif brokers.can_run():
        with brokers.Broker(tmp_path_factory.mktemp("kafka")) as running:
            yield running
    else:
        from docker.errors import DockerException
        from testcontainers.community.kafka import KafkaContainer

        try:
            container = KafkaContainer().with_kraft()
        except DockerException:
            unavailable("no Kafka broker: install Java and Maven, or Docker, or set MOODWATCH_TEST_KAFKA")
        with container:
            yield SimpleNamespace(address=container.get_bootstrap_server())


@pytest.fixture
def own_broker(broker):
    """For tests of security and restarts, which need the broker that we set up."""
    return broker if isinstance(broker, brokers.Broker) else unavailable("this test needs Java and Maven")


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    """A store of the demo's feed. Tests only read it."""
    folder = tmp_path_factory.mktemp("town")
    (folder / "feed.jsonl").write_bytes(b"\n".join(map(native.encode, synthetic.history(START))))
    call("run", folder / "feed.jsonl", "--db", folder / "town.db")
    return folder / "town.db"


@pytest.fixture
def pipe(tmp_path):
    """A named pipe that stays open, as a live source."""
    os.mkfifo(path := tmp_path / "pipe")
    with path.open("r+b", buffering=0) as file:
        yield SimpleNamespace(path=path, write=lambda line: file.write(f"{line}\n".encode()))


@pytest.fixture
def pgbouncer():
    return postgres_servers.pgbouncer if postgres_servers.PGBOUNCER else unavailable("no PgBouncer: install it")
