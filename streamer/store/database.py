"""What the rest of the store asks of a database. Statements use `?` and SQL that every backend shares."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from math import inf
from typing import Any, Self

from analyzers.errors import MoodwatchError

Row = tuple[Any, ...]
KEYS_A_STATEMENT = 500


def rows_at_once(table: str) -> int:
    return 20 if table in ("segments", "term_days", "field_columns") else 2000  # those have large rows


def _with_keys(sql: str, keys: Sequence[Any]) -> Iterator[tuple[str, Sequence[Any]]]:
    for first in range(0, len(keys), KEYS_A_STATEMENT):
        some = keys[first : first + KEYS_A_STATEMENT]
        yield f"{sql} ({', '.join('?' * len(some))})", some


class NoStoreError(MoodwatchError):
    pass


class StoreUnavailableError(MoodwatchError):
    """A transient fault: the store is locked, full or out of reach. Nothing of the transaction was kept."""


class TooSlowError(MoodwatchError):
    pass


class Database(ABC):
    """Safe to share between threads: each gets a connection of its own."""

    name: str  # for messages, without any password

    def __init__(self) -> None:
        self._local = threading.local()
        self._connections: dict[threading.Thread, Any] = {}

    @property
    def connection(self) -> Any:
        if time.monotonic() > getattr(self._local, "deadline", inf):
            self._local.deadline = inf  # the rollback that follows must not be cut off
            raise TooSlowError("the query took too long and was cut off; narrow its range or its words")
        if getattr(self._local, "connection", None) is None:
            self._local.connection = self._connect()
            # Those of threads that have ended are closed here.
            for thread in [thread for thread in list(self._connections) if not thread.is_alive()]:
                if ended := self._connections.pop(thread, None):
                    ended.close()
            self._connections[threading.current_thread()] = self._local.connection
        return self._local.connection

    @contextmanager
    def time_limit(self, seconds: float) -> Iterator[None]:
        """Queries read the store a little at a time, so it is checked at each statement."""
        self._local.deadline = time.monotonic() + seconds
        try:
            yield
        finally:
            self._local.deadline = inf

    @property
    @abstractmethod
    def in_transaction(self) -> bool:
        """Whether this thread is within `reading` or `writing`."""

    @abstractmethod
    def _connect(self) -> Any: ...

    @abstractmethod
    def rows(self, sql: str, *values: Any) -> list[Row]: ...

    @abstractmethod
    def tables(self) -> dict[str, list[str]]:
        """Each table's columns, less the backend's record of its migrations."""

    @abstractmethod
    def scan(self, table: str, columns: Sequence[str]) -> Iterator[list[Row]]:
        """A whole table, a few rows at a time. Use it within `reading`."""

    @abstractmethod
    def execute(self, sql: str, *values: Any) -> int:
        """Returns how many rows it changed."""

    @abstractmethod
    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> int: ...

    @abstractmethod
    def insert_new(self, table: str, columns: Mapping[str, Sequence[Any] | int]) -> int:
        """The fast way in for many rows. It skips those that clash with a key, and returns how many went in.

        The first column is a sequence. Any other may be a single number, which all the rows share.
        """

    @abstractmethod
    def writing(self) -> AbstractContextManager[None]:
        """A transaction. There is one writer at a time, so what it reads stays true until it commits."""

    @abstractmethod
    def reading(self) -> AbstractContextManager[None]:
        """A snapshot of the store, which blocks no writer."""

    @abstractmethod
    def job_lock(self, job: str, *, wait: bool) -> AbstractContextManager[bool]:
        """A lock across all processes; gives whether it was acquired. It is released if its process dies."""

    @abstractmethod
    def checkpoint(self) -> None:
        """Keeps the database's own log bounded."""

    @abstractmethod
    def vacuum(self) -> None:
        """Clears what has been deleted out of the database's files, as far as the backend allows."""

    def insert(self, table: str, columns: str, rows: Iterable[Sequence[Any]], on_conflict: str = "") -> int:
        """`columns` are separated by commas, and `on_conflict` is what follows ON CONFLICT."""
        sql = f"INSERT INTO {table} ({columns}) VALUES ({', '.join('?' * len(columns.split(',')))})"
        return self.execute_many(f"{sql} ON CONFLICT {on_conflict}" if on_conflict else sql, rows)

    def value(self, sql: str, *values: Any) -> Any:
        """The first value of the first row, or None."""
        return next((row[0] for row in self.rows(sql, *values)), None)

    def rows_among(self, sql: str, keys: Sequence[Any], *values: Any) -> Iterator[Row]:
        """For a statement that ends in `IN`, however many keys there are."""
        for statement, some in _with_keys(sql, keys):
            yield from self.rows(statement, *values, *some)

    def execute_among(self, sql: str, keys: Sequence[Any]) -> int:
        """Likewise. Returns how many rows it changed."""
        return sum(self.execute(statement, *some) for statement, some in _with_keys(sql, keys))

    def update(self, table: str, key: str, keys: Sequence[Any], columns: Mapping[str, Sequence[Any]]) -> None:
        """Sets some columns of the rows that have these keys."""
        changes = ", ".join(f"{name} = ?" for name in columns)
        self.execute_many(f"UPDATE {table} SET {changes} WHERE {key} = ?", zip(*columns.values(), keys, strict=True))

    def close(self) -> None:
        while self._connections:
            self._connections.popitem()[1].close()
        self._local = threading.local()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
