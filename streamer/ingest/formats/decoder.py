"""Turns raw records into whole posts, deletions and rejects. One decoder serves one file, topic or feed."""

import json
import logging
import secrets
import time
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import msgspec

from analyzers.errors import MoodwatchError
from streamer.ingest.formats import debezium, native
from streamer.ingest.formats.dates import DateReader, UnreadDates
from streamer.ingest.formats.errors import BadRecordError
from streamer.ingest.formats.fields import FieldChooser
from streamer.ingest.formats.generic import Record, field_reader, match_fields
from streamer.ingest.formats.payloads import NotTextError, parse, storable
from streamer.ingest.formats.recognition import WRAPPERS, Decoded, platform_reader
from streamer.ingest.formats.records import ReadOptions, Records, Row
from streamer.model.addresses import source_name
from streamer.model.events import (
    LAST_VERSION,
    LIVE_DELAY_SECONDS,
    Deletion,
    Erasure,
    FailedRecord,
    Post,
    Posts,
    SourceBatch,
)
from streamer.model.identity import ContentIds, is_row
from streamer.model.limits import LARGEST_RECORD, LONGEST_ID, LONGEST_TEXT, LONGEST_URL
from streamer.model.zones import zone_of

MOST_SHAPES = 1_000  # sets of field names whose readers are cached
NO_TIME = "no time, though other records have one"

log = logging.getLogger(__name__)


class Decoder:
    def __init__(
        self,
        address: str,
        options: ReadOptions,
        time_column: Callable[[], Iterable[str]] | None = None,
        *,
        scope: str | None = None,
        quiet: bool = False,
    ) -> None:
        """A file gives its `time_column`, and the `scope` of its undated records' ids. A stream has one of its own."""
        self.address, self._options, self._time_column = address, options, time_column
        self.source = address  # under which its cursors and rejects are kept
        self.dates = DateReader(options.date_order, zone_of(options.tz), time_column)
        self.may_be_text = False  # whether a record that is no JSON post is a post of plain text
        self.keeps_whole_records = False  # whether times and authors are fields too, and no id is made up
        self.latest_time = 0  # among the records that had one
        self._is_stream, self._has_logged, self._has_time_column = scope is None, quiet, False
        self._ids = ContentIds(secrets.token_hex(4) if scope is None else scope)
        self._choose_fields = FieldChooser(options)
        self._readers: dict[tuple[str, ...], Callable[[Record], Decoded]] = {}
        self._key: bytes | None = None  # of the Kafka record in hand

    def decode(self, records: Records, batch: SourceBatch) -> None:
        is_plain = not (self._options.fields or self._options.plain_text or self.keeps_whole_records)
        if posts := native.read_plain(records.values, self.address) if is_plain else None:
            self.latest_time = max(self.latest_time, posts.created_at[-1])
        batch.posts.extend(posts or self._decode_each(records, batch))

    def _decode_each(self, records: Records, batch: SourceBatch) -> Posts:
        """Returns the posts, and adds all else to the batch."""
        posts, undated = list[Post](), list[tuple[int, Post]]()
        read = self._read_text if self._options.plain_text else self.read
        for number, raw in enumerate(records.values):
            try:
                self._key = records.keys[number] if records.keys else None
                decoded = read(raw)
                for event in decoded if type(decoded) is list else (decoded,):
                    if type(event) is not Post:
                        self._keep_removal(event, batch)
                    elif event.text:  # else it is only a picture
                        self._complete(event, records, number, batch)
                        posts.append(event)
                        if event.is_undated:
                            undated.append((number, event))
            except MoodwatchError:
                raise
            except Exception as error:  # noqa: BLE001 - whatever one record holds, it must not end the run
                batch.rejects.append(self._failed(records, number, _reason(error)))
        self.latest_time = max([self.latest_time, *(post.created_at for post in posts)])
        if undated:
            self._date(undated, records, batch)
            posts = [post for post in posts if post.created_at]
        return Posts.of(posts)

    def _date(self, undated: list[tuple[int, Post]], records: Records, batch: SourceBatch) -> None:
        """A post with no time gets that of its arrival, but not among older ones, where that would be invented."""
        now = int(time.time())
        is_live = self._is_stream and now - self.latest_time < LIVE_DELAY_SECONDS
        needs_times = not is_live and not isinstance(self.dates, UnreadDates)
        is_history = needs_times and (self.latest_time or (self._has_time_column and self._has_times))
        for number, post in undated:
            post.created_at = records.time_of(number) or (0 if is_history else now)
            if not post.created_at:
                batch.rejects.append(self._failed(records, number, NO_TIME))

    @cached_property
    def _has_times(self) -> bool:
        return bool(self._time_column) and any(value.strip() not in ("", "None") for value in self._time_column())  # type: ignore[misc]

    def read(self, raw: Any) -> Decoded:
        if isinstance(raw, BadRecordError):
            raise BadRecordError(str(raw))
        if type(raw) not in (str, bytes) and raw is not None:
            return self._read_value(raw)
        try:
            record = parse(raw)
            return self._read_text(raw) if self.may_be_text and type(record) is not dict else self._read_value(record)
        except BadRecordError as error:
            if self.may_be_text and not isinstance(error, NotTextError):
                return self._read_text(raw)
            raise

    def _read_value(self, record: Any) -> Decoded:
        if isinstance(record, dict):
            return (self._readers.get(tuple(record)) or self._choose_reader(record))(record)
        if not isinstance(record, list):
            raise BadRecordError("not a JSON object")
        items = (self._read_value(item) for item in record)
        return [event for item in items if item for event in (item if isinstance(item, list) else [item])]

    def _read_text(self, raw: str | bytes | BadRecordError | None) -> Post:
        if raw is None or isinstance(raw, BadRecordError):
            raise BadRecordError(str(raw) if raw else "the record has no value")
        return Post((raw if isinstance(raw, str) else raw.decode("utf-8-sig", "replace")).strip())

    def _choose_reader(self, record: Record) -> Callable[[Record], Decoded]:
        """Chooses the reader for all records with these field names."""
        names, is_table = tuple(record), isinstance(record, Row)
        platform = None if self._options.fields or is_table else platform_reader(record.keys())
        paths = {} if platform else match_fields(names, self._options.fields)
        wrapper = next((name for name in WRAPPERS if isinstance(record.get(name), dict | list)), None)
        reader: Callable[[Record], Decoded]
        if platform:
            reader = lambda record: platform(record, self.dates)  # noqa: E731
        elif not is_table and debezium.is_change(record.keys()):
            reader = self._read_change
        elif "text" in paths and paths["text"] != [wrapper]:
            reader = field_reader(paths, record, self.dates, whole=self.keeps_whole_records)
            self._has_time_column |= "created_at" in paths
            self._log_mapping(paths)
        elif wrapper:
            return lambda record: self._read_value(record[wrapper])
        else:
            raise BadRecordError(f"no text among the fields {', '.join(names):.200}; name it with --field text=NAME")
        if len(self._readers) >= MOST_SHAPES:
            self._readers.clear()
        self._readers[names] = reader
        return reader

    def _read_change(self, record: Record) -> Decoded:
        def read_row(row: Record) -> Decoded:
            """A mapping may name a column, or its whole path from `after`."""
            paths = match_fields(list(record), self._options.fields)
            return (
                field_reader(paths, {"after": row}, self.dates)({"after": row})
                if "text" in paths
                else self._read_value(row)
            )

        return debezium.read_change(record, self._key, source_name(self.address), self.dates, read_row)

    def _log_mapping(self, paths: dict[str, list[str]]) -> None:
        paths = {name: found for name, found in paths.items() if name not in ("label", "url")}
        taken = [f"{name} from {' and '.join(map(repr, found))}" for name, found in paths.items()]
        is_plain = all(found == [name] for name, found in paths.items()) and "created_at" in paths
        if not self._has_logged and not is_plain:
            log.info(
                "%s: taking %s%s", self.source, ", ".join(taken), "" if "created_at" in paths else "; no time field"
            )
        self._has_logged = True

    def _complete(self, post: Post, records: Records, number: int, batch: SourceBatch) -> None:
        if len(post.text) > LONGEST_TEXT:
            raise BadRecordError(f"the text is longer than {LONGEST_TEXT:,} characters")
        labels = f"{post.id}{post.author}{post.repost_of}{post.alias}"
        if len(labels) > LONGEST_ID:
            raise BadRecordError(f"the ids and author are longer than {LONGEST_ID:,} characters")
        if not (labels.isprintable() and (post.text.isascii() or post.text.isprintable())) or "\0" in post.text:
            post.text, post.id, post.author, post.repost_of, post.alias = map(
                storable, (post.text, post.id, post.author, post.repost_of, post.alias)
            )
        if post.url and not (len(post.url) <= LONGEST_URL and post.url.isprintable() and post.url.startswith("http")):
            post.url, post.fields = "", (post.fields or {}) | {"url": post.url}
        if post.fields:
            post.fields = self._choose_fields(post.fields)
        if post.version:
            post.version = min(max(post.version, 0), LAST_VERSION - 1)
        if not post.id and not self.keeps_whole_records:
            post.id = self._ids.of(
                post, f"{records.partition}-{records.positions[number]}" if records.timestamps else ""
            )
        if batch.deletions and is_row(
            post.alias
        ):  # the row was deleted and made again, and a batch's deletions come last
            batch.deletions = [one for one in batch.deletions if one.id != post.alias or one.version > post.version]
        post.source, post.is_undated = self.address, not post.created_at

    def _keep_removal(self, event: object, batch: SourceBatch) -> None:
        if isinstance(event, Deletion):
            names = (storable(name)[:LONGEST_ID] for name in (event.id, event.own_id))
            version = min(max(event.version, 0), LAST_VERSION)
            batch.deletions.append(Deletion(next(names), version, next(names), storable(event.text), self.address))
        elif isinstance(event, Erasure) and event.author:
            batch.erasures.append(Erasure(storable(event.author)[:LONGEST_ID], event.at))

    def _failed(self, records: Records, number: int, reason: str) -> FailedRecord:
        raw = records.values[number]
        shown = _shown(raw)
        return FailedRecord(
            *(self.source, records.partition, records.positions[number], storable(reason), shown),
            address=self.address,
            options=self._options.checksum,
            timestamp=records.timestamps[number] if records.timestamps else 0,
            key=(records.keys and records.keys[number]) or b"",
            raw=raw[: LARGEST_RECORD + 1] if isinstance(raw, bytes) and raw != shown.encode() else b"",
        )


def _reason(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "the record is nested too deeply"
    is_expected = isinstance(error, BadRecordError | msgspec.DecodeError)
    return str(error) if is_expected else f"a value cannot be read ({error!s:.200})"


def _shown(raw: object) -> str:
    if isinstance(raw, BadRecordError):
        raw = raw.record
    if isinstance(raw, bytes):
        raw = raw[:LARGEST_RECORD].decode("utf-8", "backslashreplace")
    try:
        return storable(raw if isinstance(raw, str) else json.dumps(raw, ensure_ascii=False, separators=(",", ":")))
    except (ValueError, RecursionError):
        return ""
