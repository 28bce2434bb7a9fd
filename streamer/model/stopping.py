"""One event tells every thread and process of a run to stop."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event


@contextmanager
def stop_on_error(stop: Event) -> Iterator[None]:
    """Sets the event if the block raises, Ctrl-C included, so that waiting for the run's threads does not hang."""
    try:
        yield
    except BaseException:
        stop.set()
        raise
