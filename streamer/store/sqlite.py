"""The default backend: one SQLite file in WAL mode."""

import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analyzers.errors import MoodwatchError
from streamer.store import counters, schema
from streamer.store.database import Database, NoStoreError, Row, StoreUnavailableError, rows_at_once
from streamer.store.views import views

if TYPE_CHECKING:
    import sqlite_utils
    from filelock import BaseFileLock

APPLICATION_ID = 0x6D6F6F64  # "mood"
BUSY_SECONDS = 10
ROWS_A_STATEMENT = 1000
WAL_BYTES = 64 << 20
_TRANSIENT = {sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR}
_PRAGMAS = f"""
    PRAGMA synchronous = FULL;  -- a commit survives a power cut, since a pipe or a live feed cannot be read again
    PRAGMA temp_store = MEMORY;
    PRAGMA secure_delete = ON;
    PRAGMA wal_autocheckpoint = {WAL_BYTES // 16384};
    PRAGMA journal_size_limit = {2 * WAL_BYTES};
"""


def _row_by_row(columns: Sequence[Sequence[Any]], start: int, count: int) -> list[Any]:
    values: list[Any] = [None] * (len(columns) * count)
    for place, column in enumerate(columns):
        values[place :: len(columns)] = column[start : start + count]
    return values


class SQLite(Database):
    def __init__(self, path: Path, *, create: bool) -> None:
        super().__init__()
        self.name, self.path = str(path), path.resolve()
        self._writer = threading.RLock()  # spares our own threads SQLite's sleeping and retrying
        self._writer_file: BaseFileLock | None = None
        self._longest_log = 3 * WAL_BYTES
        if not path.exists() and not create:
            raise NoStoreError(f"there is no store at {path}; make one with `moodwatch run`, or name it with --db")
        try:
            if not path.exists():
                path.touch(mode=0o600)
            self._bring_up_to_date(create=create)
        except BaseException:
            self.close()
            raise

    def _connect(self) -> sqlite3.Connection:
        with self._errors():
            connection = sqlite3.connect(
                f"{self.path.as_uri()}?mode=rw", BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
            )
            connection.executescript(_PRAGMAS)
        return connection

    @property
    def in_transaction(self) -> bool:
        return bool(self.connection.in_transaction)

    def _bring_up_to_date(self, *, create: bool) -> None:
        with self.reading():
            is_ours = self.value("PRAGMA application_id") == APPLICATION_ID
            is_empty = not self.value("SELECT count(*) FROM sqlite_master")
            version = self.value("SELECT count(*) FROM _sqlite_migrations") if is_ours else 0
        if not is_ours and not (is_empty and create):
            raise MoodwatchError(f"{self.name} is not a moodwatch store; name another with --db")
        schema.check_version(self.name, version)
        if version < len(schema.MIGRATIONS):
            with self.job_lock("migration", wait=True):
                self._migrate()

    def _utils(self) -> "sqlite_utils.Database":
        import sqlite_utils  # it is slow to import, and reading needs none of it

        return sqlite_utils.Database(self.connection, execute_plugins=False)

    def _migrate(self) -> None:
        from sqlite_utils import Migrations

        db, migrations = self._utils(), Migrations("moodwatch")
        for version in range(1, len(schema.MIGRATIONS) + 1):

            @migrations(name=f"version {version}")
            def _(_: object, version: int = version) -> None:
                schema.migrate(
                    self, version, key="INTEGER PRIMARY KEY", text="TEXT", blob="BLOB", keyed="WITHOUT ROWID"
                )

        self.execute("PRAGMA page_size = 16384")
        with self._errors():
            db.enable_wal()
        with self.writing(), self._errors():
            migrations.apply(db)
            for name, query in views("strftime('%Y-%m-%dT%H:%M:%SZ', {}, 'unixepoch')", "{}").items():
                db.create_view(name, query, replace=True)
            self.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            counters.ensure_store_id(self)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in _TRANSIENT:
                raise StoreUnavailableError(f"{self.name}: {error}") from None
            if code == sqlite3.SQLITE_NOTADB:
                raise MoodwatchError(f"{self.name} is not a moodwatch store; name another with --db") from None
            if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CORRUPT):
                raise MoodwatchError(f"{self.name}: {error}") from None
            raise

    def rows(self, sql: str, *values: Any) -> list[Row]:
        with self._errors():
            rows: list[Row] = self.connection.execute(sql, values).fetchall()
        return rows

    def tables(self) -> dict[str, list[str]]:
        return {table.name: list(table.columns_dict) for table in self._utils().tables if table.name[0] != "_"}

    def scan(self, table: str, columns: Sequence[str]) -> Iterator[list[Row]]:
        with self._errors():
            cursor = self.connection.execute(f"SELECT {', '.join(columns)} FROM {table}")
            yield from iter(lambda: cursor.fetchmany(rows_at_once(table)), [])

    def execute(self, sql: str, *values: Any) -> int:
        with self._errors():
            return int(self.connection.execute(sql, values).rowcount)

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> int:
        with self._errors():
            return max(int(self.connection.executemany(sql, rows).rowcount), 0)

    def insert_new(self, table: str, columns: Mapping[str, Sequence[Any] | int]) -> int:
        """Many rows to a statement: SQLite then runs for long stretches without the GIL."""
        bound = [column for column in columns.values() if not isinstance(column, int)]
        row = ", ".join(str(column) if isinstance(column, int) else "?" for column in columns.values())
        self.execute("PRAGMA cache_size = -32000")  # random ids touch pages all over their index
        inserted = done = 0
        for size in (ROWS_A_STATEMENT, 30, 1):  # few shapes, so that each is prepared once
            if starts := range(done, len(bound[0]) - size + 1, size):
                sql = f"INSERT OR IGNORE INTO {table} ({', '.join(columns)}) VALUES " + ", ".join([f"({row})"] * size)
                inserted += self.execute_many(sql, (_row_by_row(bound, start, size) for start in starts))
            done += size * len(starts)
        return inserted

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._write_lock(), self._transaction("BEGIN IMMEDIATE"):
            yield

    @contextmanager
    def _write_lock(self) -> Iterator[None]:
        """One writer or checkpoint at a time, across processes too.

        Before 3.51.3, SQLite can lose a commit that starts the log again while another connection is checkpointing.
        """
        with self._writer:
            self._writer_file = self._writer_file or self._lock_file("writing")
            try:
                held = self._writer_file.acquire(BUSY_SECONDS, poll_interval=0.002)
            except TimeoutError:
                raise StoreUnavailableError(f"{self.name}: database is locked") from None
            with held:
                yield

    def _lock_file(self, job: str) -> "BaseFileLock":
        from filelock import FileLock  # it is slow to import, and readers need none

        return FileLock(Path(f"{self.path}-locks") / f"{zlib.crc32(job.encode()):08x}")

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._transaction("BEGIN"):
            yield

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self.in_transaction:
            yield
            return
        connection = self.connection
        self.execute(begin)
        try:
            yield
            self.execute("COMMIT")
        finally:
            connection.rollback()

    @contextmanager
    def job_lock(self, job: str, *, wait: bool) -> Iterator[bool]:
        lock = self._lock_file(job)
        try:
            lock.acquire(-1 if wait else 0)
        except TimeoutError:
            yield False
            return
        try:
            yield True
        finally:
            lock.release()

    def checkpoint(self) -> None:
        """SQLite cannot reset its log while readers keep overlapping, so past a size a writer waits for them."""
        log = Path(f"{self.path}-wal")
        if (size := log.stat().st_size if log.exists() else 0) > self._longest_log:
            # A long reader such as a backup blocks it, and not every batch should wait for that.
            self._longest_log = max(0 if self._empty_log() else size + WAL_BYTES, 3 * WAL_BYTES)

    def vacuum(self) -> None:
        """`secure_delete` clears deleted rows, but not the copies that were left when pages were rearranged."""
        with self._write_lock(), self._errors():
            self.execute("PRAGMA temp_store = FILE")  # the whole store passes through it
            self._utils().vacuum()
            self.execute("PRAGMA temp_store = MEMORY")
        if not self._empty_log():
            raise StoreUnavailableError(f"{self.name} is being read, so its log cannot be emptied")

    def copy_to(self, path: Path) -> None:
        """A snapshot, with no trace of what has been deleted."""
        path.touch(mode=0o600)
        self.execute("VACUUM INTO ?", str(path))
        with SQLite(path, create=False) as copy, copy._errors():
            copy._utils().enable_wal()

    def _empty_log(self) -> bool:
        """In many short tries, since one long try can wait for ever behind readers that overlap."""
        self.value("PRAGMA busy_timeout = 200")
        try:
            with self._write_lock():
                return any(not self.value("PRAGMA wal_checkpoint(TRUNCATE)") for _ in range(int(5 * BUSY_SECONDS)))
        finally:
            self.value(f"PRAGMA busy_timeout = {int(1000 * BUSY_SECONDS)}")
