"""The files, topics and feeds that posts came from. A post of store format 1 has the source 0, which is none."""

from streamer.model.addresses import source_name
from streamer.store.database import Database

UNKNOWN = 0


def number_of(db: Database, address: str) -> int:
    if (number := db.value("SELECT id FROM sources WHERE address = ?", address)) is None:
        number = (db.value("SELECT max(id) FROM sources") or UNKNOWN) + 1
        db.insert("sources", "id, address, name", [(number, address, source_name(address))])
    return int(number)


def addresses(db: Database) -> set[str]:
    return {address for (address,) in db.rows("SELECT address FROM sources")}


def names(db: Database) -> list[str]:
    return [name for (name,) in db.rows("SELECT DISTINCT name FROM sources ORDER BY name")]
