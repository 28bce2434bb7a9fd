"""Work that goes on beside the stream. Each job keeps its place in the store, so it may die at any moment."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event
from typing import Protocol, TypeVar

from streamer.store.database import StoreUnavailableError

Result = TypeVar("Result")

log = logging.getLogger(__name__)


class Job(Protocol):
    interval: float  # seconds between ticks
    finishes_last: bool  # it needs what the others leave

    def tick(self) -> None:
        """Does what is due, unless another process is at it."""

    def finish(self) -> None:
        """Does all that is left, now that the sources have ended."""


def retry_while_unavailable(work: Callable[[], Result], stop: Event) -> Result:
    """Waits out a store that is locked, full or out of reach."""
    pause, told = 0.2, ""
    while True:
        try:
            return work()
        except StoreUnavailableError as error:
            if str(error) != told:
                log.warning("%s; retrying", told := str(error))
            if stop.wait(pause := min(2 * pause, 5)):
                raise


@contextmanager
def running(jobs: Sequence[Job], stop: Event) -> Iterator[None]:
    """A thread for each job, while the block runs. A job that fails stops the run, and raises here."""
    ending = Event()

    def repeat(job: Job) -> None:
        try:
            took = 0.0
            while not ending.wait(max(job.interval, min(took, 1))):
                started = time.monotonic()
                with suppress(StoreUnavailableError):  # the run is ending, and the work stays in the backlog
                    retry_while_unavailable(job.tick, ending)
                took = time.monotonic() - started
        except BaseException:
            stop.set()
            raise

    with ThreadPoolExecutor(len(jobs) + 1, "job") as threads:
        loops = [threads.submit(repeat, job) for job in jobs]
        try:
            yield
        finally:
            ending.set()
    for loop in loops:
        loop.result()
    finish(jobs, stop)


def finish(jobs: Sequence[Job], stop: Event) -> None:
    with ThreadPoolExecutor(len(jobs) + 1, "job") as threads:
        for is_last in () if stop.is_set() else (False, True):
            list(
                threads.map(
                    lambda job: retry_while_unavailable(job.finish, stop),
                    [job for job in jobs if job.finishes_last == is_last],
                )
            )
