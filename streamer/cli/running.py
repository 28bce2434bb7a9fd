"""The commands that move posts: inspect, run, publish and track."""

import logging
import time
from threading import Event
from typing import TYPE_CHECKING, Any

import click

from analyzers.errors import MoodwatchError
from streamer.cli import options
from streamer.cli.options import setting
from streamer.cli.output import cell, counted, show, table
from streamer.cli.progress import progress
from streamer.cli.signals import stop_on_signals

if TYPE_CHECKING:
    from streamer.rows import Inspection, Totals, Watch

log = logging.getLogger(__name__)

kafka_client = click.option(
    "--kafka",
    multiple=True,
    metavar="NAME=VALUE",
    callback=options.pairs,
    help="A Kafka client setting, such as security.protocol=SASL_SSL.",
)
kafka = options.together(
    kafka_client,
    setting("--group", metavar="NAME", help="The Kafka consumer group. By default each store has its own."),
    setting(
        "--start",
        default="earliest",
        metavar="WHERE",
        help="Where to begin a topic that is new to the store: earliest, latest, a time or a span.",
    ),
    click.option("--until-idle", is_flag=True, help="End a Kafka run once it has caught up."),
)


def _checked_span(_: click.Context, __: click.Parameter, span: str | None) -> str | None:
    from streamer.model.ranges import span_of

    return span if span and span_of(span, "--keep") else None


keep = setting(
    "--keep",
    metavar="SPAN",
    callback=_checked_span,
    help="Drop posts this much older than the newest, such as 90d, and keep their rollups. By default all are kept.",
)


def _source_settings(kafka: dict[str, str], until_idle: bool, **others: Any) -> Any:
    return options.read_settings(**others, kafka=options.config().kafka | kafka, follow=not until_idle)


def _given_watches(stored: "list[Watch]", queries: dict[str, str]) -> "list[Watch]":
    """Those of the config file, then those of --watch, which sets a watch's query and leaves the rest of it."""
    from msgspec import structs

    from streamer.rows import Watch

    configured = options.config().watch_list(stored)
    known = {watch.name: watch for watch in [*stored, *configured]}
    typed = [structs.replace(known.get(name, Watch(name, "")), query=query) for name, query in queries.items()]
    return [watch for watch in configured if watch.name not in queries] + typed


def _note_overrides(stored: "list[Watch]", given: "list[Watch]", queries: dict[str, str]) -> None:
    from streamer.watches.editing import differences

    known = {watch.name: watch for watch in stored}
    for watch in given:
        if changed := watch.name in known and differences(known[watch.name], watch):
            origin = "--watch" if watch.name in queries else "the config file"
            log.warning("%s overrides the stored watch %s: %s", origin, watch.name, "; ".join(changed))


def _report(totals: "Totals", seconds: float) -> None:
    extras = f"; {totals.known:,} were duplicates, deleted or of pruned days" if totals.known else ""
    extras += f"; {totals.rejected:,} rejected, see `moodwatch rejects`" if totals.rejected else ""
    log.info("stored %s in %.1f s%s", counted(totals.posts, "new post"), seconds, extras)


def _print_inspections(rows: "list[Inspection]") -> None:
    for number, row in enumerate(rows):
        click.secho("\n" * bool(number) + cell("", row.source), bold=True)
        click.echo(f"Format: {cell('', row.format)}")
        if row.columns:
            click.echo()
            table(row.columns, "field columns reason")
            if all(column.field != "created_at" for column in row.columns):
                click.echo(
                    "No column of times, so posts get the time of their arrival; or give --field created_at=NAME."
                )
        if row.fields:
            click.echo(f"\nKept as fields: {cell('', row.fields)}")
        for listed, columns in (
            (row.posts, "id created_at author language score text"),
            (row.rejects, "position reason"),
        ):
            if listed:
                click.echo("\nFirst posts:" if listed is row.posts else "\nFirst rejects:")
                table(listed, columns)


@click.command()
@click.argument("source")
@options.limit(5, "How many posts to show.")
@click.option("--json", "style", flag_value="json", help="Print JSON Lines.")
@options.together(options.models, options.reading, kafka_client, options.store)
def inspect(
    source: str, db: str, limit: int, style: str | None, model: tuple[str, ...], lexicon: str | None, **given: Any
) -> None:
    """Show how a source would be read: its format, the columns chosen and why, and its first posts. Nothing is stored.

    \b
    Example: moodwatch inspect reviews.xlsx
    """
    from streamer import inspect
    from streamer.rows import Inspection

    settings = _source_settings(until_idle=True, **given)
    show(
        inspect(source, limit=limit, scorer=options.scorer(model, lexicon, db), **settings),
        Inspection,
        style,
        _print_inspections,
    )


@click.command()
@click.argument("sources", nargs=-1, required=True)
@click.option("--watch", multiple=True, metavar="NAME=QUERY", callback=options.pairs, help="Add a watch.")
@setting(
    "--notify",
    multiple=True,
    metavar="URL",
    help="Send alerts to a webhook, Slack, Discord, smtp://, kafka:// or Apprise address.",
)
@setting("--dashboard-url", metavar="URL", help="Where `moodwatch serve` is reached, so that messages link to it.")
@setting("--sink", metavar="URL", help="Put every scored post on kafka://host:port/topic.")
@setting(
    "--workers", type=click.IntRange(1, 256), default=1, help="Processes that share the partitions of Kafka topics."
)
@click.option("--no-track", is_flag=True, help="Leave the counting of terms to `moodwatch track`.")
@options.together(keep, options.models, options.reading, kafka, options.store)
def run(
    sources: tuple[str, ...],
    watch: dict[str, str],
    notify: tuple[str, ...],
    dashboard_url: str | None,
    sink: str | None,
    workers: int,
    no_track: bool,
    keep: str | None,
    model: tuple[str, ...],
    lexicon: str | None,
    db: str,
    **given: Any,
) -> None:
    """Score and store posts, raise alerts and track terms.

    A source is a file, a folder, - for standard input, kafka://host:port/topic, bluesky:// or mastodon://host.

    \b
    Example: moodwatch run posts.csv --watch "delays=delay* OR late"
    """
    from streamer.config import Config
    from streamer.ingest.sources import open_sources
    from streamer.ingest.tuning import tune_interpreter
    from streamer.sinks.destinations import checked_dashboard_url, destinations_of
    from streamer.store.watches import mark_from_config
    from streamer.watches.editing import check

    # Whatever can be wrong with the command is found before a store is made.
    started, stop, settings = time.monotonic(), Event(), _source_settings(**given)
    open_sources(sources, settings)
    checked_dashboard_url(dashboard_url)
    if sink:
        from streamer.sinks.kafka import cluster_of

        cluster_of(sink, settings["kafka"])
    destinations, scorer = (
        destinations_of([*options.config().destinations(), *notify]),
        options.scorer(model, lexicon, db),
    )
    if schedules := options.config().schedules():
        from streamer.jobs.reports import destination_of

        for schedule in schedules:
            destination_of(schedule, destinations)
    for added in _given_watches([], watch):
        check(added)

    monitor = options.monitor(db, create=True)
    stored = monitor.watches()
    _note_overrides(stored, given_watches := _given_watches(stored, watch), watch)
    monitor.add_watches(*given_watches)
    if options.config() != Config():
        with monitor.db.writing():
            mark_from_config(monitor.db, options.config().watches.keys() - watch.keys())
    for name in sorted(
        {name for one in monitor.watches() for name in one.targets} - {one.name for one in destinations}
    ):
        log.warning("a watch sends its alerts to the target %s, which this run's config does not have", name)
    stop_on_signals(stop)
    tune_interpreter()
    with progress() as show_progress:
        totals = monitor.run(
            *sources,
            scorer=scorer,
            notify=destinations,
            dashboard_url=dashboard_url,
            reports=schedules,
            sink=sink,
            keep=keep,
            track=not no_track,
            workers=workers,
            stop=stop,
            on_progress=lambda totals: show_progress(totals.posts + totals.known, totals.progress),
            **settings,
        )
    if totals.rejected and not totals.posts + totals.known and not stop.is_set():
        raise MoodwatchError(f"every record was rejected; the first: {totals.first_reject}")
    _report(totals, time.monotonic() - started)
    if stop.is_set() and totals.progress is not None:
        log.warning("stopped early; the same command goes on from here, and finishes the alerts and trends")


@click.command()
@click.argument("source")
@click.argument("topic")
@click.option(
    "--partitions", type=click.IntRange(1), help="For a topic that has to be made. By default, the broker's choice."
)
@options.together(options.reading, kafka, options.configurable)
def publish(source: str, topic: str, partitions: int | None, **given: Any) -> None:
    """Put any source on a Kafka topic, making the topic if need be.

    \b
    Example: moodwatch publish posts.csv kafka://localhost:9092/posts
    """
    from streamer import publish

    stop_on_signals(stop := Event())
    with progress() as show_progress:
        totals = publish(
            source,
            topic,
            partitions=partitions,
            stop=stop,
            on_progress=lambda totals: show_progress(totals.posts, None),
            **_source_settings(**given),
        )
    if totals.rejected and not totals.posts:
        raise MoodwatchError("every record was rejected")
    unread = f"; {totals.rejected:,} records could not be read" if totals.rejected else ""
    log.info("published %s%s", counted(totals.posts, "post"), unread)


@click.command()
@click.option("--follow", is_flag=True, help="Keep going as posts arrive.")
@options.together(keep, options.store)
def track(follow: bool, keep: str | None, db: str) -> None:
    """Run the terms and upkeep jobs by themselves: count terms, find phrases, tidy the store.

    \b
    Example: moodwatch track --follow
    """
    monitor, stop = options.monitor(db), Event()
    if follow:
        stop_on_signals(stop)
    monitor.track(keep=keep, follow=follow, stop=stop)
    if not follow:
        log.info("term counts are up to date")


COMMANDS = [inspect, run, publish, track]
