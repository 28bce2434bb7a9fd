"""A real PostgreSQL server for the tests and benchmarks, on 127.0.0.1."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.support import free_port

PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path(shutil.which("pg_ctl") or ".").parent)


def can_run():
    return (PROGRAMS / "initdb").exists()


class Databases:
    def __init__(self, url):
        self.url = url

    def new_database(self):
        name = f"store_{uuid.uuid4().hex}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self.url.rpartition('/')[0]}/{name}"


class Server(Databases):
    def __init__(self, durable=False):
        self._folder, port = Path(tempfile.mkdtemp()), free_port()
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self._options = f"-p {port} -h 127.0.0.1 -k {self._folder}" + " -F" * (not durable)
        super().__init__(f"postgresql://moodwatch@127.0.0.1:{port}/postgres")

    def _run(self, program, *args):
        subprocess.run(
            [PROGRAMS / program, "-D", self._folder, *args],
            user=self._user,
            cwd=self._folder,
            check=True,
            stdout=subprocess.DEVNULL,
        )

    def start(self):
        self._run("pg_ctl", "start", "-o", self._options, "-l", self._folder / "log")

    def crash(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def __enter__(self):
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-U", "moodwatch", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)
