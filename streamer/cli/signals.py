"""Ending a command that runs for long, on Ctrl-C or SIGTERM."""

import signal
from threading import Event


def stop_on_signals(stop: Event) -> None:
    """The first signal finishes the batch; a second ends the process at once, which loses nothing either."""

    def handle(number: int, _: object) -> None:
        stop.set()
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
