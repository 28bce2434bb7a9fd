"""What the pipeline asks of a source."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from threading import Event
from typing import Any

from analyzers.errors import MoodwatchError
from streamer.ingest.formats.decoder import Decoder
from streamer.ingest.formats.records import ReadOptions
from streamer.model.events import Cursor, SourceBatch

LINGER_SECONDS = 0.1  # a transaction for each post of a steady trickle would waste the disk
REPORT_SECONDS = 5  # a quiet source still reports this often, so that `status` can tell it from a dead one


@dataclass(frozen=True)
class KafkaOptions:
    group: str = ""  # with none, all partitions are read and no offset is committed
    start: str | int = "earliest"  # or "latest", or a time; only for a topic that the store has not read before
    until_idle: bool = False
    settings: dict[str, Any] = field(default_factory=dict, repr=False)


class SavedCursors:
    """Where sources have been read to. This one keeps them in memory; the pipeline's asks the store."""

    def __init__(self, cursors: Iterable[Cursor] = ()) -> None:
        self._by_source: dict[str, dict[str, Cursor]] = defaultdict(dict)
        self.save(cursors)

    def save(self, cursors: Iterable[Cursor]) -> None:
        for cursor in cursors:
            self._by_source[cursor.source][cursor.partition] = cursor

    def of(self, source: str) -> dict[str, Cursor]:
        """By partition."""
        return dict(self._by_source[source])

    def cluster_source(self, cluster_id: str, address: str, topic_ids: Collection[str]) -> str:  # noqa: ARG002
        """The name of a Kafka cluster's cursors, which is the same by whichever address it is reached."""
        return address


class Source:
    name: str
    options: ReadOptions
    topics: Sequence[str] = ()  # their addresses; a topic's rejects are tried again when it is read with other options
    decoders: Sequence[Decoder] = ()  # that it has read with so far
    can_resume = False  # whether it is a live feed that one cursor takes up again
    is_file = False  # files are read one after another, and all else side by side

    def batches(self, saved: SavedCursors, stop: Event) -> Iterator[SourceBatch | None]:
        """Batches from the saved position on. Yielding None waits until all earlier batches are committed."""
        raise NotImplementedError

    def stored(self, batch: SourceBatch) -> None:
        """The batch is safe in the store."""

    def on_cursor_conflict(self) -> None:
        """A batch was not stored, because another run had moved its cursor."""
        raise MoodwatchError(f"another run is reading {self.name} into this store; stop one of them")


def note_progress(cursor: Cursor, created: list[int]) -> None:
    """Advances the event time. With a backlog it takes the earliest post, as unread ones may be as early."""
    now = time.time()
    times = created if max(created, default=0) <= now else [at for at in created if at <= now]
    if times:
        cursor.event_time = min(times) if cursor.behind else max(max(times), cursor.event_time)
        cursor.arrived_at = now
