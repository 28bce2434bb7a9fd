"""The commands for a first look: demo, sample and serve."""

import logging
import os
import sys
import time
from pathlib import Path
from threading import Event

import click

from analyzers.errors import MoodwatchError
from streamer.cli import options
from streamer.cli.options import setting
from streamer.cli.signals import stop_on_signals

log = logging.getLogger(__name__)


@click.command()
@click.option(
    "--db",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Keep the demo's store in this new file, to try other commands on.",
)
def demo(db: Path | None) -> None:
    """Run the whole product on a generated feed, with no broker. At a terminal it ends by serving the dashboard.

    \b
    Example: moodwatch demo --db demo.db
    """
    from tempfile import TemporaryDirectory

    from streamer.cli.demo import keep_serving, show_demo

    if db and db.exists():
        raise MoodwatchError(f"{db} exists, and the demo's posts are synthetic; name a new file")
    folder = Path(click.get_current_context().with_resource(TemporaryDirectory()))
    show_demo(monitor := options.monitor(str(db or folder / "demo.db"), create=True), folder)
    if sys.stdout.isatty():
        stop_on_signals(Event())
        keep_serving(monitor)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def sample(file: Path) -> None:
    """Write the tutorial's posts to a new CSV file: three weeks about a made-up bike-hire service, up to this hour.

    \b
    Example: moodwatch sample sample.csv
    """
    from streamer.ingest.sources.sample import write_sample

    log.info("wrote %s made-up posts to %s", f"{write_sample(file, time.time()):,}", file)


@click.command()
@setting(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="Any address but this machine's own needs a token in MOODWATCH_TOKEN.",
)
@setting("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@setting("--allow-host", multiple=True, metavar="NAME", help="A host name by which the site may be reached.")
@options.together(options.models, options.store)
def serve(
    host: str, port: int, allow_host: tuple[str, ...], model: tuple[str, ...], lexicon: str | None, db: str
) -> None:
    """Serve the dashboard and the JSON API. If there is no store, an empty one is made.

    \b
    Example: moodwatch serve --port 8000
    """
    from streamer import serve

    monitor, token = options.monitor(db, create=True), os.environ.get("MOODWATCH_TOKEN", "")
    stop_on_signals(Event())  # the server raises the signal again once it has stopped
    scorer = options.scorer(model, lexicon, db)
    serve(
        monitor,
        None if scorer is monitor.scorer() else scorer,
        host=host,
        port=port,
        token=token,
        allowed_hosts=allow_host,
    )


COMMANDS = [demo, sample, serve]
