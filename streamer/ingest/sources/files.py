"""A file, taken up where the last run left it if what was read then is still there."""

import io
import logging
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from crc32c import crc32c
from msgspec import Struct, json, structs

from analyzers.errors import MoodwatchError
from streamer.ingest.formats.dates import DateReader, UnreadDates
from streamer.ingest.formats.decoder import Decoder
from streamer.ingest.formats.records import ReadOptions, Records
from streamer.ingest.framing.splitting import read_records
from streamer.ingest.sources.base import SavedCursors, Source
from streamer.model.events import Cursor, Deletion, SourceBatch
from streamer.model.limits import BATCH_BYTES, BATCH_POSTS
from streamer.transport.text import READ_BYTES

log = logging.getLogger(__name__)


class _CheckedFile(io.FileIO):
    """Keeps a checksum of all that has been read."""

    checksum = 0

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer) or 0
        self.checksum = crc32c(memoryview(buffer)[:count], self.checksum)
        return count


def _mend(batch: SourceBatch, cut_id: str) -> None:
    """The last run met the file's last record half written. Now that it is whole, it replaces what was stored."""
    if cut_id and batch.posts.id[:1] == [cut_id]:
        batch.posts.version[0] += 1
    elif cut_id:
        batch.deletions.append(Deletion(cut_id))


class _Fingerprint(Struct, array_like=True):
    """What was read of a file, and how: read in another way, the same bytes are other posts."""

    length: int
    checksum: int
    options: ReadOptions
    last_id: str
    withdrawing: bool = False  # those posts are being taken back


class FileSource(Source):
    is_file = True

    def __init__(self, path: Path, options: ReadOptions) -> None:
        if path.is_dir():
            raise MoodwatchError(f"{path} is a folder; name the files in it")
        if not path.is_file():
            hint = f"; for a topic, write kafka://{path}" if re.match(r"[\w.-]+:\d+/", str(path)) else ""
            raise MoodwatchError(f"there is no file {path}{hint}")
        self.name, self._path, self._options = str(path.resolve()), path, options

    def batches(self, saved: SavedCursors, stop: Event) -> Iterator[SourceBatch]:
        cursor = saved().get("", Cursor(self.name))
        fingerprint = json.decode(cursor.fingerprint, type=_Fingerprint) if cursor.fingerprint else None
        try:
            done = self._still_there(cursor, fingerprint) if fingerprint else 0
            if fingerprint and done and (fingerprint.options != self._options or fingerprint.withdrawing):
                yield from self._withdrawals(cursor, fingerprint)
                done = 0
            yield from self._new_batches(cursor.position, done, fingerprint.last_id if fingerprint else "", stop)
        except MoodwatchError as error:
            raise MoodwatchError(f"{self._path}: {error}") from None

    def _new_batches(self, previous: int, done: int, last_id: str, stop: Event) -> Iterator[SourceBatch]:
        """From the record after the first `done`. The cursor stands at `previous`."""
        decoder = Decoder(self.name, self._options, partial(self._times, self._options))
        batch, count, size = SourceBatch(rereads=self.name if previous and not done else ""), 0, 0
        was_cut_short = 0 < done < previous
        with _CheckedFile(self._path) as file, io.BufferedReader(file, READ_BYTES) as stream:

            def finished(*, behind: bool) -> SourceBatch:
                last = batch.posts.id[-1] if batch.posts and not batch.rejects else ""
                fingerprint = json.encode(_Fingerprint(file.tell(), file.checksum, self._options, last)).decode()
                batch.cursors = [
                    (previous, Cursor(self.name, "", count, fingerprint, behind=behind, seen_at=time.time()))
                ]
                batch.progress = file.tell() / max(self._path.stat().st_size, 1)
                return batch

            try:
                for records in read_records(stream, self._path.name, self._options):
                    skipped = min(max(done - count, 0), len(records.values))
                    # Records already stored are decoded all the same, since twins are numbered in order.
                    decoder.decode(Records(records.values[:skipped], records.positions[:skipped]), SourceBatch())
                    decoder.decode(Records(records.values[skipped:], records.positions[skipped:]), batch)
                    if was_cut_short and count <= done < count + len(records.values):
                        _mend(batch, last_id)
                    count, size = count + len(records.values), size + records.size
                    if count > done and (len(batch.posts) >= BATCH_POSTS or size >= BATCH_BYTES):
                        yield finished(behind=True)
                        batch, previous, size = SourceBatch(), count, 0
                    if stop.is_set():
                        break
            except MoodwatchError:
                if batch.posts:
                    yield batch
                raise
            if count >= done:
                yield finished(behind=False)

    def _withdrawals(self, cursor: Cursor, fingerprint: _Fingerprint) -> Iterator[SourceBatch]:
        """Takes back the posts of an earlier reading, once it is clear that the new one gives posts too."""
        trial = next((batch for batch in self._decoded(self._options) if batch.posts or batch.rejects), None)
        if trial and not trial.posts:
            raise MoodwatchError(f"these options give no posts ({trial.rejects[0].reason}), so nothing was changed")
        log.info("%s was read with other options before; replacing its posts", self._path)
        withdrawing = structs.replace(
            cursor, fingerprint=json.encode(structs.replace(fingerprint, withdrawing=True)).decode()
        )
        with suppress(MoodwatchError):  # the earlier reading stopped there too
            for earlier in self._decoded(fingerprint.options):
                yield SourceBatch(withdrawn=earlier.posts, cursors=[(cursor.position, withdrawing)])

    def _still_there(self, cursor: Cursor, fingerprint: _Fingerprint) -> int:
        """How many records are as they were. With a replaced file that is none, and ids absorb any overlap."""
        checksum, last, is_lines = 0, b"\n", self._path.suffix not in (".gz", ".zst")
        with self._path.open("rb") as file:
            while last and file.tell() < fingerprint.length:
                last = file.read(min(READ_BYTES, fingerprint.length - file.tell()))
                checksum = crc32c(last, checksum)
            ends_mid_line = is_lines and last[-1:] not in b"\n\r\0" and file.read(1) not in b"\n\r"
        return (
            max(cursor.position - (ends_mid_line and not cursor.behind), 0) if checksum == fingerprint.checksum else 0
        )

    def _decoded(self, options: ReadOptions, dates: DateReader | None = None) -> Iterator[SourceBatch]:
        """The whole file, a block at a time, for a look at it that stores nothing."""
        decoder = Decoder(self.name, options, partial(self._times, options), quiet=True)
        decoder.dates = dates or decoder.dates
        with self._path.open("rb", READ_BYTES) as stream:
            for records in read_records(stream, self._path.name, options):
                decoder.decode(records, batch := SourceBatch())
                yield batch

    def _times(self, options: ReadOptions) -> Iterator[str]:
        for _ in self._decoded(options, collector := UnreadDates()):
            yield from collector.take()
