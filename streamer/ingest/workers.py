"""Extra processes for one run. They end with it, however it ends."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from threading import Event, Thread
from typing import Any, TypeVar

from analyzers.errors import MoodwatchError

Result = TypeVar("Result")


def _serve(parent: Connection, work: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    stop = Event()

    def obey() -> None:
        try:
            while parent.recv():
                stop.set()
        except (EOFError, OSError):  # the parent was killed; nothing uncommitted is worth waiting for
            os._exit(1)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    Thread(target=obey, daemon=True).start()
    try:
        parent.send(work(stop, *arguments))
    except MoodwatchError as error:
        parent.send(MoodwatchError(str(error)))


@contextmanager
def extra_workers(
    count: int, work: Callable[..., Result], arguments: tuple[Any, ...], stop: Event
) -> Iterator[list[Result]]:
    """Runs `work(stop, *arguments)` in each, and fills the list with their results.

    If one fails, the whole run stops.
    """
    context, results, problems = multiprocessing.get_context("spawn"), list[Result](), list[MoodwatchError]()

    def oversee() -> None:
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, work, arguments), daemon=True)
        process.start()
        theirs.close()
        try:
            while not ours.poll(0.2):
                if stop.is_set():
                    ours.send("stop")
            outcome = ours.recv()
        except (EOFError, OSError):
            outcome = MoodwatchError("a worker died; nothing is lost, so start the run again")
        process.join()
        if isinstance(outcome, MoodwatchError):
            problems.append(outcome)
            stop.set()
        else:
            results.append(outcome)

    overseers = [Thread(target=oversee) for _ in range(count)]
    for overseer in overseers:
        overseer.start()
    try:
        yield results
    except BaseException:
        stop.set()
        raise
    finally:
        for overseer in overseers:
            overseer.join()
    if problems:
        raise problems[0]
