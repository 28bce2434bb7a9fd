"""The backend for several machines."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from analyzers.errors import MoodwatchError
from streamer.store import counters, schema
from streamer.store.database import Database, Row, StoreUnavailableError, rows_at_once

# A frozen process must not hold the others up for good: the server ends its session, and its locks with it.
FROZEN_WRITER_SECONDS, FROZEN_JOB_SECONDS = 20, 120
_IDLE_LIMITS = ("idle_session_timeout", "idle_in_transaction_session_timeout")


class Postgres(Database):
    def __init__(self, url: str, *, create: bool) -> None:
        super().__init__()
        try:
            parts = conninfo_to_dict(url)
        except psycopg.Error:
            raise MoodwatchError("the store's URL cannot be read; write postgresql://user@host:port/database") from None
        self._url, self.name = url, f"postgresql://{parts.get('host', '')}/{parts.get('dbname', '')}"
        try:
            self._bring_up_to_date(create=create)
        except BaseException:
            self.close()
            raise

    def _connect(self) -> psycopg.Connection[Row]:
        return psycopg.connect(
            self._url, autocommit=True, connect_timeout=5, client_encoding="utf8", application_name="moodwatch"
        )

    def _version(self) -> int:
        is_ours = self.value("SELECT to_regclass('moodwatch_version') IS NOT NULL")
        return int(self.value("SELECT max(version) FROM moodwatch_version")) if is_ours else 0

    def _bring_up_to_date(self, *, create: bool) -> None:
        if not (version := self._version()) and not create:
            raise MoodwatchError(f"there is no store at {self.name}; make one with `moodwatch run`")
        schema.check_version(self.name, version)
        if version == len(schema.MIGRATIONS):
            return
        with self.writing():
            if not (version := self._version()) and self.value(
                "SELECT count(*) FROM pg_tables WHERE schemaname = current_schema()"
            ):
                raise MoodwatchError(
                    f"{self.name} is not a moodwatch store, and is not empty; give it a database of its own"
                )
            self.execute("CREATE TABLE IF NOT EXISTS moodwatch_version (version INTEGER PRIMARY KEY)")
            for number, migration in enumerate(schema.MIGRATIONS[version:], version + 1):
                # Text sorts by its bytes, as in SQLite, which is also the quickest.
                for statement in schema.statements(
                    migration.replace(" TEXT", ' TEXT COLLATE "C"'), key="BIGINT PRIMARY KEY", blob="BYTEA", keyed=""
                ):
                    self.execute(statement)
                self.execute("INSERT INTO moodwatch_version VALUES (?)", number)
            for column in (
                "segments ALTER ratings",
                "segments ALTER identities",
                "postings ALTER postings",
                "postings ALTER keys",
                "postings ALTER names",
                "postings ALTER counts",
            ):
                self.execute(f"ALTER TABLE {column} SET STORAGE EXTERNAL")  # compressing them costs more than it saves
            counters.ensure_store_id(self)

    @contextmanager
    def _cursor(self) -> Iterator[psycopg.Cursor[Row]]:
        """A broken connection is replaced, but never inside a transaction or while a job lock is held."""
        if (
            not getattr(self._local, "depth", 0)
            and getattr(self._local, "connection", None)
            and self._local.connection.closed
        ):
            self._local.connection = None
        try:
            with self.connection.cursor(binary=True) as cursor:
                yield cursor
        except psycopg.errors.InsufficientPrivilege as error:
            raise MoodwatchError(f"{self.name}: {error.diag.message_primary}") from None
        except (psycopg.OperationalError, psycopg.errors.IdleInTransactionSessionTimeout) as error:
            raise StoreUnavailableError(f"{self.name}: {str(error).splitlines()[0]}") from None
        except psycopg.DataError as error:  # such as a NUL in a name that someone typed
            raise MoodwatchError(f"{self.name}: {str(error).splitlines()[0]}") from None

    @contextmanager
    def _holding(self) -> Iterator[None]:
        self._local.depth = getattr(self._local, "depth", 0) + 1
        try:
            yield
        finally:
            self._local.depth -= 1

    def rows(self, sql: str, *values: Any) -> list[Row]:
        with self._cursor() as cursor:
            return cursor.execute(sql.replace("?", "%s"), values).fetchall()

    def scan(self, table: str) -> Iterator[list[Row]]:
        self.execute(f"DECLARE scanning CURSOR FOR SELECT * FROM {table}")
        # A prepared FETCH would keep the columns of the first table.
        yield from iter(lambda: self.rows(f"FETCH {rows_at_once(table)} FROM scanning -- {table}"), [])
        self.execute("CLOSE scanning")

    def execute(self, sql: str, *values: Any) -> int:
        with self._cursor() as cursor:
            return cursor.execute(sql.replace("?", "%s"), values).rowcount

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> int:
        with self._cursor() as cursor:
            cursor.executemany(sql.replace("?", "%s"), rows)
            return max(cursor.rowcount, 0)

    def insert_new(self, table: str, columns: Mapping[str, Sequence[Any]]) -> int:
        """By COPY. That cannot skip a clash, so a batch that has one goes by way of a scratch table."""
        names = ", ".join(columns)

        def copy_into(target: str) -> int:
            with self._cursor() as cursor:
                with cursor.copy(f"COPY {target} ({names}) FROM STDIN") as copy:
                    for row in zip(*columns.values(), strict=True):
                        copy.write_row(row)
                return cursor.rowcount

        self.execute("SAVEPOINT copying")
        try:
            count = copy_into(table)
        except psycopg.errors.UniqueViolation:
            self.execute("ROLLBACK TO SAVEPOINT copying")
            self.execute(f"CREATE TEMPORARY TABLE IF NOT EXISTS new_{table} (LIKE {table} INCLUDING DEFAULTS)")
            self.execute(f"TRUNCATE new_{table}")
            copy_into(f"new_{table}")
            count = self.execute(f"INSERT INTO {table} SELECT * FROM new_{table} ORDER BY 1 ON CONFLICT DO NOTHING")
        self.execute("RELEASE SAVEPOINT copying")  # each one that stays holds a lock
        return count

    def writing(self) -> AbstractContextManager[None]:
        limit = f"SET LOCAL idle_in_transaction_session_timeout = '{FROZEN_WRITER_SECONDS}s'"
        return self._transaction("BEGIN", limit, f"SELECT pg_advisory_xact_lock({_lock('writing')})")

    def reading(self) -> AbstractContextManager[None]:
        return self._transaction("BEGIN ISOLATION LEVEL REPEATABLE READ")

    @contextmanager
    def _transaction(self, *opening: str) -> Iterator[None]:
        with self._cursor() as cursor:
            is_nested = cursor.connection.info.transaction_status == psycopg.pq.TransactionStatus.INTRANS
        if is_nested:
            yield
            return
        try:
            self.execute(opening[0])
        except StoreUnavailableError:  # the server may have restarted while this connection lay idle
            self.execute(opening[0])
        with self._holding():
            try:
                for statement in opening[1:]:
                    self.execute(statement)
                yield
                self.execute("COMMIT")
            except BaseException:
                with suppress(MoodwatchError):
                    self.execute("ROLLBACK")
                raise

    @contextmanager
    def job_lock(self, job: str, *, wait: bool) -> Iterator[bool]:
        """The lock is on the thread's own connection, so a process that loses the lock can no longer write."""
        if self.value(f"SELECT pg_{'' if wait else 'try_'}advisory_lock({_lock(job)})") is False:
            yield False
            return
        with self._holding():
            try:
                for limit in _IDLE_LIMITS:
                    self.execute(f"SET {limit} = '{FROZEN_JOB_SECONDS}s'")
                yield True
            finally:
                with suppress(MoodwatchError):
                    for limit in _IDLE_LIMITS:
                        self.execute(f"RESET {limit}")
                    self.execute(f"SELECT pg_advisory_unlock({_lock(job)})")

    def checkpoint(self, *, now: bool = False) -> None:
        """The server bounds its own log."""
        if now:
            self.execute("VACUUM posts, postings, segments, term_days, rejects")


def _lock(name: str) -> int:
    return zlib.crc32(f"moodwatch {name}".encode())
