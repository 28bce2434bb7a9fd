"""The commands for watches."""

import logging
from typing import TYPE_CHECKING, Any

import click

from analyzers.series.changes import ALERT_KINDS, DEFAULT_FALSE_ALARMS, DIRECTIONS, SEVERITIES
from streamer.cli import options
from streamer.cli.output import facts, show, table

if TYPE_CHECKING:
    from streamer.monitor import Monitor
    from streamer.rows import Preview, Watch

log = logging.getLogger(__name__)

ANY = "any"
mute = click.option("--mute", multiple=True, metavar="AUTHOR", help="Leave out an author's posts.")
settings = options.together(
    click.option(
        "--false-alarms",
        type=click.FloatRange(0, 100, min_open=True),
        help=f"Alerts a month that chance may raise; at first {DEFAULT_FALSE_ALARMS:g}. More means earlier alerts.",
    ),
    click.option(
        "--target", "targets", multiple=True, metavar="NAME|any", help="Send only to this target of the config file."
    ),
    click.option("--kind", "kinds", multiple=True, type=click.Choice([*ALERT_KINDS, ANY]), help="Send only this kind."),
    click.option("--direction", type=click.Choice([*DIRECTIONS, ANY]), help="Send only rises, or only falls."),
    click.option("--severity", type=click.Choice(SEVERITIES), help="Send only alerts of at least this severity."),
    click.option(
        "--name", "names", multiple=True, metavar="NAME|any", help="One of the names of what it is about, such as $UAL."
    ),
    mute,
)


def _changed(watch: "Watch", mute: tuple[str, ...], unmute: tuple[str, ...] = (), **given: Any) -> "Watch":
    """The watch with the options that were given."""
    from msgspec import structs

    from streamer.watches.editing import completed

    changes = {name: value for name, value in given.items() if value}
    changes |= {name: type(value)() for name, value in changes.items() if name != "query" and value in (ANY, (ANY,))}
    if unknown := set(changes.get("targets", ())) - options.config().targets.keys():
        raise click.UsageError(f"there is no target {min(unknown)}; give the --config that has its [targets] table")
    muted = {name.lstrip("@").lower(): name for name in (*watch.muted, *mute)}
    for name in unmute:
        if not muted.pop(name.lstrip("@").lower(), None):
            raise click.UsageError(f"the watch {watch.name} has not muted {name}")
    if changes.get("names") and watch.query == completed(structs.replace(watch, query="")).query:
        changes.setdefault("query", "")  # it was made from the old names
    return structs.replace(watch, muted=tuple(muted.values()), **changes)


def _save(monitor: "Monitor", watch: "Watch") -> None:
    from streamer.queries.parsing import note_unknown_fields
    from streamer.watches.editing import differences

    old = {known.name: known for known in monitor.watches()}.get(watch.name)
    monitor.add_watches(watch)
    watch = monitor.watch(watch.name)
    for difference in differences(old or watch, watch):
        log.info(difference)
    if not monitor.status().last_post:
        note_unknown_fields(monitor.db, [watch])
    if watch.name in options.config().watches:
        log.warning("the config file has this watch too, and a run with that file will override it")
    found = len(monitor.alerts(watch=watch.name))
    log.info("the watch %s follows: %s; alerts in its history: %d", watch.name, watch.query or "every post", found)


@click.group()
def watch() -> None:
    """Add, edit, list, remove and preview watches: the queries that raise alerts."""


@watch.command()
@click.argument("name")
@options.together(options.query, settings, options.store)
def add(name: str, query: str, db: str, **given: Any) -> None:
    """Add a watch, which takes its baseline from the stored posts. A name in use is edited.

    \b
    Example: moodwatch watch add bags "bag OR luggage" --mute newsbot
    """
    from streamer.rows import Watch
    from streamer.watches.editing import check

    check(_changed(new := Watch(name, query), **given))  # before a store is made
    monitor = options.monitor(db, create=True)
    old = {known.name: known for known in monitor.watches()}.get(name, new)
    _save(monitor, _changed(old, query=query, **given))


@watch.command()
@click.argument("name")
@options.together(options.query, settings)
@click.option("--unmute", multiple=True, metavar="AUTHOR", help="Count an author's posts again.")
@options.store
def edit(name: str, db: str, **given: Any) -> None:
    """Change a watch's query or settings. It keeps the rest, and the alerts that were sent or acknowledged.

    \b
    Example: moodwatch watch edit all --severity medium
    """
    if not any(given.values()):
        raise click.UsageError("give a new query, or an option to change")
    monitor = options.monitor(db)
    _save(monitor, _changed(monitor.watch(name), **given))


@watch.command("list")
@options.answering
def list_watches(style: str | None, db: str) -> None:
    """List the watches.

    \b
    Example: moodwatch watch list
    """
    from streamer.rows import Watch

    show(
        options.monitor(db).watches(),
        Watch,
        style,
        "name false_alarms muted targets kinds direction severity names query",
    )


@watch.command()
@click.argument("name")
@options.store
def remove(name: str, db: str) -> None:
    """Remove a watch and its alerts.

    \b
    Example: moodwatch watch remove bags
    """
    options.monitor(db).remove_watch(name)
    log.info("removed %s", name)


def _print_preview(rows: "list[Preview]") -> None:
    facts(rows[0], "query posts posts_a_day mean alerts related")
    if rows[0].unknown_fields:
        log.warning("no post has had the field %s yet", ", ".join(rows[0].unknown_fields))
    if rows[0].examples:
        click.echo()
        table(rows[0].examples, "created_at author score text")


@watch.command()
@options.together(options.query, mute, options.answering)
def preview(query: str, mute: tuple[str, ...], style: str | None, db: str) -> None:
    """Show what a query would have matched and raised in the last twelve weeks of the feed.

    \b
    Example: moodwatch watch preview "bag OR luggage"
    """
    from streamer.rows import Preview

    show([options.monitor(db).preview(query, muted=mute)], Preview, style, _print_preview)


COMMANDS = [watch]
