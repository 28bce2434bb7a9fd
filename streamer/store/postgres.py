"""The backend for several machines."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import repeat
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from analyzers.errors import MoodwatchError
from streamer.store import counters, schema
from streamer.store.database import Database, NoStoreError, Row, StoreUnavailableError, rows_at_once
from streamer.store.views import views

# A frozen process must not hold the others up for good: the server ends its session, and its locks with it.
FROZEN_WRITER_SECONDS, FROZEN_JOB_SECONDS = 20, 120
POOLING_TRIES = 10
_IDLE_LIMITS = ("idle_session_timeout", "idle_in_transaction_session_timeout")
# Compressing these costs more than it saves.
_UNCOMPRESSED = {
    "segments": "ratings identities",
    "postings": "postings keys names counts",
    "field_columns": "posts codes keys numbers",
}


class Postgres(Database):
    def __init__(self, url: str, *, create: bool, migrate: bool = True) -> None:
        """Without `migrate`, the database is left as it is."""
        super().__init__()
        try:
            parts = conninfo_to_dict(url)
        except psycopg.Error:
            raise MoodwatchError("the store's URL cannot be read; write postgresql://user@host:port/database") from None
        self._url, self.name = url, f"postgresql://{parts.get('host', '')}/{parts.get('dbname', '')}"
        try:
            self._refuse_transaction_pooling()
            if migrate:
                self._bring_up_to_date(create=create)
        except BaseException:
            self.close()
            raise

    def _connect(self) -> psycopg.Connection[Row]:
        return psycopg.connect(
            self._url, autocommit=True, connect_timeout=5, client_encoding="utf8", application_name="moodwatch"
        )

    def _refuse_transaction_pooling(self) -> None:
        """A job's lock belongs to its session. Behind such a pooler, sessions change hands between statements."""

        def session_of(connection: psycopg.Connection[Row]) -> int:
            return int(connection.execute("SELECT pg_backend_pid()", prepare=False).fetchall()[0][0])

        with self._cursor() as cursor:
            if session_of(own := cursor.connection) == own.info.backend_pid:  # a pooler makes up the one it announces
                return
            with self._connect() as other:
                ours, theirs = zip(*((session_of(own), session_of(other)) for _ in range(POOLING_TRIES)), strict=True)
        if len({*ours}) > 1 or len({*theirs}) > 1 or ours[0] == theirs[0]:
            raise MoodwatchError(
                f"{self.name} is behind a pooler in transaction mode, which cannot hold moodwatch's locks; "
                "connect directly, or use pool_mode = session"
            )

    def version(self) -> int:
        is_ours = self.value("SELECT to_regclass('moodwatch_version') IS NOT NULL")
        return int(self.value("SELECT max(version) FROM moodwatch_version")) if is_ours else 0

    def _bring_up_to_date(self, *, create: bool) -> None:
        if not (version := self.version()) and not create:
            raise NoStoreError(f"there is no store at {self.name}; make one with `moodwatch run`")
        schema.check_version(self.name, version)
        if version < len(schema.MIGRATIONS):
            self.migrate()

    def migrate(self) -> None:
        with self.writing():
            self.execute("SET LOCAL idle_in_transaction_session_timeout = 0")  # converting may have kernels to compile
            if not (version := self.version()) and self._table_names():
                raise MoodwatchError(
                    f"{self.name} is not a moodwatch store, and is not empty; give it a database of its own"
                )
            self.execute("CREATE TABLE IF NOT EXISTS moodwatch_version (version INTEGER PRIMARY KEY)")
            for number in range(version + 1, len(schema.MIGRATIONS) + 1):
                # Text sorts by its bytes, as in SQLite, which is also the quickest.
                schema.migrate(self, number, key="BIGINT PRIMARY KEY", text='TEXT COLLATE "C"', blob="BYTEA", keyed="")
                self.insert("moodwatch_version", "version", [(number,)])
            for table, columns in _UNCOMPRESSED.items():
                for column in columns.split():
                    self.execute(f"ALTER TABLE {table} ALTER {column} SET STORAGE EXTERNAL")
            for name, query in views("to_timestamp({})", "CAST({} AS jsonb)").items():
                self.execute(f"CREATE OR REPLACE VIEW {name} AS {query}")
            counters.ensure_store_id(self)

    def _table_names(self) -> list[str]:
        return [name for (name,) in self.rows("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")]

    def tables(self) -> dict[str, list[str]]:
        sql = "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped"
        names = [name for name in self._table_names() if name != "moodwatch_version"]
        return {name: [column for (column,) in self.rows(sql, name)] for name in names}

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
        except (psycopg.errors.InsufficientPrivilege, psycopg.errors.ReadOnlySqlTransaction) as error:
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

    def scan(self, table: str, columns: Sequence[str]) -> Iterator[list[Row]]:
        self.execute(f"DECLARE scanning CURSOR FOR SELECT {', '.join(columns)} FROM {table}")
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

    def _copy(self, table: str, columns: Mapping[str, Sequence[Any] | int]) -> int:
        with self._cursor() as cursor:
            with cursor.copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN") as copy:
                for row in zip(
                    *(repeat(one) if isinstance(one, int) else one for one in columns.values()), strict=False
                ):
                    copy.write_row(row)
            return cursor.rowcount

    def _scratch(self, table: str, columns: Mapping[str, Sequence[Any] | int]) -> str:
        """Fills a temporary table that has the columns of another, and returns its name."""
        self.execute(f"CREATE TEMPORARY TABLE IF NOT EXISTS scratch_{table} AS TABLE {table} WITH NO DATA")
        self.execute(f"TRUNCATE scratch_{table}")
        self._copy(f"scratch_{table}", columns)
        return f"scratch_{table}"

    def insert_new(self, table: str, columns: Mapping[str, Sequence[Any] | int]) -> int:
        """By COPY. That cannot skip a clash, so a batch that has one goes by way of a scratch table."""
        self.execute("SAVEPOINT copying")
        try:
            count = self._copy(table, columns)
        except psycopg.errors.UniqueViolation:
            self.execute("ROLLBACK TO SAVEPOINT copying")
            names, scratch = ", ".join(columns), self._scratch(table, columns)
            count = self.execute(
                f"INSERT INTO {table} ({names}) SELECT {names} FROM {scratch} ORDER BY 1 ON CONFLICT DO NOTHING"
            )
        self.execute("RELEASE SAVEPOINT copying")  # each one that stays holds a lock
        return count

    def update(self, table: str, key: str, keys: Sequence[Any], columns: Mapping[str, Sequence[Any]]) -> None:
        """In one statement. The range of the keys keeps the planner from reading the whole table."""
        if keys:
            changes = ", ".join(f"{name} = given.{name}" for name in columns)
            self.execute(
                f"UPDATE {table} SET {changes} FROM {self._scratch(table, {key: keys, **columns})} AS given "
                f"WHERE {table}.{key} = given.{key} AND {table}.{key} BETWEEN ? AND ?",
                *(min(keys), max(keys)),
            )

    @property
    def in_transaction(self) -> bool:
        with self._cursor() as cursor:
            return bool(cursor.connection.info.transaction_status == psycopg.pq.TransactionStatus.INTRANS)

    def writing(self) -> AbstractContextManager[None]:
        limit = f"SET LOCAL idle_in_transaction_session_timeout = '{FROZEN_WRITER_SECONDS}s'"
        return self._transaction("BEGIN", limit, f"SELECT pg_advisory_xact_lock({_lock('writing')})")

    def reading(self) -> AbstractContextManager[None]:
        return self._transaction("BEGIN ISOLATION LEVEL REPEATABLE READ")

    @contextmanager
    def _transaction(self, *opening: str) -> Iterator[None]:
        if self.in_transaction:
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

    def checkpoint(self) -> None:
        """The server bounds its own log."""

    def vacuum(self) -> None:
        self.execute("VACUUM posts, postings, segments, field_columns, term_days, rejects")


def _lock(name: str) -> int:
    return zlib.crc32(f"moodwatch {name}".encode())
