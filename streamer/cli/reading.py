"""The commands that read posts: status, posts, export, mood and targets."""

import logging
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import streamer
from streamer.cli import options
from streamer.cli.output import cell, facts, show, sparkline, table
from streamer.model.paging import DEFAULT_LIMITS

if TYPE_CHECKING:
    from streamer.rows import Mood, PostRow, Status, Target

log = logging.getLogger(__name__)


def _print_status(rows: "list[Status]") -> None:
    (status,) = rows
    facts(
        status,
        "posts duplicates rejected late deleted lost pruned too_old first_post last_post watched_until "
        "open_alerts model",
    )
    click.echo(
        f"{'backlog':13}  {status.backlog['alerts']} periods for alerts, {status.backlog['terms']} days for terms"
    )
    for listed, columns in (
        (status.partitions, "state position lag partition source"),
        (status.targets, "target waiting failed problem"),
    ):
        if listed:
            click.echo()
            table(listed, columns)
    if status.feed and status.feed.state == "dead":
        click.secho(f"No run has been reading since {status.feed.since:%Y-%m-%d %H:%M} UTC.", fg="yellow")
    for snooze in status.snoozes:
        click.echo(f"The {snooze.kind} {cell('', snooze.name)} is snoozed until {snooze.until:%Y-%m-%d %H:%M} UTC.")
    for gap in status.gaps:
        span = f"from {cell('', gap.since)} to {cell('', gap.until)}"
        click.secho(f"Gap in {cell('', gap.source)} {span}: {cell('', gap.reason)}.", fg="yellow")
    for problem in status.problems:
        click.secho(f"Problem: {cell('', problem)}", fg="red")


@click.command()
@options.answering
def status(style: str | None, db: str) -> None:
    """Show counts and the health of the feed.

    \b
    Example: moodwatch status
    """
    from streamer.rows import Status

    show([options.monitor(db).status()], Status, style, _print_status)


@click.command()
@options.query
@click.option(
    "--label", type=click.Choice(["negative", "neutral", "positive", "unrated"]), help="Only posts with this label."
)
@click.option(
    "--sort",
    default="newest",
    show_default=True,
    metavar="ORDER",
    help="newest, oldest, negative, positive, reposted, unsure, a field for its highest first, or FIELD:asc.",
)
@click.option("--fold", is_flag=True, help="Show copies of one text once, with their number.")
@options.together(
    options.limit(None, "The most posts to show: by default 20 in a table, and all as JSON or CSV."),
    options.window,
    options.answering,
)
def posts(query: str, limit: int | None, style: str | None, db: str, **asked: Any) -> None:
    """List the posts that match a query. Those that the model is unsure of are the most worth correcting.

    \b
    Example: moodwatch posts '"lost bag" NOT author:airline' --since 7d
    """
    from streamer.model.paging import FOLDING_ORDERS, ORDERS
    from streamer.rows import FoldedPost, PostRow

    rows = options.monitor(db).posts(query, limit=20 if limit is None and not style else limit, **asked)
    sort, is_folded = asked["sort"], asked["fold"] or asked["sort"] in FOLDING_ORDERS
    columns = "id label score text" if sort == "unsure" else f"{'copies ' * is_folded}created_at author score text"
    layout = columns if sort in ORDERS else partial(_print_with_field, sort.partition(":")[0], columns)
    show(rows, FoldedPost if is_folded else PostRow, style, layout, "no posts match")


def _print_with_field(field: str, columns: str, rows: "list[PostRow]") -> None:
    from msgspec import structs

    from analyzers.search.fields import field_key

    key = field_key(field)
    values = (next((value for name, value in row.fields.items() if field_key(name) == key), None) for row in rows)
    table(
        [{f"{key}_": value} | structs.asdict(row) for row, value in zip(rows, values, strict=True)], f"{key}_ {columns}"
    )


@click.command()
@options.query
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="A .csv, .jsonl or .parquet file.",
)
@options.together(options.window, options.raw, options.store)
def export(output: Path, db: str, **asked: Any) -> None:
    """Write the posts that match a query to a file, with their scores and all their fields.

    \b
    Example: moodwatch export label:negative --output complaints.csv
    """
    count = options.monitor(db).export(output, raw=options.is_raw(), **asked)
    log.info("wrote %s posts to %s", f"{count:,}", output)


def _print_mood(rows: "list[Mood]") -> None:
    unrated = "unrated" if any(row.unrated for row in rows) else ""
    table(rows, f"start posts mean negative neutral positive {unrated} partial")
    click.echo(f"\nmood   {sparkline([row.mean for row in rows])}\nposts  {sparkline([row.posts for row in rows])}")


@click.command()
@options.together(options.query, options.by, options.window, options.plot, options.answering)
def mood(query: str, plot: Path | None, style: str | None, db: str, **asked: Any) -> None:
    """Show mood over time, for the whole feed or a query.

    \b
    Example: moodwatch mood "delay* OR late" --by hour
    """
    from streamer.rows import Mood

    rows = options.monitor(db).mood(query, **asked)
    if plot:
        streamer.plot(rows, plot, tz=asked["tz"], query=query)
    show(rows, Mood, style, _print_mood, "no posts in this range")


def _print_targets(rows: "list[Target]") -> None:
    table(
        [
            {
                "term": row.term,
                "praised": row.praised,
                "blamed": row.blamed,
                "words": row.words[:3],
                "example": row.examples[0][:120],
            }
            for row in rows
        ],
        "term praised blamed words example",
    )
    if rows[0].sampled < 1:
        click.echo(f"\nCounted in a sample: {100 * rows[0].sampled:.2g}% of the matching posts.")


@click.command()
@options.together(options.query, options.limit(DEFAULT_LIMITS["targets"]), options.window, options.answering)
def targets(query: str, style: str | None, db: str, **asked: Any) -> None:
    """Rank what is praised and blamed, in the whole feed or the posts of a query.

    \b
    Example: moodwatch targets @united --since 7d
    """
    from streamer.rows import Target

    show(
        options.monitor(db).targets(query, **asked),
        Target,
        style,
        _print_targets,
        "nothing is praised or blamed in these posts",
    )


COMMANDS = [status, posts, export, mood, targets]
