"""All the SQL. Each module looks after a few tables, through the narrow `Database` interface."""

from pathlib import Path

from streamer.store.database import Database


def open_store(address: str | Path, *, create: bool = False) -> Database:
    """A SQLite path or a `postgresql://` URL. An older store is brought up to date."""
    from streamer.store.sqlite import SQLite

    return SQLite(Path(address), create=create)
