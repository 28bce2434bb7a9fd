"""A real PostgreSQL server for the tests and benchmarks, on 127.0.0.1."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict

from tests.support import eventually, free_port, is_listening

PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path(shutil.which("pg_ctl") or ".").parent)
PGBOUNCER = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")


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


@contextmanager
def pgbouncer(url, mode):
    """Gives the same database's URL through a real PgBouncer."""
    server, port = conninfo_to_dict(url), free_port()
    login = " ".join(f"{name}={server[name]}" for name in ("host", "port", "user", "password") if name in server)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        (settings := Path(folder, "pgbouncer.ini")).write_text(
            f"[databases]\n* = {login}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n"
            f"unix_socket_dir =\nauth_type = any\npool_mode = {mode}\n"
        )
        with subprocess.Popen([PGBOUNCER, "-q", settings], user="postgres" if os.geteuid() == 0 else None) as process:
            try:
                eventually(lambda: is_listening(port))
                yield f"postgresql://{server['user']}@127.0.0.1:{port}/{server['dbname']}"
            finally:
                process.kill()
