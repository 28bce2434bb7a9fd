"""Sources that push records: a thread receives them into a queue, which is drained in batches."""

import io
import sys
import time
from collections.abc import Iterator
from queue import Empty, Queue
from threading import Event, Thread

from msgspec import structs

from streamer.ingest.formats.decoder import Decoder
from streamer.ingest.formats.records import ReadOptions, Records
from streamer.ingest.framing.files import read_records
from streamer.ingest.sources.base import LINGER_SECONDS, REPORT_SECONDS, SavedCursors, Source, note_progress
from streamer.model.addresses import STANDARD_INPUT
from streamer.model.events import Cursor, SourceBatch, SourceGap
from streamer.model.limits import BATCH_BYTES, BATCH_POSTS
from streamer.transport.text import READ_BYTES

_Arrival = Records | SourceGap | Exception | None  # None for the end


class PushedSource(Source):
    queue_size = 8  # when the queue is full, the sender has to wait
    problem = ""

    def __init__(self, name: str, options: ReadOptions) -> None:
        self.name, self.options = name, options

    def receive(self, cursor: Cursor, stop: Event) -> Iterator[Records | SourceGap]:
        """Blocks until there are records. The last one's position is where a later run takes up."""
        raise NotImplementedError

    def batches(self, saved: SavedCursors, stop: Event) -> Iterator[SourceBatch | None]:
        cursor, decoder = saved.of(self.name).get("", Cursor(self.name)), Decoder(self.name, self.options)
        inbox, self.decoders = Queue[_Arrival](self.queue_size), [decoder]
        Thread(target=self._listen, args=(structs.replace(cursor), inbox, stop), daemon=True).start()
        last: _Arrival = Records([], [])
        while isinstance(last, Records | SourceGap) and not (stop.is_set() and inbox.empty()):
            batch, previous, size, deadline = SourceBatch(), cursor.position, 0, time.monotonic() + 0.5
            while len(batch.posts) < BATCH_POSTS and size < BATCH_BYTES:
                try:
                    last = inbox.get(timeout=max(deadline - time.monotonic(), 0))
                except Empty:
                    break
                if isinstance(last, SourceGap):
                    batch.gaps.append(last)
                    continue
                if not isinstance(last, Records):
                    break
                decoder.decode(last, batch)
                cursor.position = last.positions[-1] if last.positions else cursor.position
                size, deadline = size + last.size, min(deadline, time.monotonic() + LINGER_SECONDS)
            if size or batch.posts or batch.gaps or last is None or time.time() > cursor.seen_at + REPORT_SECONDS:
                cursor.behind, cursor.seen_at, cursor.problem = not inbox.empty(), time.time(), self.problem
                note_progress(cursor, batch.posts.created_at)
                batch.cursors = [(previous, structs.replace(cursor))]
            yield batch if batch.cursors else None
        if isinstance(last, Exception):
            raise last

    def _listen(self, cursor: Cursor, inbox: "Queue[_Arrival]", stop: Event) -> None:
        try:
            for records in self.receive(cursor, stop):
                inbox.put(records)
                if stop.is_set():
                    break
            inbox.put(None)
        except Exception as error:  # noqa: BLE001 - raised again on the pipeline's thread
            inbox.put(error)


class PipeSource(PushedSource):
    """Standard input or a named pipe. Neither can be read again, so ids alone absorb a replay."""

    def __init__(self, path: str, options: ReadOptions) -> None:
        super().__init__(STANDARD_INPUT if path == "-" else path, options)
        self._file = sys.stdin.fileno() if path == "-" else path

    def batches(self, saved: SavedCursors, stop: Event) -> Iterator[SourceBatch | None]:
        for batch in super().batches(saved, stop):
            if batch:  # several pipes may feed one store at once, and their positions mean nothing
                batch.cursors = [(0, structs.replace(cursor, position=0)) for _, cursor in batch.cursors]
            yield batch

    def receive(self, cursor: Cursor, stop: Event) -> Iterator[Records]:  # noqa: ARG002
        with io.BufferedReader(io.FileIO(self._file, closefd=isinstance(self._file, str)), READ_BYTES) as stream:
            yield from read_records(stream, "", self.options)
