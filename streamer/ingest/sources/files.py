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
from streamer.model.events import Arrival, Cursor, Deletion
from streamer.model.limits import BATCH_BYTES, BATCH_POSTS
from streamer.transport.text import BLOCK

log = logging.getLogger(__name__)


class _CheckedFile(io.FileIO):
    """Keeps a checksum of all that has been read."""

    checksum = 0

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer) or 0
        self.checksum = crc32c(memoryview(buffer)[:count], self.checksum)
        return count


def _mend(arrival: Arrival, cut_id: str) -> None:
    """The last run met the file's last record half written. Now that it is whole, it replaces what was stored."""
    if cut_id and arrival.posts.id[:1] == [cut_id]:
        arrival.posts.version[0] += 1
    elif cut_id:
        arrival.deletions.append(Deletion(cut_id))


class _Mark(Struct, array_like=True):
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

    def arrivals(self, saved: SavedCursors, stop: Event) -> Iterator[Arrival]:
        cursor = saved().get("", Cursor(self.name))
        mark = json.decode(cursor.mark, type=_Mark) if cursor.mark else None
        try:
            done = self._still_there(cursor, mark) if mark else 0
            if mark and done and (mark.options != self._options or mark.withdrawing):
                yield from self._withdrawals(cursor, mark)
                done = 0
            yield from self._new_arrivals(cursor.position, done, mark.last_id if mark else "", stop)
        except MoodwatchError as error:
            raise MoodwatchError(f"{self._path}: {error}") from None

    def _new_arrivals(self, previous: int, done: int, last_id: str, stop: Event) -> Iterator[Arrival]:
        """From the record after the first `done`. The cursor stands at `previous`."""
        decoder = Decoder(self.name, self._options, partial(self._times, self._options))
        arrival, count, size = Arrival(rereads=self.name if previous and not done else ""), 0, 0
        was_cut_short = 0 < done < previous
        with _CheckedFile(self._path) as file, io.BufferedReader(file, BLOCK) as stream:

            def finished(*, behind: bool) -> Arrival:
                last = arrival.posts.id[-1] if arrival.posts and not arrival.rejects else ""
                mark = json.encode(_Mark(file.tell(), file.checksum, self._options, last)).decode()
                arrival.cursors = [(previous, Cursor(self.name, "", count, mark, behind=behind, seen_at=time.time()))]
                arrival.progress = file.tell() / max(self._path.stat().st_size, 1)
                return arrival

            try:
                for records in read_records(stream, self._path.name, self._options):
                    skipped = min(max(done - count, 0), len(records.values))
                    # Records already stored are decoded all the same, since twins are numbered in order.
                    decoder.decode(Records(records.values[:skipped], records.positions[:skipped]), Arrival())
                    decoder.decode(Records(records.values[skipped:], records.positions[skipped:]), arrival)
                    if was_cut_short and count <= done < count + len(records.values):
                        _mend(arrival, last_id)
                    count, size = count + len(records.values), size + records.size
                    if count > done and (len(arrival.posts) >= BATCH_POSTS or size >= BATCH_BYTES):
                        yield finished(behind=True)
                        arrival, previous, size = Arrival(), count, 0
                    if stop.is_set():
                        break
            except MoodwatchError:
                if arrival.posts:
                    yield arrival
                raise
            if count >= done:
                yield finished(behind=False)

    def _withdrawals(self, cursor: Cursor, mark: _Mark) -> Iterator[Arrival]:
        """Takes back the posts of an earlier reading, once it is clear that the new one gives posts too."""
        trial = next((arrival for arrival in self._decoded(self._options) if arrival.posts or arrival.rejects), None)
        if trial and not trial.posts:
            raise MoodwatchError(f"these options give no posts ({trial.rejects[0].reason}), so nothing was changed")
        log.info("%s was read with other options before; replacing its posts", self._path)
        withdrawing = structs.replace(cursor, mark=json.encode(structs.replace(mark, withdrawing=True)).decode())
        with suppress(MoodwatchError):  # the earlier reading stopped there too
            for earlier in self._decoded(mark.options):
                yield Arrival(withdrawn=earlier.posts, cursors=[(cursor.position, withdrawing)])

    def _still_there(self, cursor: Cursor, mark: _Mark) -> int:
        """How many records are as they were. With a replaced file that is none, and ids absorb any overlap."""
        checksum, last, is_lines = 0, b"\n", self._path.suffix not in (".gz", ".zst")
        with self._path.open("rb") as file:
            while last and file.tell() < mark.length:
                last = file.read(min(BLOCK, mark.length - file.tell()))
                checksum = crc32c(last, checksum)
            ends_mid_line = is_lines and last[-1:] not in b"\n\r\0" and file.read(1) not in b"\n\r"
        return max(cursor.position - (ends_mid_line and not cursor.behind), 0) if checksum == mark.checksum else 0

    def _decoded(self, options: ReadOptions, dates: DateReader | None = None) -> Iterator[Arrival]:
        """The whole file, a block at a time, for a look at it that stores nothing."""
        decoder = Decoder(self.name, options, partial(self._times, options), quiet=True)
        decoder.dates = dates or decoder.dates
        with self._path.open("rb", BLOCK) as stream:
            for records in read_records(stream, self._path.name, options):
                decoder.decode(records, arrival := Arrival())
                yield arrival

    def _times(self, options: ReadOptions) -> Iterator[str]:
        for _ in self._decoded(options, collector := UnreadDates()):
            yield from collector.take()
