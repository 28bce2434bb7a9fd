"""A file, taken up where the last run left it if what was read then is still there."""

import io
import time
from collections.abc import Iterator
from pathlib import Path
from threading import Event
from typing import Any

from crc32c import crc32c

from analyzers.errors import MoodwatchError
from streamer.events import Arrival, Cursor, Deletion
from streamer.formats.dates import UnreadDates
from streamer.formats.decoder import Decoder
from streamer.formats.records import ReadOptions, Records
from streamer.layouts.splitting import read_records
from streamer.layouts.text import BLOCK
from streamer.limits import BATCH_BYTES, BATCH_POSTS
from streamer.sources.base import SavedCursors, Source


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


class FileSource(Source):
    is_file = True

    def __init__(self, path: Path, options: ReadOptions) -> None:
        if not path.is_file():
            raise MoodwatchError(
                f"{path} is a folder; name the files in it" if path.is_dir() else f"there is no file {path}"
            )
        self.name, self._path, self._options = str(path.resolve()), path, options

    def arrivals(self, saved: SavedCursors, stop: Event) -> Iterator[Arrival]:
        cursor = saved().get("", Cursor(self.name))
        previous, done = cursor.position, self._still_read(cursor)
        decoder, arrival, count, size = Decoder(self.name, self._options, self._times), Arrival(), 0, 0
        arrival.rereads = self.name if previous and not done else ""
        with _CheckedFile(self._path) as file, io.BufferedReader(file, BLOCK) as stream:

            def finished(*, behind: bool) -> Arrival:
                # A mark holds the options too: read in another way, the same bytes are other posts.
                last_id = arrival.posts.id[-1] if arrival.posts and not arrival.rejects else ""
                mark = f"{file.tell()} {file.checksum} {self._options_key()} {last_id}"
                arrival.cursors = [(previous, Cursor(self.name, "", count, mark, behind=behind, seen_at=time.time()))]
                arrival.progress = file.tell() / max(self._path.stat().st_size, 1)
                return arrival

            try:
                for records in read_records(stream, self._path.name, self._options):
                    skipped = min(max(done - count, 0), len(records.values))
                    # Records already stored are decoded all the same, since twins are numbered in order.
                    decoder.decode(Records(records.values[:skipped], records.positions[:skipped]), Arrival())
                    decoder.decode(Records(records.values[skipped:], records.positions[skipped:]), arrival)
                    if done < cursor.position and count <= done < count + len(records.values) and done:
                        _mend(arrival, cursor.mark.split(" ", 3)[3])
                    count, size = count + len(records.values), size + records.size
                    if count > done and (len(arrival.posts) >= BATCH_POSTS or size >= BATCH_BYTES):
                        yield finished(behind=True)
                        arrival, previous, size = Arrival(), count, 0
                    if stop.is_set():
                        break
            except MoodwatchError as error:
                if arrival.posts:
                    arrival.cursors = []
                    yield arrival
                raise MoodwatchError(f"{self._path}: {error}") from None
            if count >= done:
                yield finished(behind=False)

    def _options_key(self) -> int:
        return crc32c(repr(self._options).encode())

    def _still_read(self, cursor: Cursor) -> int:
        """How many records need not be stored again. With a replaced file that is none, and ids absorb any overlap."""
        if not cursor.mark:
            return 0
        length, checksum, options = map(int, cursor.mark.split(" ")[:3])
        found, last, is_lines = 0, b"\n", self._path.suffix not in (".gz", ".zst")
        with self._path.open("rb") as file:
            while last and file.tell() < length:
                last = file.read(min(BLOCK, length - file.tell()))
                found = crc32c(last, found)
            was_cut_short = (
                not cursor.behind and last[-1:] not in b"\n\r\0" and file.read(1) not in b"\n\r" and is_lines
            )
        return max(cursor.position - was_cut_short, 0) if (found, options) == (checksum, self._options_key()) else 0

    def _times(self) -> Iterator[str]:
        decoder = Decoder(self.name, self._options, quiet=True)
        decoder.dates = collector = UnreadDates()
        with self._path.open("rb", BLOCK) as stream:
            for records in read_records(stream, self._path.name, self._options):
                decoder.decode(records, Arrival())
                yield from collector.take()
