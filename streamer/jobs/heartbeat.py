"""Tells the store that a run is alive, and how it ended."""

import secrets
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event

from streamer.store import runs
from streamer.store.database import Database, StoreUnavailableError

INTERVAL_SECONDS = 3


@contextmanager
def heartbeat(db: Database, targets: Sequence[str], stop: Event) -> Iterator[None]:
    """It is not a job, since it must go on while the jobs finish."""
    run_id, ending = secrets.randbits(62), Event()

    def report(state: runs.State) -> None:
        with suppress(StoreUnavailableError), db.writing():  # the run itself waits for the store, or says why not
            runs.report(db, run_id, state, targets)

    def repeat() -> None:
        while not ending.wait(INTERVAL_SECONDS):
            report("running")

    report("running")
    outcome: runs.State = "stopped"
    with ThreadPoolExecutor(1, "heartbeat") as thread:
        thread.submit(repeat)
        try:
            yield
            outcome = "stopped" if stop.is_set() else "finished"
        finally:
            ending.set()
            thread.shutdown()
            report(outcome)
