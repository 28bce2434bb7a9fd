"""Up to what time each scheduled report has been sent."""

from streamer.store.database import Database


def sent_until(db: Database, name: str) -> int:
    return int(db.value("SELECT until FROM sent_reports WHERE name = ?", name) or 0)


def note_sent(db: Database, name: str, until: int) -> None:
    db.insert("sent_reports", "name, until", [(name, until)], "(name) DO UPDATE SET until = excluded.until")
