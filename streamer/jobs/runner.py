"""Runs jobs beside the stream. Each job keeps its place in the store, so it may die at any moment.

A job that fails is logged once, shown in `status` and tried again with backoff. Posts go on being stored meanwhile.
"""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from enum import Enum, auto
from functools import partial
from threading import Event

from analyzers.errors import MoodwatchError
from streamer.model.stopping import stop_on_error
from streamer.sinks.safety import printable
from streamer.store import job_failures
from streamer.store.database import Database, StoreUnavailableError
from streamer.store.retrying import retry_while_unavailable

LONGEST_BACKOFF_SECONDS = 60

log = logging.getLogger(__name__)


class Stage(Enum):
    """The order in which jobs finish once the sources have ended. Those of one stage run side by side."""

    BEFORE_COUNTING = auto()
    COUNTING = auto()
    AFTER_COUNTING = auto()


class Job:
    name: str
    interval: float  # seconds between ticks
    stages: tuple[Stage, ...] = (Stage.COUNTING,)  # `finish` is called in each

    def tick(self) -> None:
        """Does what is due, unless another process holds the job's lock."""
        raise NotImplementedError

    def finish(self) -> None:
        """Does all that is left, now that the sources have ended."""
        raise NotImplementedError

    def close(self) -> None:
        """Lets go of any connection."""


class JobRunner:
    def __init__(self, db: Database, jobs: Sequence[Job], stop: Event) -> None:
        self._db, self._jobs, self._stop = db, jobs, stop
        self._problems: dict[str, str] = {}  # by job, from its last try; empty after a success

    @contextmanager
    def running(self) -> Iterator[None]:
        """A thread ticks each job while the block runs. Then the jobs are finished."""
        ending = Event()
        with ExitStack() as closing:
            for job in self._jobs:
                closing.callback(job.close)
            with ThreadPoolExecutor(len(self._jobs), "job") as threads:
                loops = [threads.submit(self._repeat, job, ending) for job in self._jobs]
                try:
                    yield
                finally:
                    ending.set()
            for loop in loops:
                loop.result()
            self.finish()

    def finish(self) -> None:
        """Raises if a job could not finish, after the others have. A run that was stopped leaves the work for later."""
        with ThreadPoolExecutor(len(self._jobs), "job") as threads, stop_on_error(self._stop):
            for stage in Stage:
                if self._stop.is_set():
                    return
                jobs = [job for job in self._jobs if stage in job.stages]
                list(threads.map(lambda job: self._attempt(job, job.finish, self._stop), jobs))
        if failed := [f"the {name} job failed: {problem}" for name, problem in self._problems.items() if problem]:
            raise MoodwatchError(f"{'; '.join(failed)}. The posts are stored, and the next run tries again")

    def _repeat(self, job: Job, ending: Event) -> None:
        pause = job.interval
        with suppress(StoreUnavailableError):  # the run is ending, and the work stays in the backlog
            while not ending.wait(pause):
                started = time.monotonic()
                if self._attempt(job, job.tick, ending):
                    pause = max(job.interval, min(time.monotonic() - started, 1))
                else:
                    pause = min(2 * pause, LONGEST_BACKOFF_SECONDS)

    def _attempt(self, job: Job, work: Callable[[], None], stop: Event) -> bool:
        """Whether the work succeeded."""
        problem = ""
        try:
            retry_while_unavailable(work, stop)
        except StoreUnavailableError:
            raise
        except Exception as error:
            problem = printable(str(error) if isinstance(error, MoodwatchError) else repr(error))[:300]
            if problem != self._problems.get(job.name):
                log.exception("the %s job failed, and will be tried again: %s", job.name, problem)
        if problem or self._problems.get(job.name) != "":
            retry_while_unavailable(partial(self._record, job, problem), stop)
        return not problem

    def _record(self, job: Job, problem: str) -> None:
        with self._db.writing():
            if problem:
                job_failures.record(self._db, job.name, problem)
            else:
                job_failures.clear(self._db, job.name)
        if self._problems.get(job.name) and not problem:
            log.info("the %s job works again", job.name)
        self._problems[job.name] = problem
