"""All the SQL. Each module looks after a few tables, through the narrow `Database` interface."""

from pathlib import Path

from analyzers.errors import MoodwatchError
from streamer.store.database import Database


def open_store(address: str | Path, *, create: bool = False) -> Database:
    """A SQLite path or a `postgresql://` URL. An older store is brought up to date."""
    if str(address).startswith(("postgresql://", "postgres://")):
        try:
            from streamer.store.postgres import Postgres
        except ImportError:
            raise MoodwatchError(
                'a PostgreSQL store needs psycopg; install moodwatch with its "postgres" extra'
            ) from None
        return Postgres(str(address), create=create)
    if "://" in str(address):
        raise MoodwatchError("a store is a SQLite file or a postgresql:// URL")
    from streamer.store.sqlite import SQLite

    return SQLite(Path(address), create=create)
