"""Turns raw records into whole posts, deletions and rejects. One decoder serves one file, topic or feed."""

import json
import logging
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import msgspec

from analyzers.errors import MoodwatchError
from analyzers.text.characters import composed
from streamer.ingest.formats.columnar import OWN_LAYOUT
from streamer.ingest.formats.columns import AmbiguousColumnsError, Choice
from streamer.ingest.formats.containers import Items
from streamer.ingest.formats.dates import DateReader, UnreadDates
from streamer.ingest.formats.errors import BadRecordError, NotTextError
from streamer.ingest.formats.fields import FieldChooser
from streamer.ingest.formats.payloads import Payloads, storable
from streamer.ingest.formats.readers import Readers
from streamer.ingest.formats.recognition import Decoded
from streamer.ingest.formats.records import ReadOptions, Records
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
from streamer.model.identity import KEY_PREFIX, ContentIds, is_row, is_trusted
from streamer.model.limits import LARGEST_RECORD, LONGEST_ID, LONGEST_TEXT, LONGEST_URL
from streamer.model.zones import zone_of

NO_TIME = "no time, though other records have one"
FEWEST_BY_COLUMNS = 20  # records; fewer are as quickly read one by one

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
        dates: DateReader | None = None,
        whole: bool = False,
    ) -> None:
        """A file gives its `time_column`, and the `scope` of its undated records' ids. A stream has one of its own.

        With `whole`, times and authors are fields too, no id is made up, accents are not composed, and a record with no
        text is an empty post.
        """
        self.address, self._options, self._time_column, self._whole = address, options, time_column, whole
        self.source = address  # under which its cursors and rejects are kept
        self._dates = dates or DateReader(options.date_order, zone_of(options.tz), time_column)
        self.payloads = Payloads(options.schema_registry)
        self.readers = Readers(source_name(address), options, self._dates, self.payloads.parse, whole=whole)
        self.may_be_text = False  # whether a record that is no JSON post is a post of plain text
        self.layouts: dict[str, str] = {}  # by member
        self.latest_time = 0  # among the records that had one
        self.origins: list[tuple[int, Any]] = []  # with `whole`, the position and record of each post of the last batch
        self._is_stream, self._has_logged, self._member = scope is None, quiet, ""
        self._ids = ContentIds(secrets.token_hex(4) if scope is None else scope)
        self._choose_fields = FieldChooser(options)

    def decode(self, records: Records, batch: SourceBatch) -> None:
        self.layouts[records.member] = records.layout
        if posts := self._read_by_columns(records):
            self.latest_time = max(self.latest_time, max(posts.created_at))
            if not self.readers.choices:  # so that it can be said how they were read
                self._read(records.values[0])
        posts = posts or self._decode_each(records, batch)
        if not self._whole:
            posts.text = list(map(composed, posts.text))
        batch.posts.extend(posts)
        if self.readers.choices and not self._has_logged:
            self._log_choice(self.readers.choices[0])

    def _read_by_columns(self, records: Records) -> Posts | None:
        has_key_objects = not {key[0] for key in records.keys or () if key}.isdisjoint(b"{\0\1")
        if not records.values or has_key_objects or self._options.plain_text or self._whole:
            return None
        reading = records.values, self.address, self._dates, self._choose_fields
        is_text = isinstance(records.values[0], str | bytes)
        if is_text and not self._options.fields and (posts := OWN_LAYOUT.read(*reading)):
            return posts
        if (
            len(records.values) < FEWEST_BY_COLUMNS
            or records.member != self._member
            or isinstance(self._dates, UnreadDates)
        ):
            return None
        layout, in_envelopes = self.readers.layout_of(records.values[0])
        return layout.read(*reading, in_envelopes=in_envelopes) if layout else None

    def _decode_each(self, records: Records, batch: SourceBatch) -> Posts:
        """Returns the posts, and adds all else to the batch."""
        if records.member != self._member:
            self.readers.forget()
        self.readers.look_among(records.block or records.values)
        self._member, self.readers.changes.records, self.origins = records.member, records, []
        posts, undated = list[Post](), list[tuple[int, Any, Post]]()
        for number, record, event in self._events(records, batch):
            if type(event) is not Post:
                self._keep_removal(event, batch)
            elif event.text or self._whole:
                posts.append(event)
                if event.is_undated:
                    undated.append((number, record, event))
                if self._whole:
                    self.origins.append((records.positions[number], record))
            elif event.repost_of and event.created_at:  # else it is only a picture
                batch.bare_reposts.append(event)
        self.latest_time = max([self.latest_time, *[post.created_at for post in posts]])
        if undated:
            self._date(undated, records, batch)
            posts = [post for post in posts if post.created_at]
        return Posts.of(posts)

    def _events(self, records: Records, batch: SourceBatch) -> Iterator[tuple[int, Any, object]]:
        """Each with its record, and the number of the raw one that held it. Rejects go to the batch."""
        read, changes = self._read_text if self._options.plain_text else self._read, self.readers.changes
        for number, raw in enumerate(records.values):
            changes.number, waiting = number, [raw]
            while waiting:
                record = waiting.pop()
                try:
                    decoded = read(raw) if record is raw else self.readers.read(record)
                    if type(decoded) is Items:
                        self.readers.look_among(
                            decoded if len(records.values) == 1 else records.block or records.values
                        )
                        waiting += reversed(decoded)
                        continue
                    for event in decoded if type(decoded) is list else (decoded,):
                        if type(event) is Post:
                            self._complete(event, records, number, batch)
                        yield number, record, event
                except MoodwatchError:
                    raise
                except Exception as error:  # noqa: BLE001 - whatever one record holds, it must not end the run
                    if isinstance(error, AmbiguousColumnsError) and (self._time_column or self._whole):
                        raise MoodwatchError(str(error)) from None
                    batch.rejects.append(self._failed(records, number, record, _reason(error)))

    def _date(self, undated: list[tuple[int, Any, Post]], records: Records, batch: SourceBatch) -> None:
        """A post with no time gets that of its arrival, but not among older ones, where that would be invented."""
        now = int(time.time())
        is_live = self._is_stream and now - self.latest_time < LIVE_DELAY_SECONDS
        needs_times = not is_live and not isinstance(self._dates, UnreadDates)
        has_time_column = any("created_at" in choice.paths for choice in self.readers.choices)
        is_history = needs_times and (self.latest_time or (has_time_column and self._has_times))
        for number, record, post in undated:
            post.created_at = records.time_of(number) or (0 if is_history else now)
            if not post.created_at:
                batch.rejects.append(self._failed(records, number, record, NO_TIME))

    @cached_property
    def _has_times(self) -> bool:
        return bool(self._time_column) and any(value.strip() not in ("", "None") for value in self._time_column())  # type: ignore[misc]

    def _read(self, raw: Any) -> Decoded:
        if isinstance(raw, BadRecordError):
            raise BadRecordError(str(raw))
        if raw is None and (deletion := self.readers.changes.read_tombstone()):
            return deletion
        if type(raw) not in (str, bytes) and raw is not None:
            return self.readers.read(raw)
        try:
            record = self.payloads.parse(raw)
            return self._read_text(raw) if self.may_be_text and type(record) is not dict else self.readers.read(record)
        except BadRecordError as error:
            if self.may_be_text and not isinstance(error, NotTextError):
                return self._read_text(raw)
            raise

    def _read_text(self, raw: Any) -> Decoded:
        if raw is None or isinstance(raw, BadRecordError):
            raise BadRecordError(str(raw) if raw else "the record has no value")
        if not isinstance(raw, str | bytes):  # a row of a workbook or of Parquet
            return self.readers.read(raw)
        return Post((raw if isinstance(raw, str) else raw.decode("utf-8-sig", "replace")).strip())

    def _log_choice(self, choice: Choice) -> None:
        paths = {name: found for name, found in choice.paths.items() if name not in ("label", "url")}
        if "created_at" not in paths or any(found != [name] for name, found in paths.items()):
            taken = ", ".join(f"{name} from {' and '.join(map(repr, found))}" for name, found in paths.items())
            log.info("%s: taking %s%s", self.source, taken, "" if "created_at" in paths else "; no time field")
        self._has_logged = True

    def _complete(self, post: Post, records: Records, number: int, batch: SourceBatch) -> None:
        if len(post.text) > LONGEST_TEXT:
            raise BadRecordError(f"the text is longer than {LONGEST_TEXT:,} characters")
        if records.keys and not post.alias and not is_trusted(post.id):
            self.readers.changes.name_by_key(post)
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
        if not post.id and not self._whole:
            post.id = self._ids.of(
                post, f"{records.partition}-{records.positions[number]}" if records.timestamps else ""
            )
        if batch.deletions and is_row(post.alias):  # it was deleted and made again, and a batch's deletions come last
            batch.deletions = [one for one in batch.deletions if not _is_undone(one, post)]
        post.source, post.is_undated = self.address, not post.created_at

    def _keep_removal(self, event: object, batch: SourceBatch) -> None:
        if isinstance(event, Deletion):
            names = (storable(name)[:LONGEST_ID] for name in (event.id, event.own_id))
            version = min(max(event.version, 0), LAST_VERSION)
            batch.deletions.append(Deletion(next(names), version, next(names), storable(event.text), self.address))
        elif isinstance(event, Erasure) and event.author:
            batch.erasures.append(Erasure(storable(event.author)[:LONGEST_ID], event.at))

    def _failed(self, records: Records, number: int, raw: object, reason: str) -> FailedRecord:
        shown, reason = _shown(raw), f"{records.member}: {reason}" if records.member else reason
        return FailedRecord(
            *(self.source, records.partition, records.positions[number], storable(reason), shown),
            address=self.address,
            options=self._options.checksum,
            timestamp=records.timestamps[number] if records.timestamps else 0,
            key=(records.keys and records.keys[number]) or b"",
            raw=raw[: LARGEST_RECORD + 1] if isinstance(raw, bytes) and raw != shown.encode() else b"",
        )


def _is_undone(deletion: Deletion, row: Post) -> bool:
    if deletion.id.startswith(KEY_PREFIX):
        return deletion.own_id == row.id
    return deletion.id == row.alias and deletion.version <= row.version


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
