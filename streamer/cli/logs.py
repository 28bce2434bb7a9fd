"""Logs, on standard error."""

import json
import logging
import sys
from contextlib import suppress
from datetime import UTC, datetime

from streamer.sinks.safety import printable


class _Formatter(logging.Formatter):
    def __init__(self, style: str) -> None:
        super().__init__()
        self.is_json = style == "json"

    def format(self, record: logging.LogRecord) -> str:
        message = printable(record.getMessage())
        if self.is_json:
            return json.dumps(
                {
                    "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
                    "level": record.levelname.lower(),
                    "message": message,
                }
            )
        return message


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        """Looks standard error up each time, since a progress bar replaces it in order to print above itself."""
        with suppress(OSError):  # nobody is reading the logs, which is no reason to stop
            sys.stderr.write(f"{self.format(record)}\n")
            sys.stderr.flush()


def start_logging(style: str) -> None:
    """Only our own loggers: libraries would log addresses, which may hold secrets."""
    handler = _Handler()
    handler.setFormatter(_Formatter(style))
    for package in ("streamer", "analyzers"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.INFO)
