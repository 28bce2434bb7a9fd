"""An analyst's questions: themes, compare, authors and report."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import streamer
from streamer.cli import options
from streamer.cli.output import cell, show, table
from streamer.model.paging import DEFAULT_LIMITS

if TYPE_CHECKING:
    from streamer.rows import Comparison, Theme, TopAuthor

log = logging.getLogger(__name__)


def _filled(rows: list[Any], columns: str) -> str:
    """Those of the columns that have something in them."""
    return " ".join(name for name in columns.split() if any(getattr(row, name) for row in rows))


def _print_themes(rows: "list[Theme]") -> None:
    table(rows, f"posts share mean {_filled(rows, 'posts_change mean_change')} theme")
    for row in rows:
        click.secho(f"\n{cell('', row.theme)}", bold=True)
        click.echo(f"  {cell('', row.query)}")
        for post in row.examples[:2]:
            click.secho(f"  > {cell('', post.text):.200}", dim=True)


@click.command()
@options.together(options.query, options.limit(DEFAULT_LIMITS["themes"]), options.window, options.answering)
def themes(query: str, style: str | None, db: str, **asked: Any) -> None:
    """Find what the posts are about. Each theme has a query that gives exactly its posts.

    \b
    Example: moodwatch themes label:negative --since 7d
    """
    from streamer.rows import Theme

    show(options.monitor(db).themes(query, **asked), Theme, style, _print_themes, "too few posts to find themes in")


def _print_comparisons(rows: "list[Comparison]") -> None:
    optional = _filled(rows, "unrated posts_change mean_change" + " words" * (not rows[0].start))
    table(rows, f"name {_filled(rows, 'start')} posts share mean low high negative neutral positive {optional}")


@click.command()
@click.argument("queries", nargs=-1)
@click.option("--field", metavar="NAME", help="Compare this field's commonest values, among the posts of any query.")
@click.option("--watches", is_flag=True, help="Compare the watches, among the posts of any query.")
@click.option("--by", type=options.PERIODS, help="Give a row for each period of this length.")
@options.limit(DEFAULT_LIMITS["compare"], "The most values of a field to compare.")
@options.together(options.window, options.plot, options.answering)
def compare(queries: tuple[str, ...], plot: Path | None, style: str | None, db: str, **asked: Any) -> None:
    """Put queries, the values of a field, or the watches side by side.

    \b
    Example: moodwatch compare @united "@jetblue OR @southwestair" --by day
    """
    from streamer.rows import Comparison

    rows = options.monitor(db).compare(*queries, **asked)
    if plot:
        streamer.plot(rows, plot, tz=asked["tz"])
    show(rows, Comparison, style, _print_comparisons, "nothing to compare")


def _print_authors(rows: "list[TopAuthor]") -> None:
    table(rows, f"author posts share mean {_filled(rows, 'followers reposted together')}")


@click.command()
@options.together(options.query, options.limit(DEFAULT_LIMITS["authors"]), options.window, options.answering)
def authors(query: str, style: str | None, db: str, **asked: Any) -> None:
    """List who posts most, with their mood, their reach and the accounts that move with them.

    \b
    Example: moodwatch authors label:negative --since 7d
    """
    from streamer.rows import TopAuthor

    show(
        options.monitor(db).authors(query, **asked), TopAuthor, style, _print_authors, "no matching post has an author"
    )


@click.command()
@options.query
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .html or .md file. By default, Markdown is printed.",
)
@options.together(options.window, options.store)
def report(query: str, output: Path | None, db: str, **asked: Any) -> None:
    """Write one page on what changed and why, which can be sent on as it is.

    \b
    Example: moodwatch report --since 7d --output week.html
    """
    from streamer.sinks.reports import rendered

    made = options.monitor(db).report(query, output=output, **asked)
    if output:
        log.info("wrote %s", output)
    else:
        click.echo(rendered(made, "md"), nl=False)


COMMANDS = [themes, compare, authors, report]
