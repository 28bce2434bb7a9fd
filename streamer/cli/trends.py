"""The commands about terms: trend, rising, cycles, phrases and related."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import streamer
from streamer.cli import options
from streamer.cli.output import show, sparkline, table
from streamer.model.paging import DEFAULT_LIMITS

if TYPE_CHECKING:
    from streamer.rows import Trend


def _print_trend(rows: "list[Trend]") -> None:
    from msgspec import structs

    table(
        [structs.asdict(row) | {"inexact": not row.exact} for row in rows],
        "term start count share mean partial inexact",
    )
    click.echo()
    table(
        [
            {"term": term, "share": sparkline([row.share for row in group])}
            for term, group in groupby(rows, lambda row: row.term)
        ],
        "term share",
    )


@click.command()
@click.argument("terms", nargs=-1, required=True)
@click.option("--reposts/--no-reposts", default=True, help="Count reposts, or leave them out.")
@click.option("--merge-forms", is_flag=True, help="Count delay, delays and delayed as one.")
@options.together(options.by, options.window, options.plot, options.answering)
def trend(terms: tuple[str, ...], plot: Path | None, style: str | None, db: str, **asked: Any) -> None:
    """Compare the use and mood of words or phrases over time.

    \b
    Example: moodwatch trend "ice cream" coffee --by month
    """
    from streamer.rows import Trend

    rows = options.monitor(db).trend(*terms, **asked)
    if plot:
        streamer.plot(rows, plot, tz=asked["tz"])
    show(rows, Trend, style, _print_trend, "no posts in this range")


@click.command()
@options.together(options.limit(DEFAULT_LIMITS["rising"]), options.window, options.answering)
def rising(style: str | None, db: str, **asked: Any) -> None:
    """List terms far above their expected level, now or in a range.

    \b
    Example: moodwatch rising --since 6h
    """
    from streamer.rows import Rising

    show(
        options.monitor(db).rising(**asked),
        Rising,
        style,
        "term count expected mean surprise",
        "nothing is rising, or no earlier posts are there to compare with",
    )


@click.command()
@click.argument("terms", nargs=-1, callback=lambda _, __, terms: options.note_files(terms, "--series"))
@click.option("--watch", metavar="NAME", help="Look in the mood of this watch.")
@click.option(
    "--series",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Look in a CSV of times and values, such as a Google Trends export.",
)
@options.together(
    options.date_order,
    options.limit(DEFAULT_LIMITS["cycles"], "The most terms to list when none is named."),
    options.window,
    options.plot,
    options.answering,
)
def cycles(
    terms: tuple[str, ...],
    series: Path | None,
    date_order: Any,
    plot: Path | None,
    style: str | None,
    db: str,
    **asked: Any,
) -> None:
    """Find daily, weekly, lunar, monthly, quarterly and yearly cycles, and others. With no term, the most cyclic.

    \b
    Example: moodwatch cycles "full moon"
    """
    from streamer.rows import Cycle

    if sum(map(bool, (terms, series, asked["watch"]))) > 1:
        raise click.UsageError("give terms, --watch or --series, but only one of them")
    if series:
        rows = streamer.series_cycles(series, since=asked["since"], until=asked["until"], date_order=date_order)
    else:
        rows = options.monitor(db).cycles(*terms, **asked)
    if plot:
        streamer.plot(rows, plot)
    show(rows, Cycle, style, "term name period_days strength p_value peak next_peak", "no cycle found")


@click.command()
@click.argument("words", nargs=-1)
@options.together(options.limit(DEFAULT_LIMITS["phrases"]), options.answering)
def phrases(words: tuple[str, ...], limit: int, style: str | None, db: str) -> None:
    """List the feed's phrases, or the likeliest continuations of some words.

    \b
    Example: moodwatch phrases "thanks for"
    """
    from streamer.rows import Continuation, PhraseRow

    if words:
        show(
            options.monitor(db).continuations(" ".join(words), limit=limit),
            Continuation,
            style,
            "term probability",
            "no post has these words",
        )
    else:
        show(options.monitor(db).phrases(limit=limit), PhraseRow, style, "term count cohesion", "no phrases yet")


@click.command()
@click.argument("words", nargs=-1)
@click.option("--propose", is_flag=True, help="Propose words of this feed for your lexicon file, with their valence.")
@options.together(options.limit(DEFAULT_LIMITS["related"]), options.answering)
def related(words: tuple[str, ...], propose: bool, limit: int, style: str | None, db: str) -> None:
    """List words and phrases that the feed uses like the given one, to widen a watch.

    \b
    Example: moodwatch related delayed
    """
    from streamer.rows import ProposedWord, Related

    if bool(words) == propose:
        raise click.UsageError("give either a word or phrase, or --propose")
    if propose:
        show(
            options.monitor(db).propose_words(limit=limit),
            ProposedWord,
            style,
            "term valence count",
            "no word stands out",
        )
    else:
        show(options.monitor(db).related(" ".join(words), limit=limit), Related, style, "term similarity count")


COMMANDS = [trend, rising, cycles, phrases, related]
