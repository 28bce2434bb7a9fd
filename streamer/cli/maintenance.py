"""The commands that look after a store."""

import logging
from typing import Any

import click

from analyzers.errors import MoodwatchError
from streamer.cli import options
from streamer.cli.output import counted, show
from streamer.cli.progress import progress

log = logging.getLogger(__name__)


@click.command()
@click.option("--retry", is_flag=True, help="Read them again first, with the options given now.")
@options.together(options.models, options.reading, options.answering)
def rejects(
    retry: bool, model: tuple[str, ...], lexicon: str | None, style: str | None, db: str, **reading: Any
) -> None:
    """List the latest records that could not be read, with their position and the reason.

    \b
    Example: moodwatch rejects --retry --field text=post.body
    """
    from streamer.rows import Reject

    monitor = options.monitor(db)
    if retry:
        stored = monitor.retry_rejects(scorer=options.scorer(model, lexicon, db), **options.read_settings(**reading))
        log.info("stored %d posts", stored)
    show(listed := monitor.rejects(), Reject, style, "source partition position reason", "no rejects")
    if (total := monitor.status().rejected) > len(listed) > 0:
        log.info("these are the latest %s of %s; --retry reads all that are kept", f"{len(listed):,}", f"{total:,}")


@click.command()
@options.together(options.models, options.store)
def rescore(model: tuple[str, ...], lexicon: str | None, db: str) -> None:
    """Score the stored posts again. Past alerts are worked out anew, and none is sent.

    \b
    Example: moodwatch rescore --model ours.model
    """
    try:
        with progress() as show_progress:
            scorer = options.scorer(model, lexicon, db)
            done = options.monitor(db).rescore(scorer, on_progress=lambda posts: show_progress(posts, None))
    except KeyboardInterrupt:
        raise MoodwatchError(
            "stopped early; alerts may be paused until `moodwatch rescore` has run to its end"
        ) from None
    log.info("rescored %s", counted(done, "post"))


@click.command()
@click.argument("post_id", metavar="ID")
@click.argument("label", type=click.Choice(["negative", "neutral", "positive"], case_sensitive=False))
@options.store
def correct(post_id: str, label: str, db: str) -> None:
    """Set a post's label for good. Counts follow, `rescore` leaves it, and `train --corrections` learns from it.

    \b
    Example: moodwatch correct 570306133677760513 negative
    """
    log.info("now %s: %.200s", label, options.monitor(db).correct(post_id, label).text)


@click.command()
@click.argument("author")
@options.store
def forget(author: str, db: str) -> None:
    """Erase an author's posts everywhere. Reading them again does not bring them back.

    \b
    Example: moodwatch forget ana
    """
    log.info("erased %s posts", f"{options.monitor(db).forget(author):,}")


@click.command()
@click.option(
    "--before",
    required=True,
    metavar="TIME",
    help="A date, or a span back from now such as 90d. Whole UTC days are dropped.",
)
@options.store
def prune(before: str, db: str) -> None:
    """Drop old posts and keep their rollups.

    \b
    Example: moodwatch prune --before 90d
    """
    log.info("dropped %s posts", f"{options.monitor(db).prune(before):,}")


@click.command()
@click.argument("destination")
@options.store
def backup(destination: str, db: str) -> None:
    """Copy a store as it stands at one moment, even while it runs, to a new file or an empty PostgreSQL database.

    \b
    Example: moodwatch backup postgresql://moodwatch@localhost/moodwatch
    """
    log.info("copied %s posts", f"{options.monitor(db).backup(destination):,}")


COMMANDS = [rejects, rescore, correct, forget, prune, backup]
