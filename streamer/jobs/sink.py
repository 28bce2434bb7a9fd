"""The sink job: puts every scored post on a topic, at least once, and a tombstone for each that is removed."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from msgspec import json

from streamer.jobs.runner import Job, Stage
from streamer.queries.posts import post_row
from streamer.sinks.kafka import TopicWriter, cluster_of, topic_writer
from streamer.store import posts, sinks
from streamer.store.database import Database
from streamer.store.posts import ROWS_A_PAGE, StoredPost
from streamer.store.sinks import Progress

REPORT_SECONDS = 3600  # an idle sink still says this often that it is there, so that pruning goes on waiting for it


class SinkJob(Job):
    interval, stages = 0.2, (Stage.COUNTING,)

    def __init__(self, db: Database, address: str, settings: Mapping[str, Any]) -> None:
        cluster_of(address, settings)
        self._db, self._address, self._settings = db, address, settings
        self.name = f"{address.rpartition('/')[2]} sink"
        self._connection, self._reported_at = ExitStack(), 0.0
        self._writer: TopicWriter | None = None
        with db.writing():  # from here on, nothing is pruned before it has been sent
            sinks.save(db, self._progress())

    def tick(self) -> None:
        with self._db.job_lock(self.name, wait=False) as is_ours:
            deadline = time.monotonic() + 1
            while is_ours and self._send_page() and time.monotonic() < deadline:
                pass

    def finish(self) -> None:
        with self._db.job_lock(self.name, wait=True):
            while self._send_page():
                pass

    def close(self) -> None:
        self._writer = None
        self._connection.close()

    def _progress(self, topic_id: str = "") -> Progress:
        """The same topic may have been reached by another address. One that was made again starts from nothing."""
        known = sinks.progress(self._db)
        same = [one for one in known if (one.topic_id == topic_id if topic_id else one.address == self._address)]
        return same[0]._replace(address=self._address) if same else Progress(self._address, topic_id)

    @contextmanager
    def _connected(self) -> Iterator[TopicWriter]:
        """After a failure, the next try connects anew."""
        try:
            self._writer = self._writer or self._connection.enter_context(topic_writer(self._address, self._settings))
            yield self._writer
        except Exception:
            self.close()
            raise

    def _send_page(self) -> bool:
        """Whether there was anything to send. A changed post is sent as it is now, so order does not matter."""
        db = self._db
        with self._connected() as writer:
            with db.reading():
                progress = self._progress(writer.topic_id)
                new, changes = (
                    posts.from_seq(db, progress.next_seq),
                    sinks.changes(db, progress.next_change, ROWS_A_PAGE),
                )
                current = posts.with_ids(db, [post_id for _, post_id in changes])
            writer.send(
                [
                    *((name, _encoded(current.get(name))) for _, name in changes),
                    *((post.id, _encoded(post)) for post in new),
                ]
            )
        if new or changes or time.time() > self._reported_at + REPORT_SECONDS:
            next_seq, next_change = (
                new[-1].seq + 1 if new else progress.next_seq,
                changes[-1][0] + 1 if changes else progress.next_change,
            )
            with db.writing():
                sinks.save(db, progress._replace(next_seq=next_seq, next_change=next_change))
            self._reported_at = time.time()
        return bool(new or changes)


def _encoded(post: StoredPost | None) -> bytes | None:
    return json.encode(post_row(post)) if post else None
