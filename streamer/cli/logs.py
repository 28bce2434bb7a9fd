"""Logs and progress, on standard error."""

import json
import logging
import sys
import time
from datetime import UTC, datetime

from streamer.sinks.safety import printable

WIPE_LINE = "\r\x1b[K"

log = logging.getLogger(__name__)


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
        return WIPE_LINE * sys.stderr.isatty() + message


def start_logging(style: str) -> None:
    """Only our own loggers: libraries would log addresses, which may hold secrets."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(style))
    for package in ("streamer", "analyzers"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.INFO)


class Progress:
    """One line kept fresh at a terminal; elsewhere, a line now and then."""

    def __init__(self) -> None:
        self.started = self._shown_at = time.monotonic()
        self._shown_posts = 0

    def show(self, posts: int, share: float | None = None) -> None:
        now = time.monotonic()
        if now - self._shown_at < (0.5 if sys.stderr.isatty() else 10 if share is not None else 60):
            return
        line = f"{posts:,} posts, {(posts - self._shown_posts) / (now - self._shown_at):,.0f} a second" + (
            f", {share:.0%} read" if share is not None else ""
        )
        self._shown_at, self._shown_posts = now, posts
        if sys.stderr.isatty():
            sys.stderr.write(WIPE_LINE + line)
            sys.stderr.flush()
        else:
            log.info(line)
