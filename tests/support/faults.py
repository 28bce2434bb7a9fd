"""Faults done to running workers while posts flow. The tests do a few, and `benchmarks/faults.py` does many."""

import random
import resource
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from kafka.errors import KafkaError

from tests.support import COMMAND, eventually

SESSION_SECONDS = 3


class Fleet:
    """Runs that share a topic and a store. They take turns at the two Kafka clients."""

    def __init__(self, topic, store, broker, postgres, size, seed=1, options=()):
        self.topic = topic
        self.store = store
        self.broker = broker
        self.postgres = postgres
        self.rng = random.Random(seed)
        settings = [
            f"session.timeout.ms={1000 * SESSION_SECONDS}",
            "heartbeat.interval.ms=500",
            "metadata.max.age.ms=2000",
        ]
        self._command = [
            *COMMAND,
            "run",
            topic.url,
            "--db",
            store.address,
            *options,
            *(part for one in settings for part in ("--kafka", one)),
        ]
        self._clients = cycle(["kafka-python", "confluent"])
        self._logs = TemporaryDirectory()
        self.runs = [self._start() for _ in range(size)]

    def _start(self):
        path = Path(self._logs.name) / str(time.time_ns())
        with path.open("w") as log:
            run = subprocess.Popen([*self._command, "--kafka", f"client={next(self._clients)}"], stderr=log)
        run.log = path.read_text
        return run

    def _wait_until_reading(self):
        """A run that cannot reach its broker or store as it starts rightly ends with an error."""
        eventually(lambda: all("reading" in run.log() for run in self.runs), 120)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for run in self.runs:
            run.kill()
            run.wait()
        self._logs.cleanup()

    def kill(self, feed, sent=signal.SIGKILL):
        feed()
        time.sleep(self.rng.uniform(0, 1.5))
        number = self.rng.randrange(len(self.runs))
        assert self.runs[number].poll() is None, f"the worker had ended by itself: {self.runs[number].log()}"
        self.runs[number].send_signal(sent)
        self.runs[number].wait()
        self.runs[number] = self._start()

    def rebalance(self, feed):
        self.kill(feed, signal.SIGTERM)

    def freeze(self, feed):
        run = self.rng.choice(self.runs)
        feed()
        run.send_signal(signal.SIGSTOP)
        feed()
        time.sleep(2 * SESSION_SECONDS)
        run.send_signal(signal.SIGCONT)

    def add_partitions(self, feed):
        with self.topic.admin() as admin:
            admin.create_partitions(
                {self.topic.name: len(admin.describe_topics([self.topic.name])[0]["partitions"]) + 1}
            )
        feed()

    def restart_broker(self, feed):
        feed()
        self.broker.kill()
        self.broker.start()
        eventually(self._broker_answers)

    def _broker_answers(self):
        try:
            with self.topic.admin() as admin:
                return all(part["leader_id"] > 0 for part in admin.describe_topics([self.topic.name])[0]["partitions"])
        except KafkaError:
            return False

    def restart_postgres(self, feed):
        feed()
        self.postgres.crash()
        feed()
        self.postgres.start()

    def lock_sqlite(self, feed):
        with closing(sqlite3.connect(self.store.address, timeout=60, isolation_level=None)) as intruder:
            intruder.execute("BEGIN IMMEDIATE")
            feed()
            time.sleep(12)

    def fill_disk(self, feed):
        """As the workers see it: no file of theirs may grow."""
        for limit in (4096, resource.RLIM_INFINITY):
            for run in self.runs:
                resource.prlimit(run.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
            feed()
            time.sleep(2)

    def suffer(self, faults, posts):
        """Sends the posts in pieces during the faults, and waits until all are stored and judged."""
        size = len(posts) // (2 * len(faults) + 2)
        pieces = (posts[first : first + size] for first in range(0, len(posts), size))

        def feed():
            self.topic.send(next(pieces))

        feed()
        eventually(lambda: self.store.status().posts == size and len(self.store.status().partitions) > 1)
        for fault in faults:
            if fault != "kill":
                self._wait_until_reading()
            getattr(self, fault)(feed)
        self.topic.send(post for piece in pieces for post in piece)
        eventually(lambda: self.store.status().posts == len(posts), 120)
        assert all(run.poll() is None for run in self.runs), "".join(run.log() for run in self.runs if run.poll())
        self.__exit__()
        self.store.run()
