"""Debezium's change events. A row is known by its table and key, so a change reaches no other table's posts."""

from collections.abc import Callable, Set
from contextlib import suppress
from typing import Any

from streamer.ingest.formats.dates import DateReader
from streamer.ingest.formats.errors import BadRecordError, BlankTextError
from streamer.ingest.formats.generic import label_of
from streamer.ingest.formats.names import plain, usual_names
from streamer.ingest.formats.paths import Record
from streamer.ingest.formats.payloads import parse
from streamer.ingest.formats.records import Records
from streamer.model.events import Deletion, Event, Post
from streamer.model.identity import key_name, row_name
from streamer.model.limits import LONGEST_ID

TABLE_PARTS = ("name", "db", "schema", "table", "collection")
UNCHANGED = "__debezium_unavailable_value"  # PostgreSQL leaves out a long text that an update did not touch
_ADDED_NAMES = frozenset(("__deleted", "__op", "__table", "__ts_ms", "__source_ts_ms"))  # by flattening


def is_change(names: Set[str]) -> bool:
    return "op" in names and not names.isdisjoint(("before", "after"))


def is_flattened(names: Set[str]) -> bool:
    return not names.isdisjoint(("__deleted", "__op"))


class ChangeLog:
    """Reads one topic or file. `records` and `number` say which record is in hand, since its Kafka key is needed."""

    def __init__(
        self, topic: str, dates: DateReader, parse_key: Callable[[bytes], Any], read_row: Callable[[Record], Any]
    ) -> None:
        self._topic, self._dates, self._parse_key, self._read_row = topic, dates, parse_key, read_row
        self.records, self.number = Records([], []), 0
        self._last_changes: dict[str, tuple[str, int]] = {}  # by partition: the table, and the time in milliseconds

    def read_change(self, record: Record) -> Event | None:
        origin = record["source"] if isinstance(record.get("source"), dict) else {}
        table = ".".join(str(origin[part]) for part in TABLE_PARTS if origin.get(part))
        milliseconds, is_deletion = int(origin.get("ts_ms") or record.get("ts_ms") or 0), record["op"] == "d"
        row = _document((record.get("before") or record.get("filter")) if is_deletion else record.get("after"))
        if not is_deletion and not isinstance(row, dict):
            if record["op"] in ("c", "r", "u"):
                raise BadRecordError("the change has no row in `after`; have the connector capture whole documents")
            return None  # a truncation, or a message
        try:
            return self._event(row or {}, table or self._topic, milliseconds, is_deletion=is_deletion)
        except BlankTextError:
            if record["op"] != "u":
                raise
            return self._event(row, table or self._topic, milliseconds, is_deletion=True)  # its text was taken out

    def read_flattened(self, record: Record) -> Event | None:
        is_deletion = str(record.get("__deleted")).lower() == "true" or record.get("__op") == "d"
        stamp = self.records.timestamps[self.number] if self.records.timestamps else 0
        milliseconds = int(record.get("__source_ts_ms") or record.get("__ts_ms") or max(stamp, 0))
        row = type(record)({name: value for name, value in record.items() if name not in _ADDED_NAMES})
        return self._event(row, str(record.get("__table") or self._topic), milliseconds, is_deletion=is_deletion)

    def read_tombstone(self) -> Deletion | None:
        """A null value, if its key is a row's. It comes after a delete, and is all that compaction leaves of one."""
        if (last := self._last_changes.get(self.records.partition)) and (key := self._key()):
            return Deletion(row_name(last[0], key), last[1], key)
        alias = self._key_alias()
        return Deletion(alias, self.records.positions[self.number], self._key()) if alias else None

    def name_by_key(self, post: Post) -> None:
        """A flattened row looks like any record, so any with a row's kind of key is named for a tombstone to find."""
        if alias := self._key_alias():
            post.alias, post.version = alias, self.records.positions[self.number]

    def _key_alias(self) -> str:
        """Kafka Connect writes a key as an object."""
        raw = self.records.keys and self.records.keys[self.number]
        is_object = raw and raw[0] in b"{\0\1" and isinstance(self._key_columns(), dict)
        return key_name(self._topic, self._key())[: LONGEST_ID // 3] if is_object else ""

    def _event(self, row: Record, table: str, milliseconds: int, *, is_deletion: bool) -> Event | None:
        self._last_changes[self.records.partition] = table, milliseconds
        own_id = self._key() or _key_in_row(row, table)
        if is_deletion:
            if not own_id:
                raise BadRecordError("the deletion does not say which row is gone")
            text = next((row[name] for name in usual_names("text", row)), "")
            return Deletion(row_name(table, own_id), milliseconds, own_id, text if isinstance(text, str) else "")
        post = self._read_row(row)
        if not isinstance(post, Post):  # its text is now a placeholder such as [deleted]
            return self._event(row, table, milliseconds, is_deletion=True)
        if post.text == UNCHANGED:
            return None
        post.created_at = post.created_at or (self._dates.seconds(milliseconds) if milliseconds else 0)
        if own_id:
            post.id, post.alias, post.version = own_id, row_name(table, own_id), milliseconds
        return post

    def _key_columns(self) -> Any:
        if not (raw := self.records.keys and self.records.keys[self.number]):
            return None
        try:
            columns = self._parse_key(raw)
        except BadRecordError:  # a key cut down to its one column, or one that is unreadable
            return text if (text := raw.decode(errors="replace")).isprintable() else None
        return columns["payload"] if isinstance(columns, dict) and columns.keys() == {"schema", "payload"} else columns

    def _key(self) -> str:
        columns = self._key_columns()
        return "/".join(
            label_of(_document(one)) for one in (columns.values() if isinstance(columns, dict) else [columns])
        )


def _document(value: Any) -> Any:
    """MongoDB's documents and keys are JSON inside a string."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(BadRecordError):
            return parse(value)
    return value[1:-1] if isinstance(value, str) and len(value) > 1 and value[0] == value[-1] == '"' else value


def _key_in_row(row: Record, table: str) -> str:
    """A table's own key comes before one such as `post_id`, which may point to another table."""
    present, own = {plain(name): name for name in row}, plain(table.rpartition(".")[2])
    stems = ("", own, own.removesuffix("s"))
    names = [
        present[stem + ending] for ending in ("id", "no", "key", "pk") for stem in stems if stem + ending in present
    ]
    return next((label_of(row[name]) for name in [*names, *usual_names("id", row)]), "")
