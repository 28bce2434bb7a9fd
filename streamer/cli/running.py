"""The commands that move posts: run, publish and track."""

import logging
import time
from threading import Event
from typing import TYPE_CHECKING, Any

import click

from analyzers.errors import MoodwatchError
from streamer.cli import options
from streamer.cli.logs import Progress, start_logging
from streamer.cli.options import setting
from streamer.cli.process import stop_on_signals, tune_interpreter

if TYPE_CHECKING:
    from streamer.config import Config
    from streamer.ingest.commit import Totals
    from streamer.ingest.sources.base import KafkaOptions

log = logging.getLogger(__name__)

kafka = options.together(
    click.option(
        "--kafka",
        multiple=True,
        metavar="NAME=VALUE",
        callback=options.pairs,
        help="A Kafka client setting, such as security.protocol=SASL_SSL.",
    ),
    setting("--group", metavar="NAME", help="The Kafka consumer group. By default each store has its own."),
    setting(
        "--start",
        default="earliest",
        metavar="WHERE",
        help="Where to begin a topic that is new to the store: earliest, latest, a time or a span.",
    ),
    click.option("--until-idle", is_flag=True, help="End a Kafka run once it has caught up."),
)
keep = setting(
    "--keep",
    metavar="SPAN",
    help="Drop posts this much older than the newest, such as 90d, and keep their rollups. By default all are kept.",
)


def _seconds_to_keep(span: str | None) -> int | None:
    from streamer.queries.timeline import span_of

    if span and not span_of(span):
        raise click.BadParameter("write a span such as 90d", param_hint="--keep")
    return span_of(span) if span else None


def _kafka_options(given: dict[str, Any], default_group: str) -> "KafkaOptions":
    from streamer.ingest.sources.base import KafkaOptions
    from streamer.model.zones import zone_of
    from streamer.queries.timeline import seconds_of

    start = (
        given["start"]
        if given["start"] in ("earliest", "latest")
        else seconds_of(given["start"], zone_of(given["tz"])) or "earliest"
    )
    return KafkaOptions(
        given["group"] or default_group, start, given["until_idle"], options.config().kafka | given["kafka"]
    )


def _sources(addresses: tuple[str, ...], given: dict[str, Any], default_group: str) -> list[Any]:
    from streamer.ingest.sources import open_source

    how = options.read_options(*(given[name] for name in ("field", "encoding", "plain_text", "date_order", "tz")))
    return [open_source(address, how, _kafka_options(given, default_group)) for address in dict.fromkeys(addresses)]


def _report(totals: "Totals", seconds: float) -> None:
    extras = f"; {totals.known:,} were duplicates, deleted or of pruned days" if totals.known else ""
    extras += f"; {totals.rejected:,} rejected, see `moodwatch rejects`" if totals.rejected else ""
    log.info("stored %s new posts in %.1f s%s", f"{totals.posts:,}", seconds, extras)


def _work(stop: Event, db: str, topics: tuple[str, ...], given: dict[str, Any], config: "Config") -> "Totals":
    """An extra worker. It only reads and stores: the jobs stay with its parent."""
    from streamer.ingest.pipeline import Pipeline

    start_logging(given["log_format"])
    tune_interpreter()
    with click.Context(run, obj=config):
        pipeline = Pipeline(
            options.monitor(db).db, options.scorer(given["model"], given["lexicon"]), stop=stop, jobs=False
        )
        return pipeline.run(_sources(topics, given, pipeline.default_group))


@click.command()
@click.argument("sources", nargs=-1, required=True)
@click.option("--watch", multiple=True, metavar="NAME=QUERY", callback=options.pairs, help="Add a watch.")
@setting("--notify", multiple=True, metavar="URL", help="Send alerts to a webhook, Slack, Discord or smtp:// address.")
@setting(
    "--workers", type=click.IntRange(1, 256), default=1, help="Processes that share the partitions of Kafka topics."
)
@click.option("--no-track", is_flag=True, help="Leave the time-series job to `moodwatch track`.")
@options.together(keep, options.models, options.reading, kafka, options.store)
def run(
    sources: tuple[str, ...],
    watch: dict[str, str],
    notify: tuple[str, ...],
    workers: int,
    no_track: bool,
    db: str,
    **given: Any,
) -> None:
    """Score and store posts, raise alerts and track terms.

    A source is a file, - for standard input, kafka://host:port/topic, bluesky:// or mastodon://host.

    \b
    Example: moodwatch run posts.csv --watch "delays=delay* OR late"
    """
    from msgspec import structs

    from streamer.ingest.pipeline import Pipeline
    from streamer.ingest.workers import extra_workers
    from streamer.rows import Watch
    from streamer.sinks.destinations import configured
    from streamer.watches.editing import check

    progress, config = Progress(), options.config()
    # Whatever can be wrong with the command is found before a store is made.
    _sources(sources, given, "")
    kept = _seconds_to_keep(given["keep"])
    targets, scorer = configured(config.target_tables(), notify), options.scorer(given["model"], given["lexicon"])
    for added in [*config.watch_list(), *(Watch(*pair) for pair in watch.items())]:
        check(added)
    monitor = options.monitor(db, create=True)
    known = {old.name: old for old in [*monitor.watches(), *config.watch_list()]}
    monitor.add_watches(
        *config.watch_list(),
        *(structs.replace(known.get(name, Watch(name, "")), query=query) for name, query in watch.items()),
    )

    for name in sorted({name for one in monitor.watches() for name in one.targets} - {one.name for one in targets}):
        log.warning("a watch sends its alerts to the target %s, which this run's config does not have", name)
    pipeline = Pipeline(monitor.db, scorer, targets, keep=kept, track=not no_track)
    pipeline.on_progress = lambda totals: progress.show(totals.posts + totals.known, totals.progress)
    stop_on_signals(pipeline.stop)
    tune_interpreter()
    topics = tuple(source for source in sources if source.startswith("kafka://"))
    if workers > 1 and not topics:
        log.info("--workers shares out Kafka partitions; other sources are read by one process, on several threads")
    job = (db, topics, given | {"log_format": click.get_current_context().meta["log_format"]}, config)
    with extra_workers(workers - 1 if topics else 0, _work, job, pipeline.stop) as others:
        totals = pipeline.run(_sources(sources, given, pipeline.default_group))
    if others:
        totals = sum(others, totals)
        pipeline.finish()
    if totals.rejected and not totals.posts + totals.known and not pipeline.stop.is_set():
        raise MoodwatchError(f"every record was rejected; the first: {totals.first_reject}")
    _report(totals, time.monotonic() - progress.started)
    if pipeline.stop.is_set() and totals.progress is not None:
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
    from collections import Counter

    from streamer.jobs import publishing

    if not topic.startswith("kafka://"):
        raise click.BadParameter("write it as kafka://host:port/topic", param_hint="TOPIC")
    stop, progress, totals = Event(), Progress(), Counter[str]()
    stop_on_signals(stop)
    (opened,) = _sources((source,), given, "moodwatch-publish")
    for totals in publishing.publish(opened, topic, _kafka_options(given, "").settings, partitions, stop):
        progress.show(totals["posts"])
    if totals["rejected"] and not totals["posts"]:
        raise MoodwatchError("every record was rejected")
    unread = f"; {totals['rejected']:,} records could not be read" if totals["rejected"] else ""
    log.info("published %s posts%s", f"{totals['posts']:,}", unread)


@click.command()
@click.option("--follow", is_flag=True, help="Keep going as posts arrive.")
@options.together(keep, options.store)
def track(follow: bool, keep: str | None, db: str) -> None:
    """Run the time-series job by itself: count terms, find phrases, tidy the index.

    \b
    Example: moodwatch track --follow
    """
    from streamer.jobs.runner import running
    from streamer.jobs.terms import TermJob

    job, stop = TermJob(options.monitor(db).db, _seconds_to_keep(keep)), Event()
    if not follow:
        job.finish()
        log.info("term counts are up to date")
        return
    stop_on_signals(stop)
    with running([job], stop):
        stop.wait()


COMMANDS = [run, publish, track]
