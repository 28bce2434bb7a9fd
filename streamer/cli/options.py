"""The options that commands share."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from streamer.cli.logs import start_logging

if TYPE_CHECKING:
    from streamer.config import Config
    from streamer.monitor import Monitor
    from streamer.scoring.scorer import Scorer

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
PERIODS = click.Choice(["minute", "hour", "day", "week", "month"])
_FILE = click.Path(exists=True, dir_okay=False)

log = logging.getLogger(__name__)


def setting(name: str, *names: str, **details: Any) -> Decorator:
    """An option that a MOODWATCH_* variable can give too."""
    return click.option(name, *names, envvar=f"MOODWATCH_{name[2:].upper().replace('-', '_')}", **details)


def together(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _read_config(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path:
        from streamer.config import Config

        context.obj = Config.read(path)
        context.default_map = context.obj.defaults()


def is_raw() -> bool:
    return bool(click.get_current_context().meta.get("raw"))


def config() -> "Config":
    from streamer.config import Config

    return click.get_current_context().find_object(Config) or Config()


def pairs(_: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    if any("=" not in value for value in values):
        raise click.BadParameter(f"write it as {parameter.metavar}")
    return {name.strip(): rest for name, _, rest in (value.partition("=") for value in values)}


configurable = together(
    setting(
        "--config",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        is_eager=True,
        expose_value=False,
        callback=_read_config,
        help="A TOML file of defaults, watches and targets.",
    ),
    setting(
        "--log-format",
        type=click.Choice(["text", "json"]),
        default="text",
        expose_value=False,
        callback=lambda _, __, style: start_logging(style),
        help="How to write logs.",
    ),
)
store = together(
    setting(
        "--db",
        default="moodwatch.db",
        show_default=True,
        metavar="PATH|URL",
        help="A SQLite file or a postgresql:// URL.",
    ),
    configurable,
)
raw = click.option(
    "--raw",
    is_flag=True,
    expose_value=False,
    callback=lambda context, _, value: context.meta.update(raw=value),
    help="In CSV, leave text as it is, even if a spreadsheet would run it.",
)
output = together(
    click.option("--json", "style", flag_value="json", help="Print JSON Lines."),
    click.option("--csv", "style", flag_value="csv", help="Print CSV."),
    raw,
)
zone = setting(
    "--tz",
    default="UTC",
    metavar="ZONE",
    help="The zone of days and tables, and of times given without one: Europe/Paris, +02:00.",
)
window = together(
    click.option(
        "--since", metavar="TIME", help="The start, included: a date, a time, or a span back from now such as 7d."
    ),
    click.option("--until", metavar="TIME", help="The end, excluded."),
    zone,
)
by = click.option("--by", type=PERIODS, help="The length of a period. By default it suits the range.")
plot = click.option(
    "--plot", type=click.Path(dir_okay=False, path_type=Path), help="Also draw a chart, as .png or .svg."
)
lexicon = setting(
    "--lexicon",
    metavar="FILE",
    callback=lambda context, option, name: name if name in (None, "none") else _FILE.convert(name, option, context),
    help="Your own words and phrases, each with a valence from -4 to 4; or none.",
)
models = together(
    setting(
        "--model",
        multiple=True,
        metavar="NAME|FILE",
        help="default, lexicon, nb, a file from `train`, hf:NAME or a Hugging Face folder. Repeat it for more "
        "languages. By default, the store's.",
    ),
    setting(
        "--second-opinion",
        is_flag=True,
        expose_value=False,
        callback=lambda context, _, value: context.meta.update(second_opinion=value),
        help="Ask the Hugging Face model only about posts that the fast one is unsure of.",
    ),
    lexicon,
)
reading_texts = together(
    click.option(
        "--field",
        multiple=True,
        metavar="FIELD=PATH",
        callback=pairs,
        help="Where a field is, such as text=post.body or created_at=When.",
    ),
    setting("--encoding", metavar="NAME", help="The encoding of files, if it is told wrongly."),
    setting("--plain-text", is_flag=True, help="Take each line or record as the text of a post."),
)
date_order = setting("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read dates such as 03/04/2026.")
own_fields = together(
    setting(
        "--keep-field",
        "keep_fields",
        multiple=True,
        metavar="NAME",
        help="Keep only this field of your own; * is a wildcard.",
    ),
    setting("--drop-field", "drop_fields", multiple=True, metavar="NAME", help="Do not keep this field."),
)
schema_registry = setting("--schema-registry", metavar="URL", help="The schema registry of a topic of Avro records.")
reading = together(reading_texts, own_fields, date_order, zone, schema_registry)
answering = together(output, store)


def note_files(words: tuple[str, ...], option: str) -> tuple[str, ...]:
    """A file's name, typed without its option, would get a plausible answer as a text."""
    for word in words:
        if "." in word and os.path.isfile(word):  # noqa: PTH113 - `Path` raises at a text too long for a name
            log.warning("taking %s as words; if you meant the file, put %s before it", word, option)
    return words


query = click.argument("query", nargs=-1, callback=lambda _, __, words: " ".join(note_files(words, "--db")))


def limit(default: int | None, help_text: str = "The most rows to show.") -> Decorator:
    return click.option("--limit", type=int, default=default, show_default=default is not None, help=help_text)


def monitor(db: str, *, create: bool = False) -> "Monitor":
    """It is closed when the command ends."""
    from streamer.monitor import Monitor

    context = click.get_current_context()
    opened = context.with_resource(Monitor(db, create=create))
    if context.params.get("since") or context.params.get("until"):
        _note_empty_range(opened, *(context.params[name] for name in ("since", "until", "tz")))
    return opened


def _note_empty_range(opened: "Monitor", since: str | None, until: str | None, tz: str) -> None:
    from streamer.model.ranges import Window
    from streamer.rows import moment
    from streamer.store import mood

    (first, last), asked = mood.extent(opened.db), Window.of(since, until, tz)
    if last and (asked.since >= last or asked.until <= first):
        log.info(
            "the range misses the store, whose posts run from %s to %s", moment(first).date(), moment(last - 1).date()
        )


def scorer(model: tuple[str, ...], lexicon: str | None, db: str, *, needs_store: bool = False) -> "Scorer":
    """The store's, if there is one, with whatever was given in its place."""
    from streamer.scoring.scorer import Scorer
    from streamer.store.database import NoStoreError

    second_opinion = click.get_current_context().meta["second_opinion"]
    try:
        choose = monitor(db).scorer
    except NoStoreError:
        if needs_store and click.get_current_context().get_parameter_source("db") == ParameterSource.COMMANDLINE:
            raise
        return Scorer(*model, lexicon=lexicon, second_opinion=second_opinion)
    return choose(*model, lexicon=lexicon, second_opinion=second_opinion)


def read_settings(field: dict[str, str], **others: Any) -> Any:
    """A command's options for reading, as the keywords of the Python API. The config file's `[fields]` are added."""
    return {"fields": config().fields | field, **others}
