"""The store `tests/cases/formats/store-1-used.db.gz`, and the files that release 0.1.0 read into it."""

import gzip
import sqlite3
from contextlib import closing

from streamer.store import schema
from streamer.store.postgres import Postgres
from tests.support import CASES, HOUR, START, feed, step

POSTS = feed(72, 12, step(60, -0.7))
FILES = {
    "posts.csv": "id,created_at,author,text,city\n"
    + "".join(
        f"{one['id']},{one['created_at']},{one['author']},{one['text']},c{n % 3}\n" for n, one in enumerate(POSTS)
    ),
    "march.csv": "id,date,author,text,stars\n1,2025-03-03,ana,Love re:invent,5\n2,2025-03-03,bob,Private matter,1\n",
    "april.csv": "id,date,author,text\n1,2025-03-04,cy,Another first row\n",
    "undated.csv": "author,text,stars\nbob,Private too,2\ndee,Twice,3\ndee,Twice,4\n",
    # Its stray byte had this file read in the wrong encoding.
    "garbled.csv": b"date,text\n2025-03-03,it\x92s here\n"
    + "".join(f"2025-03-03,café {n} 😀\n" for n in range(9)).encode(),
    "odd.jsonl": f'{{"words": "unread", "created_at": {START + 70 * HOUR}}}\n',
}


def write_files(folder):
    for name, content in FILES.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [folder / name for name in FILES]


def restore(address, folder, *statements):
    """Puts the store at an address of either kind, as if its files had been in the folder."""
    path = folder / "saved.db" if "://" in address else address
    with open(path, "wb") as file:  # noqa: PTH123
        file.write(gzip.decompress((CASES / "formats/store-1-used.db.gz").read_bytes()))
    with closing(sqlite3.connect(path, isolation_level=None)) as saved:
        for table in ("cursors", "rejects"):
            saved.execute(f"UPDATE {table} SET source = ? || '/' || source", [str(folder)])
        for statement in statements:
            saved.execute(statement)
        if "://" in address:
            _copy_to_postgres(saved, address)


def _copy_to_postgres(saved, address):
    with Postgres(address, create=True, migrate=False) as db, db.writing():
        schema.migrate(db, 1, key="BIGINT PRIMARY KEY", text='TEXT COLLATE "C"', blob="BYTEA", keyed="")
        for table, columns in db.tables().items():
            db.insert(table, ", ".join(columns), saved.execute(f"SELECT {', '.join(columns)} FROM {table}").fetchall())
        db.execute("CREATE TABLE moodwatch_version (version INTEGER PRIMARY KEY)")
        db.insert("moodwatch_version", "version", [(1,)])
