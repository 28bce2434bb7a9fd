"""Extra processes that share a run's Kafka partitions. They only ingest, and end with the run however it ends."""

import logging
import multiprocessing
import os
import signal
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from threading import Event, Thread
from typing import NamedTuple

from analyzers.errors import MoodwatchError
from streamer.ingest.pipeline import Pipeline
from streamer.ingest.sources import SourceSettings, open_sources
from streamer.ingest.tuning import tune_interpreter
from streamer.model.stopping import stop_on_error
from streamer.rows import Totals
from streamer.scoring.scorer import Scorer
from streamer.store import counters, open_store

log = logging.getLogger(__name__)


class Assignment(NamedTuple):
    store: str
    scorer: Scorer
    sources: list[str]
    settings: SourceSettings


@contextmanager
def extra_workers(count: int, assignment: Assignment, stop: Event) -> Iterator[list[Totals]]:
    """Gives a list that holds their totals once the block has ended. If one of them fails, the whole run stops."""
    topics = [source for source in assignment.sources if source.startswith("kafka://")]
    if count and not topics:
        log.info("workers share out Kafka partitions; other sources are read by one process, on several threads")
    totals: list[Totals] = []
    with ThreadPoolExecutor(count + 1, "worker") as threads, stop_on_error(stop):
        workers = [
            threads.submit(_supervise, assignment._replace(sources=topics), stop) for _ in range(count) if topics
        ]
        yield totals
        totals += [worker.result() for worker in workers]


def _supervise(assignment: Assignment, stop: Event) -> Totals:
    """Runs one worker. Down the pipe goes the order to stop; up it come log records, and then the outcome."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_work, args=(theirs, assignment), daemon=True)
    with stop_on_error(stop), ours:
        process.start()
        theirs.close()
        try:
            while not isinstance(message := _next_message(ours, stop), Totals | MoodwatchError):
                if (logger := logging.getLogger(message.name)).isEnabledFor(message.levelno):
                    logger.handle(message)
        except (EOFError, OSError):
            message = MoodwatchError("a worker died; nothing is lost, so start the run again")
        process.join()
        if isinstance(message, MoodwatchError):
            raise message
        return message


def _next_message(worker: Connection, stop: Event) -> logging.LogRecord | Totals | MoodwatchError:
    while not worker.poll(0.2):
        if stop.is_set():
            worker.send("stop")
    message: logging.LogRecord | Totals | MoodwatchError = worker.recv()
    return message


class _LogToParent(QueueHandler):
    def enqueue(self, record: logging.LogRecord) -> None:
        self.queue.send(record)  # type: ignore[attr-defined]


def _work(parent: Connection, assignment: Assignment) -> None:
    stop = Event()

    def listen() -> None:
        try:
            while parent.recv():
                stop.set()
        except (EOFError, OSError):  # the parent was killed; nothing uncommitted is worth waiting for
            os._exit(1)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    Thread(target=listen, daemon=True).start()
    logger = logging.getLogger("streamer")
    logger.addHandler(_LogToParent(parent))  # type: ignore[arg-type]
    logger.setLevel(logging.INFO)
    tune_interpreter()
    try:
        with open_store(assignment.store) as db:
            sources = open_sources(assignment.sources, assignment.settings, counters.consumer_group(db))
            parent.send(Pipeline(db, assignment.scorer, stop).run(sources))
    except MoodwatchError as error:
        parent.send(MoodwatchError(str(error)))
