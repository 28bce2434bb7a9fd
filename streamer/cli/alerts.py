"""The commands for alerts, watches and authors."""

import logging
from typing import TYPE_CHECKING, Any

import click

from analyzers.errors import MoodwatchError
from analyzers.series.changes import DEFAULT_FALSE_ALARMS
from streamer.cli import options
from streamer.cli.output import facts, show, table
from streamer.sinks.safety import printable

if TYPE_CHECKING:
    from streamer.rows import Alert, Author, Preview

log = logging.getLogger(__name__)

mute = click.option("--mute", multiple=True, metavar="AUTHOR", help="Leave out an author's posts.")


def print_alerts(rows: "list[Alert]") -> None:
    from streamer.watches.describe import details, headline

    for number, alert in enumerate(rows):
        arrow = "▲" if alert.direction == "up" else "▼"
        if number:
            click.echo()
        click.secho(f"{arrow} {printable(headline(alert))}", bold=True, nl=False)
        click.echo(f"  [{alert.kind}, {alert.state}, {alert.id}]")
        for line in details(alert):
            click.echo(f"  {printable(line)}")
        for post in alert.examples:
            click.secho(f"  > {printable(post.text):.280}", dim=True)


@click.command()
@click.option("--watch", metavar="NAME", help="Only this watch's alerts.")
@options.together(options.window, options.answering)
def alerts(style: str | None, db: str, **asked: Any) -> None:
    """List alerts, oldest first, with the reasons for each.

    \b
    Example: moodwatch alerts --since 30d
    """
    from streamer.rows import Alert

    show(options.monitor(db).alerts(**asked), Alert, style, print_alerts, "no alerts")


@click.command("test-alert")
@options.setting(
    "--notify",
    multiple=True,
    metavar="URL",
    help="A webhook, Slack, Discord, smtp:// or kafka:// address, besides those in the config file.",
)
@options.configurable
def test_alert(notify: tuple[str, ...]) -> None:
    """Send a made-up alert to every target.

    \b
    Example: moodwatch test-alert --notify http://localhost:9000/hook
    """
    from streamer import send_test_alert

    if not (problems := send_test_alert(*options.config().destinations(), *notify, kafka=options.config().kafka)):
        raise click.UsageError("there is no target; give --notify URL, or --config with a [targets.NAME] table")
    table([{"target": name, "result": problem or "sent"} for name, problem in problems.items()], "target result")
    if any(problems.values()):
        raise MoodwatchError("the test alert did not reach every target")


@click.group()
def watch() -> None:
    """Add, list, remove and preview watches: the queries that raise alerts."""


@watch.command()
@click.argument("name")
@options.query
@click.option(
    "--false-alarms",
    type=click.FloatRange(0, 100, min_open=True),
    default=DEFAULT_FALSE_ALARMS,
    show_default=True,
    help="Alerts a month that chance may raise. More of them means earlier alerts.",
)
@click.option("--target", multiple=True, metavar="NAME", help="Send its alerts only to this target of the config file.")
@options.together(mute, options.store)
def add(name: str, query: str, false_alarms: float, mute: tuple[str, ...], target: tuple[str, ...], db: str) -> None:
    """Add a watch, or replace one. It takes its baseline from the stored posts.

    \b
    Example: moodwatch watch add bags "bag OR luggage" --mute newsbot
    """
    from streamer.queries.parsing import note_unknown_fields
    from streamer.rows import Watch
    from streamer.watches.editing import check

    check(added := Watch(name, query, false_alarms, mute, target))
    if unknown := set(target) - options.config().targets.keys():
        raise click.UsageError(f"there is no target {min(unknown)}; give the --config that has its [targets] table")
    monitor = options.monitor(db, create=True)
    for old in monitor.watches():
        if old.name == name and old.query != query:
            log.info("replacing its query, which was: %s", old.query)
    monitor.add_watches(added)
    if not monitor.status().last_post:
        note_unknown_fields(monitor.db, [added])
    log.info(
        "the watch %s follows: %s; alerts in its history: %d",
        name,
        query or "every post",
        len(monitor.alerts(watch=name)),
    )


@watch.command("list")
@options.answering
def list_watches(style: str | None, db: str) -> None:
    """List the watches.

    \b
    Example: moodwatch watch list
    """
    from streamer.rows import Watch

    show(options.monitor(db).watches(), Watch, style, "name false_alarms muted targets query")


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


def _print_author(rows: "list[Author]") -> None:
    facts(rows[0], "author posts mean posts_a_day first_post last_post")
    click.echo()
    if rows[0].changes:
        table(rows[0].changes, "measure direction started_at detected_at before after")
    else:
        click.echo("No change from their usual mood or activity.")


@click.command()
@click.argument("name")
@options.answering
def author(name: str, style: str | None, db: str) -> None:
    """Show an author's usual mood and activity, and when they changed.

    \b
    Example: moodwatch author ana
    """
    from streamer.rows import Author

    show([options.monitor(db).author(name)], Author, style, _print_author)


COMMANDS = [alerts, watch, author, test_alert]
