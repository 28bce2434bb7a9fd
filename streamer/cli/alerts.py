"""The commands for alerts and authors."""

import logging
from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from analyzers.errors import MoodwatchError
from streamer.cli import options
from streamer.cli.output import facts, show, table
from streamer.sinks.safety import printable

if TYPE_CHECKING:
    from streamer.rows import Alert, Author

log = logging.getLogger(__name__)


def print_alerts(rows: "list[Alert]") -> None:
    from streamer.watches.describe import details, headline

    sizes = Counter(alert.incident for alert in rows)
    for number, alert in enumerate(rows):
        arrow = "▲" if alert.direction == "up" else "▼"
        if number:
            click.echo()
        click.secho(f"{arrow} {printable(headline(alert))}", bold=True, nl=False)
        incident = f", incident {alert.incident}" if sizes[alert.incident] > 1 or alert.incident != alert.id else ""
        click.echo(f"  [{alert.kind}, {alert.severity}, {alert.state}, {alert.id}{incident}]")
        if alert.acknowledged_at:
            click.echo(f"  Acknowledged{': ' * bool(alert.note)}{printable(alert.note)}")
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
    help="A webhook, Slack, Discord, smtp://, kafka:// or Apprise address, besides those in the config file.",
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


@click.command()
@click.argument("span")
@click.option("--watch", metavar="NAME", help="Send none of this watch's new alerts.")
@click.option("--target", metavar="NAME", help="Send nothing to this target.")
@options.store
def snooze(span: str, watch: str | None, target: str | None, db: str) -> None:
    """Hold back messages for a span such as 2h, or end that with `off`.

    Alerts are still found and stored. Those that are still open afterwards are sent then.

    \b
    Example: moodwatch snooze 2h --watch all
    """
    monitor = options.monitor(db)
    status = monitor.status()
    known = {*options.config().targets, *(one.target for one in status.targets), *(one.name for one in status.snoozes)}
    if target and target not in known:
        raise click.UsageError(f"there is no target {target}; give the --config that has its [targets] table")
    monitor.snooze(None if span == "off" else span, watch=watch, target=target)
    log.info("%s is %s", watch or target, "no longer snoozed" if span == "off" else f"snoozed for {span}")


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


COMMANDS = [alerts, snooze, author, test_alert]
