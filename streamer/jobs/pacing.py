"""Keeps slow background work from taking the machine from the stream."""

import time
from collections.abc import Callable

from streamer.ingest.watermark import is_reading_backlog
from streamer.store.database import Database

REST_RATIO = 10  # work rests this many times as long as it took
SHORTEST_REST_SECONDS = 5


class Pacer:
    def __init__(self, db: Database) -> None:
        self._db, self._rests_until = db, 0.0

    def run_if_rested(self, work: Callable[[], object]) -> None:
        """Not while a backlog is being read either, since most of the work would soon have to be done again."""
        started = time.time()
        if started > self._rests_until and not is_reading_backlog(self._db, started):
            work()
            self._rests_until = time.time() + max(SHORTEST_REST_SECONDS, REST_RATIO * (time.time() - started))
