"""Copies a whole store to another, of either kind. A copy that is cut short leaves nothing that looks like a store."""

import shutil
from pathlib import Path

from analyzers.errors import MoodwatchError
from streamer.store import counters, is_postgres, mood, open_store, postgres_class
from streamer.store.database import Database
from streamer.store.sqlite import SQLite


def copy_store(source: Database, address: str) -> int:
    """Returns the copy's posts."""
    if is_postgres(address):
        with postgres_class()(address, create=True, migrate=False) as copy, copy.writing():
            copy.migrate()
            if counters.get(copy, "next_seq") or copy.value("SELECT 1 FROM watches LIMIT 1"):
                raise MoodwatchError(f"{copy.name} holds a store already; name an empty database")
            _copy_tables(source, copy)
            return _posts_in(copy)
    if (path := Path(address)).exists():
        raise MoodwatchError(f"{address} exists; name a new file")
    folder = path.with_name(f".{path.name}.partial")
    shutil.rmtree(folder, ignore_errors=True)  # left by a backup that was killed
    folder.mkdir(mode=0o700)
    try:
        if isinstance(source, SQLite):
            source.copy_to(folder / "unfinished")
        with open_store(folder / "unfinished", create=True) as file, file.writing():
            if not isinstance(source, SQLite):
                _copy_tables(source, file)
            posts = _posts_in(file)
        (folder / "unfinished").rename(path)
    finally:
        shutil.rmtree(folder)
    return posts


def _copy_tables(source: Database, copy: Database) -> None:
    copy.execute("DELETE FROM counters")
    with source.reading():
        for table, columns in copy.tables().items():
            for rows in source.scan(table, columns):
                if table == "posts":
                    copy.insert_new(table, dict(zip(columns, zip(*rows, strict=True), strict=True)))
                else:
                    copy.insert(table, ", ".join(columns), rows)


def _posts_in(copy: Database) -> int:
    return mood.total(copy) - counters.get(copy, "pruned")
