"""Turns raw records into whole posts, deletions and rejects. One decoder serves one source."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable
from hashlib import blake2b
from typing import Any

import msgspec

from streamer.ingest.formats import native
from streamer.ingest.formats.dates import DateReader
from streamer.ingest.formats.errors import BadRecordError
from streamer.ingest.formats.fields import Record, field_reader, match_fields
from streamer.ingest.formats.payloads import NotJsonError, parse, whole_characters
from streamer.ingest.formats.recognition import WRAPPERS, Decoded, platform_reader
from streamer.ingest.formats.records import ReadOptions, Records, Row
from streamer.model.events import Deletion, Post, Posts, SourceBatch
from streamer.model.limits import LONGEST_ID, LONGEST_TEXT
from streamer.model.zones import zone_of
from streamer.rows import Reject

MOST_SHAPES, MOST_REPEATS = 1_000, 400_000
KEPT_OF_A_REJECT = 100_000

log = logging.getLogger(__name__)


class Decoder:
    def __init__(
        self,
        source: str,
        options: ReadOptions,
        time_column: Callable[[], Iterable[str]] | None = None,
        *,
        quiet: bool = False,
    ) -> None:
        self.source, self._options = source, options
        self.dates = DateReader(options.date_order, zone_of(options.tz), time_column)
        self.may_be_text = False  # whether a record that is not JSON is a post, until one that is JSON comes
        self._readers: dict[tuple[str, ...], Callable[[Record], Decoded]] = {}
        self._repeats: Counter[bytes] = Counter()
        self._has_logged = quiet

    def decode(self, records: Records, batch: SourceBatch) -> None:
        posts = None if self._options.fields or self._options.plain_text else native.read_plain(records.values)
        if posts:
            self.may_be_text = False
        batch.posts.extend(posts or self._decode_each(records, batch))

    def _decode_each(self, records: Records, batch: SourceBatch) -> Posts:
        """Returns the posts, and adds all else to the batch."""
        now, posts = int(time.time()), []
        read = self._read_text if self._options.plain_text else self.read
        for number, raw in enumerate(records.values):
            try:
                decoded = read(raw)
                for event in decoded if type(decoded) is list else (decoded,):
                    if type(event) is not Post:
                        if event:
                            self._keep_removal(event, batch)
                    elif event.text:  # else it is only a picture
                        self._check(event)
                        if not event.id:
                            event.id = self._content_id(event, records, number)
                        if not event.created_at:
                            event.created_at = records.time_of(number) or now
                        posts.append(event)
            except (BadRecordError, msgspec.DecodeError, UnicodeError, OverflowError, RecursionError) as error:
                reason = "the record is nested too deeply" if isinstance(error, RecursionError) else str(error)
                batch.rejects.append(
                    Reject(self.source, records.partition, records.positions[number], _storable(reason), _shown(raw))
                )
        return Posts.of(posts)

    def read(self, raw: Any) -> Decoded:
        if type(raw) in (str, bytes) or raw is None:
            try:
                record = parse(raw)
            except NotJsonError:
                if self.may_be_text:
                    return self._read_text(raw)
                raise
            if type(record) is dict:
                self.may_be_text = False
            elif self.may_be_text and type(record) is not list:
                return self._read_text(raw)
            return self._read_value(record)
        if isinstance(raw, BadRecordError):
            raise BadRecordError(str(raw))
        return self._read_value(raw)

    def _read_value(self, record: Any) -> Decoded:
        if isinstance(record, dict):
            return (self._readers.get(tuple(record)) or self._choose_reader(record))(record)
        if not isinstance(record, list):
            raise BadRecordError("not a JSON object")
        decoded_items = (self._read_value(item) for item in record)
        return [
            event
            for decoded in decoded_items
            if decoded
            for event in (decoded if isinstance(decoded, list) else [decoded])
        ]

    def _read_text(self, raw: str | bytes | BadRecordError | None) -> Post:
        if raw is None or isinstance(raw, BadRecordError):
            raise BadRecordError(str(raw) if raw else "the record has no value")
        return Post((raw if isinstance(raw, str) else raw.decode("utf-8-sig", "replace")).strip())

    def _choose_reader(self, record: Record) -> Callable[[Record], Decoded]:
        """Chooses the reader for all records with these field names."""
        names = tuple(record)
        platform = None if self._options.fields or isinstance(record, Row) else platform_reader(record.keys())
        paths = {} if platform else match_fields(names, self._options.fields)
        wrapper = next((name for name in WRAPPERS if isinstance(record.get(name), dict | list)), None)
        reader: Callable[[Record], Decoded]
        if platform:
            reader = lambda record: platform(record, self.dates)  # noqa: E731
        elif "text" in paths and paths["text"] != [wrapper]:
            reader = field_reader(paths, names, self.dates)
            self._log_mapping(paths)
        elif wrapper:
            return lambda record: self._read_value(record[wrapper])
        elif "after" in record and "op" in record:  # Debezium's event for a deleted row
            gone = record.get("before")
            return lambda _: Deletion(str(gone["id"])) if isinstance(gone, dict) and "id" in gone else None
        else:
            raise BadRecordError(f"no text among the fields {', '.join(names):.200}; name it with --field text=NAME")
        if len(self._readers) >= MOST_SHAPES:
            self._readers.clear()
        self._readers[names] = reader
        return reader

    def _log_mapping(self, paths: dict[str, list[str]]) -> None:
        taken = [f"{name} from {' and '.join(map(repr, found))}" for name, found in paths.items() if name != "label"]
        is_plain = all(found == [name] for name, found in paths.items()) and "created_at" in paths
        if not self._has_logged and not is_plain:
            log.info(
                "%s: taking %s%s", self.source, ", ".join(taken), "" if "created_at" in paths else "; no time field"
            )
        self._has_logged = True

    def _check(self, post: Post) -> None:
        if len(post.text) > LONGEST_TEXT:
            raise BadRecordError(f"the text is longer than {LONGEST_TEXT:,} characters")
        labels = f"{post.id}{post.author}{post.repost_of}{post.alias}"
        if len(labels) > LONGEST_ID:
            raise BadRecordError(f"the ids and author are longer than {LONGEST_ID:,} characters")
        if not (labels.isprintable() and (post.text.isascii() or post.text.isprintable())) or "\0" in post.text:
            post.text, post.id, post.author, post.repost_of, post.alias = map(
                _storable, (post.text, post.id, post.author, post.repost_of, post.alias)
            )

    def _keep_removal(self, event: Any, batch: SourceBatch) -> None:
        if isinstance(event, Deletion):
            batch.deletions.append(Deletion(_storable(event.id)[:LONGEST_ID]))
        elif event.author:
            batch.erasures.append(event)

    def _content_id(self, post: Post, records: Records, number: int) -> str:
        """From the content, so that a replay or an overlapping export gives the same one."""
        digest = blake2b(f"{post.created_at}\0{post.author}\0{post.text}".encode(), digest_size=12).digest()
        if post.author and post.created_at % 3600:
            return digest.hex()
        # Without an author and a time of day, the same words may well be another post.
        if records.timestamps:
            return f"{digest.hex()}-{records.partition}-{records.positions[number]}"
        if len(self._repeats) >= MOST_REPEATS:
            self._repeats = Counter(dict(list(self._repeats.items())[MOST_REPEATS // 2 :]))
        self._repeats[digest] += 1
        return f"{digest.hex()}-{self._repeats[digest]}"


def _storable(text: str) -> str:
    return whole_characters(text).replace("\0", "\ufffd")


def _shown(raw: object) -> str:
    if isinstance(raw, BadRecordError):
        raw = raw.record
    if isinstance(raw, bytes):
        raw = raw[:KEPT_OF_A_REJECT].decode("utf-8", "backslashreplace")
    try:
        return _storable((raw if isinstance(raw, str) else msgspec.json.encode(raw).decode())[:KEPT_OF_A_REJECT])
    except (UnicodeError, RecursionError):
        return ""
