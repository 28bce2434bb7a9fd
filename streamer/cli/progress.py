"""How far a long command has come: a bar at a terminal, and elsewhere a log line now and then."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Show = Callable[[int, float | None], None]  # the posts so far, and the share that is done if the work has an end
FINITE_LOG_SECONDS, ENDLESS_LOG_SECONDS = 10, 60

log = logging.getLogger(__name__)


def progress() -> AbstractContextManager[Show]:
    return _bar() if sys.stderr.isatty() else _log_lines()


def _described(posts: int, rate: float) -> str:
    return f"{posts:,} posts, {rate:,.0f} a second"


@contextmanager
def _bar() -> Iterator[Show]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    console, started = Console(stderr=True, soft_wrap=True), time.monotonic()
    with Progress(*columns, console=console, transient=True, refresh_per_second=2, redirect_stdout=False) as bar:
        task = bar.add_task("starting", total=None)

        def show(posts: int, share: float | None) -> None:
            description = _described(posts, posts / (time.monotonic() - started))
            bar.update(task, description=description, total=None if share is None else 1, completed=share)

        yield show


@contextmanager
def _log_lines() -> Iterator[Show]:
    logged_at, logged_posts = time.monotonic(), 0

    def show(posts: int, share: float | None) -> None:
        nonlocal logged_at, logged_posts
        if (seconds := time.monotonic() - logged_at) >= (ENDLESS_LOG_SECONDS if share is None else FINITE_LOG_SECONDS):
            read = "" if share is None else f", {share:.0%} read"
            log.info("%s%s", _described(posts, (posts - logged_posts) / seconds), read)
            logged_at, logged_posts = time.monotonic(), posts

    yield show
