"""All the SQL. Each module looks after a few tables, through the narrow `Database` interface."""

from pathlib import Path
from typing import TYPE_CHECKING

from analyzers.errors import MoodwatchError
from streamer.store.database import Database

if TYPE_CHECKING:
    from streamer.store.postgres import Postgres


def is_postgres(address: str) -> bool:
    if "://" in address and not address.startswith(("postgresql://", "postgres://")):
        raise MoodwatchError("a store is a SQLite file or a postgresql:// URL")
    return "://" in address


def postgres_class() -> "type[Postgres]":
    try:
        from streamer.store.postgres import Postgres
    except ImportError:
        raise MoodwatchError('a PostgreSQL store needs psycopg; install moodwatch with its "postgres" extra') from None
    return Postgres


def open_store(address: str | Path, *, create: bool = False) -> Database:
    """A SQLite path or a `postgresql://` URL. An older store is brought up to date."""
    if is_postgres(str(address)):
        return postgres_class()(str(address), create=create)
    from streamer.store.sqlite import SQLite

    return SQLite(Path(address), create=create)
