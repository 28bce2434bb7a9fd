"""Copies a whole store to another, of either kind."""

from pathlib import Path

from analyzers.errors import MoodwatchError
from streamer.store import counters, mood, open_store, schema
from streamer.store.database import Database
from streamer.store.posts import StoredPost


def copy_store(source: Database, address: str) -> int:
    """One snapshot is written in one transaction, so the copy is whole or empty. Returns its posts."""
    if "://" not in address and Path(address).exists():
        raise MoodwatchError(f"{address} exists; name a new file")
    with open_store(address, create=True) as copy:
        if counters.get(copy, "next_seq") or copy.value("SELECT 1 FROM watches LIMIT 1"):
            raise MoodwatchError(f"{copy.name} holds a store already; name an empty database")
        with source.reading(), copy.writing():
            copy.execute("DELETE FROM counters")
            for table in schema.tables():
                for rows in source.scan(table):
                    if table == "posts":
                        copy.insert_new(
                            table,
                            dict(zip((*StoredPost._fields, "version", "alias"), zip(*rows, strict=True), strict=True)),
                        )
                    else:
                        copy.execute_many(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
            return mood.total(copy) - counters.get(copy, "pruned")
