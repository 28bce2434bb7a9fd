"""A file, taken up where the last run left it.

Since then it may have grown, which can complete a record that was half written; it may have been replaced; or the
options for reading it may differ. Posts of records that no longer read as they did are withdrawn.
"""

import heapq
import io
import logging
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import compress, islice, pairwise, takewhile
from pathlib import Path
from threading import Event
from typing import Any, BinaryIO

from crc32c import crc32c
from msgspec import Struct, convert, json, structs

from analyzers.errors import MoodwatchError
from streamer.ingest.formats.dates import DateReader, UnreadDates
from streamer.ingest.formats.decoder import Decoder
from streamer.ingest.formats.records import ReadOptions, Records
from streamer.ingest.framing.files import from_each, read_records
from streamer.ingest.framing.members import files_of_posts
from streamer.ingest.sources.base import SavedCursors, Source
from streamer.model.events import Cursor, SourceBatch
from streamer.model.identity import file_scope
from streamer.model.limits import BATCH_BYTES, BATCH_POSTS
from streamer.transport.text import READ_BYTES

SAMPLED_IDS = 32

log = logging.getLogger(__name__)


class _CheckedFile(io.FileIO):
    """Keeps a checksum of all that has been read, and ends early at a `limit`."""

    checksum, limit = 0, 2**63 - 1

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(memoryview(buffer)[: max(self.limit - self.tell(), 0)]) or 0
        self.checksum = crc32c(memoryview(buffer)[:count], self.checksum)
        return count


class Reading(Struct):
    """What was read of a file, and how. It is kept as the cursor's fingerprint."""

    options: ReadOptions
    scope: str  # of the ids of records that have neither id nor time
    length: int = 0  # in bytes
    checksum: int = 0
    is_complete: bool = False
    generation: int = 0  # how many unrelated files have had this path before
    undated_ids: list[str] = []  # the lowest few, which are a sample that any later version of the file would draw too
    stale_from: int | None = None  # the record from which its posts are being withdrawn
    format_1_records: int = 0  # the first records, whose posts store format 1 kept without their fields
    needs_rereading: bool = False

    @classmethod
    def of(cls, cursor: Cursor) -> "Reading":
        if cursor.fingerprint.startswith("{"):
            return json.decode(cursor.fingerprint, type=cls)
        length, checksum, options, _, *is_withdrawing = json.decode(cursor.fingerprint)  # store format 1
        return cls(
            *(convert(options, ReadOptions), "", length, checksum),
            stale_from=0 if any(is_withdrawing) else None,
            format_1_records=cursor.position,
            needs_rereading=True,
        )

    def to_the_end(self) -> "Reading":
        return structs.replace(self, length=_CheckedFile.limit)


class FileSource(Source):
    is_file = True

    def __init__(self, path: Path, options: ReadOptions) -> None:
        if not path.is_file():
            hint = f"; for a topic, write kafka://{path}" if re.match(r"[\w.-]+:\d+/", str(path)) else ""
            raise MoodwatchError(f"there is no file {path}{hint}")
        self.name, self._path, self.options = str(path.resolve()), path, options

    def batches(self, saved: SavedCursors, stop: Event) -> Iterator[SourceBatch]:
        cursor = saved.of(self.name).get("", Cursor(self.name))
        last = Reading.of(cursor) if cursor.fingerprint else Reading(self.options, file_scope(self.name))
        try:
            if not self._starts_with(last):
                yield from self._new_batches(self._after_replacement(last), cursor.position, 0, stop)
                return
            done = self._records_that_stand(last, cursor.position)
            if done < cursor.position:
                yield from self._withdrawals(last, cursor, done)
            elif last.is_complete and last.options == self.options and last.length == self._path.stat().st_size:
                return
            reading = structs.replace(last, options=self.options, stale_from=None, needs_rereading=False)
            yield from self._new_batches(reading, cursor.position, 0 if last.needs_rereading else done, stop)
        except MoodwatchError as error:
            raise type(error)(f"{self._path}: {error}") from None

    def _new_batches(self, reading: Reading, previous: int, done: int, stop: Event) -> Iterator[SourceBatch]:
        """From the record after the first `done`. The cursor stands at `previous`."""
        decoder, count, size = self._decoder(reading.to_the_end(), quiet=False), 0, 0
        self.decoders = [decoder]
        batch = SourceBatch(stale_rejects=(self.name, 0) if previous and not done else None)
        with _CheckedFile(self._path) as file:

            def finished(*, behind: bool, is_complete: bool = False) -> SourceBatch:
                undated = {*reading.undated_ids, *compress(batch.posts.id, batch.posts.is_undated)}
                reading.undated_ids = heapq.nsmallest(SAMPLED_IDS, undated)
                reading.length, reading.checksum, reading.is_complete = file.tell(), file.checksum, is_complete
                cursor = Cursor(self.name, "", count, json.encode(reading).decode(), behind=behind, seen_at=time.time())
                batch.cursors, batch.was_in_format_1 = [(previous, cursor)], count <= reading.format_1_records
                batch.progress = file.tell() / max(self._path.stat().st_size, 1)
                return batch

            stream = io.BufferedReader(file, READ_BYTES)
            try:
                for records in self._records(stream, reading, cuts=(done, reading.format_1_records)):
                    # Records already stored are decoded all the same, since repeats are numbered in order.
                    decoder.decode(records, batch if count >= done else SourceBatch())
                    count, size = count + len(records.values), size + records.size * (count >= done)
                    is_full = len(batch.posts) >= BATCH_POSTS or size >= BATCH_BYTES
                    if count > done and (is_full or count == reading.format_1_records):
                        yield finished(behind=True)
                        batch, previous, size = SourceBatch(), count, 0
                    if stop.is_set():
                        break
            except MoodwatchError:
                if count > done:
                    yield finished(behind=False)
                raise
            if count >= done:
                yield finished(behind=False, is_complete=not stop.is_set())

    def _starts_with(self, last: Reading) -> bool:
        """Whether the bytes that were read then are still there."""
        with _CheckedFile(self._path) as file:
            file.limit, buffer = last.length, bytearray(READ_BYTES)
            while file.readinto(buffer):
                pass
            return (file.tell(), file.checksum) == (last.length, last.checksum)

    def _after_replacement(self, last: Reading) -> Reading:
        """It is an edit of the same file if it still has most of that one's undated records. Ids absorb any overlap."""
        missing = set(last.undated_ids)
        with suppress(MoodwatchError):
            for _, batch in self._decoded(last.to_the_end()) if missing else ():
                missing.difference_update(batch.posts.id)
        if len(missing) < len(last.undated_ids) / 2 or not missing:
            return Reading(self.options, last.scope, generation=last.generation)
        return Reading(self.options, file_scope(self.name, last.generation + 1), generation=last.generation + 1)

    def _records_that_stand(self, last: Reading, count: int) -> int:
        """How many of the records that were read still read the same."""
        if last.options != self.options:
            return 0
        count = count if last.stale_from is None else last.stale_from
        if not count or last.length == self._path.stat().st_size:
            return count
        if self._columns(last) != self._columns(last.to_the_end()):  # a few rows can mislead
            return 0
        pairs = zip(self._values(last), self._values(last.to_the_end()), strict=False)
        return sum(1 for _ in takewhile(lambda pair: _are_equal(*pair), islice(pairs, count)))

    def _withdrawals(self, last: Reading, cursor: Cursor, first: int) -> Iterator[SourceBatch]:
        """Takes back the posts and rejects of the last reading, from a record on."""
        if last.options != self.options:
            self._check_options(last)
            log.info("%s was read with other options before; replacing its posts", self._path)
        marked = structs.replace(cursor, fingerprint=json.encode(structs.replace(last, stale_from=first)).decode())
        with suppress(MoodwatchError):  # the last reading stopped there too
            for records, earlier in self._decoded(last, first):
                stale = (self.name, records.positions[0])
                yield SourceBatch(withdrawn=earlier.posts, stale_rejects=stale, cursors=[(cursor.position, marked)])

    def _check_options(self, last: Reading) -> None:
        batches = self._decoded(structs.replace(last, options=self.options).to_the_end())
        trial = next((batch for _, batch in batches if batch.posts or batch.rejects), None)
        if trial and not trial.posts:
            raise MoodwatchError(f"these options give no posts ({trial.rejects[0].reason}), so nothing was changed")

    def _decoder(self, reading: Reading, *, quiet: bool = True, dates: DateReader | None = None) -> Decoder:
        times = partial(self._times, reading)
        return Decoder(self.name, reading.options, times, scope=reading.scope, quiet=quiet, dates=dates)

    def _records(self, stream: BinaryIO, reading: Reading, cuts: Sequence[int] = ()) -> Iterator[Records]:
        """In blocks that are not empty, and that also end at each of these counts."""
        count = 0
        for records in read_records(stream, self._path.name, reading.options, self._path):
            bounds = sorted(
                {0, len(records.values), *(cut - count for cut in cuts if 0 < cut - count < len(records.values))}
            )
            yield from (records[first:end] for first, end in pairwise(bounds))
            count += len(records.values)

    def _reread(self, reading: Reading, cuts: Sequence[int] = ()) -> Iterator[Records]:
        """The file as far as it reached at that reading."""
        with _CheckedFile(self._path) as file:
            file.limit = reading.length
            yield from self._records(io.BufferedReader(file, READ_BYTES), reading, cuts)

    def _columns(self, reading: Reading) -> list[dict[str, list[str]]]:
        decoder = self._decoder(reading, dates=UnreadDates())
        with suppress(MoodwatchError):
            for records in islice(self._reread(reading), 1):
                decoder.decode(records, SourceBatch())
        return [choice.paths for choice in decoder.readers.choices[:1]]

    def _values(self, reading: Reading) -> Iterator[object]:
        with suppress(MoodwatchError):
            for records in self._reread(reading):
                yield from records.values

    def _decoded(self, reading: Reading, first: int = 0) -> Iterator[tuple[Records, SourceBatch]]:
        """From a record on, for a look that stores nothing."""
        decoder, count = self._decoder(reading), 0
        for records in self._reread(reading, [first]):
            decoder.decode(records, batch := SourceBatch())
            if count >= first:
                yield records, batch
            count += len(records.values)

    def _times(self, reading: Reading) -> Iterator[str]:
        decoder = self._decoder(reading, dates=(collector := UnreadDates()))
        for records in self._reread(reading):
            decoder.decode(records, SourceBatch())
            yield from collector.take()


class FolderSource(Source):
    """Each of its files is a source of its own, so a later run reads only those that are new or have changed."""

    is_file = True

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.name, self._path, self.options = str(path.resolve()), path, options

    def files(self) -> list[FileSource]:
        found = (path.relative_to(self._path).as_posix() for path in self._path.rglob("*") if path.is_file())
        return [FileSource(self._path / name, self.options) for name in files_of_posts(found)]

    def batches(self, saved: SavedCursors, stop: Event) -> Iterator[SourceBatch]:
        def read(number: int) -> Iterator[SourceBatch]:
            for batch in () if stop.is_set() else files[number].batches(saved, stop):
                batch.progress = (number + (batch.progress or 0)) / len(files)
                yield batch

        files = self.files()
        return from_each((("", partial(read, number)) for number in range(len(files))), f"the folder {self._path}")


def _are_equal(old: object, new: object) -> bool:
    """Errors, and records with a NaN in them, are unequal even to themselves."""
    return old == new or repr(old) == repr(new)
