"""Which models scored the posts, and when the feed passed from one to another."""

from streamer.store import counters
from streamer.store.database import Database


def number_of(db: Database, description: str) -> int:
    db.execute(
        "INSERT INTO models (id, description) SELECT coalesce(max(id), 0) + 1, CAST(? AS TEXT) FROM models "
        "WHERE true ON CONFLICT DO NOTHING",
        description,
    )
    return known_number(db, description) or 0


def current(db: Database) -> str | None:
    found: str | None = db.value("SELECT description FROM models WHERE id = ?", counters.get(db, "model"))
    return found


def use(db: Database, description: str, setup: bytes) -> None:
    """Later commands score with this setup, unless they are given another."""
    counters.put(db, "model", number := number_of(db, description))
    db.execute("UPDATE models SET setup = NULL WHERE id <> ? AND setup IS NOT NULL", number)
    db.execute("UPDATE models SET setup = ? WHERE id = ?", setup, number)


def setup(db: Database) -> bytes:
    """Empty for a new store, or one that was last scored in store format 1."""
    return bytes(db.value("SELECT setup FROM models WHERE id = ?", counters.get(db, "model")) or b"")


def changes(db: Database) -> list[int]:
    return [at for (at,) in db.rows("SELECT at FROM model_changes ORDER BY at")]


def note_change(db: Database, at: int) -> None:
    db.insert("model_changes", "at", [(at,)], "DO NOTHING")


def set_changes(db: Database, times: set[int]) -> None:
    db.execute("DELETE FROM model_changes")
    db.insert("model_changes", "at", [(at,) for at in times])


def known_number(db: Database, description: str) -> int | None:
    number: int | None = db.value("SELECT id FROM models WHERE description = ?", description)
    return number
