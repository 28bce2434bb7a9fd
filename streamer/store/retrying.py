"""Waiting out a store that is locked, full or out of reach."""

import logging
from collections.abc import Callable
from threading import Event
from typing import TypeVar

from streamer.store.database import StoreUnavailableError

Result = TypeVar("Result")
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.4, 5

log = logging.getLogger(__name__)


def retry_while_unavailable(work: Callable[[], Result], stop: Event) -> Result:
    """Gives up, and raises the last error, only when `stop` is set."""
    pause, logged = FIRST_PAUSE_SECONDS, ""
    while True:
        try:
            return work()
        except StoreUnavailableError as error:
            if str(error) != logged:
                log.warning("%s; retrying", logged := str(error))
            if stop.wait(pause):
                raise
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
