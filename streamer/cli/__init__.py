"""The `moodwatch` command. Commands import what they need when they run, so that `--help` is quick."""

import atexit
import gc
import os
import sys

import click

from analyzers.errors import MoodwatchError, UsageError
from streamer.cli import alerts, maintenance, questions, reading, running, scoring, serving, training, trends, watches
from streamer.cli.logs import start_logging
from streamer.sinks.safety import printable


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="moodwatch")
def moodwatch() -> None:
    """Watch the mood of a social feed, and learn when it changed and why.

    Start with `moodwatch demo`. Options also come from MOODWATCH_* variables and from --config.
    """


for module in (serving, running, reading, questions, trends, alerts, watches, scoring, training, maintenance):
    for command in module.COMMANDS:
        moodwatch.add_command(command)


def main() -> None:
    # Our matrices are small, and starting BLAS's threads takes longer than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # imports and batches make many objects and few cycles
    atexit.register(gc.freeze)  # nor is it worth looking for them on the way out
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    start_logging("text")
    try:
        if sys.argv[1:] and sys.argv[1].startswith(("--db", "--config")):
            raise UsageError("options go after the command, as in: moodwatch status --db my.db")
        moodwatch(prog_name="moodwatch")
    except (MoodwatchError, OSError, UnicodeError) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
        click.echo(f"Error: {printable(cause)}", err=True)
        sys.exit(2 if isinstance(error, UsageError) else 1)
