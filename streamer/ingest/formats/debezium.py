"""Debezium's change events. A row is known by its table and key, so a change reaches no other table's posts."""

from collections.abc import Callable, Set
from contextlib import suppress
from typing import Any

from streamer.ingest.formats.dates import DateReader
from streamer.ingest.formats.errors import BadRecordError
from streamer.ingest.formats.generic import Record, label_of, match_fields, plain
from streamer.ingest.formats.payloads import parse
from streamer.model.events import Deletion, Event, Post
from streamer.model.identity import row_name

TABLE_PARTS = ("name", "db", "schema", "table", "collection")


def is_change(names: Set[str]) -> bool:
    return "op" in names and not names.isdisjoint(("before", "after"))


def read_change(
    record: Record, key: bytes | None, topic: str, dates: DateReader, read_row: Callable[[Record], Any]
) -> Event | None:
    """`key` is the Kafka record's. `topic` stands for the table if the event names none."""
    origin = record["source"] if isinstance(record.get("source"), dict) else {}
    table = ".".join(str(origin[part]) for part in TABLE_PARTS if origin.get(part)) or topic
    milliseconds = int(origin.get("ts_ms") or record.get("ts_ms") or 0)
    is_deletion = record["op"] == "d"
    row = record.get("before" if is_deletion else "after")
    if not is_deletion and not isinstance(row, dict):
        if record["op"] in ("c", "r", "u"):
            raise BadRecordError("the change has no row in `after`")
        return None  # a truncation, or a message
    own_id = _key_in_record(key) or _key_in_row(row or {}, table)
    if is_deletion:
        if not own_id:
            raise BadRecordError("the deletion does not say which row is gone")
        text = (row or {}).get(next(iter(match_fields(list(row or {}), {}).get("text", ())), ""))
        return Deletion(row_name(table, own_id), milliseconds, own_id, text if isinstance(text, str) else "")
    post: Post = read_row(row)  # type: ignore[arg-type]
    post.created_at = post.created_at or (dates.seconds(milliseconds) if milliseconds else 0)
    if own_id:
        post.id, post.alias, post.version = own_id, row_name(table, own_id), milliseconds
    return post


def _key_in_record(key: bytes | None) -> str:
    with suppress(BadRecordError):
        if isinstance(columns := parse(key), dict):
            columns = columns["payload"] if "schema" in columns and "payload" in columns else columns
            return "/".join(map(label_of, columns.values())) if isinstance(columns, dict) else label_of(columns)
    return ""


def _key_in_row(row: Record, table: str) -> str:
    """A table's own key comes before one such as `post_id`, which may point to another table."""
    present, own = {plain(name): name for name in row}, plain(table.rpartition(".")[2])
    names = [present[name] for name in ("id", f"{own}id", f"{own.removesuffix('s')}id") if name in present]
    return next((label_of(row[name]) for name in [*names, *match_fields(list(row), {}).get("id", ())]), "")
