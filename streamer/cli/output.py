"""Results on standard output: tables and sparklines for people, or JSON Lines or CSV."""

import logging
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, tzinfo
from typing import TYPE_CHECKING, Any, TypeVar

import click

from streamer.cli import options
from streamer.model.zones import zone_of
from streamer.sinks.safety import printable

if TYPE_CHECKING:
    from msgspec import Struct

Row = TypeVar("Row", bound="Struct")
BARS = "▁▂▃▄▅▆▇█"
SIGNED = ("mean", "score", "before", "after", "valence", "mood", "low", "high", "mean_change")
PERCENTAGES = {"share": ".2%", "posts_change": "+.0%"}

log = logging.getLogger(__name__)


def show(
    rows: Iterable[Row],
    kind: type[Row],
    style: str | None,
    layout: str | Callable[[list[Row]], None],
    empty: str = "nothing found",
) -> None:
    """`layout` is how people see the rows: the columns of a table, or a function that prints them."""
    from streamer.sinks.files import csv_lines, json_lines

    if style:
        sys.stdout.writelines(json_lines(rows) if style == "json" else csv_lines(rows, kind, raw=options.is_raw()))
    elif not (listed := list(rows)):
        log.info(empty)
    elif isinstance(layout, str):
        table(listed, layout)
    else:
        layout(listed)


def _precision(value: float) -> str:
    return ",.0f" if value >= 1000 else ".4g"


def _zone() -> tzinfo:
    return zone_of(click.get_current_context().params.get("tz", "UTC"))


def _as_days(starts: list[datetime]) -> list[datetime] | list[date]:
    """Periods that all start at midnight in the zone are labelled by their dates there."""
    local = [start.astimezone(_zone()) for start in starts]
    is_finer = click.get_current_context().params.get("by") in ("minute", "hour")
    return starts if is_finer or any(one.hour or one.minute for one in local) else [one.date() for one in local]


def cell(name: str, value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, datetime):
        return value.astimezone(_zone()).isoformat(timespec="minutes").replace("+00:00", "Z")
    if isinstance(value, bool):
        return name if value else ""
    if isinstance(value, float):
        return format(value, "+z.2f" if name in SIGNED else PERCENTAGES.get(name) or _precision(value))
    if isinstance(value, list | tuple):
        return printable(", ".join(value))
    return f"{value:,}" if isinstance(value, int) else printable(str(value))


def table(rows: Sequence[Any], columns: str) -> None:
    names = columns.split()
    values = [[row[name] if isinstance(row, dict) else getattr(row, name) for name in names] for row in rows]
    if "start" in names:
        for row, start in zip(values, _as_days([row[names.index("start")] for row in values]), strict=True):
            row[names.index("start")] = start
    lines = [[cell(name, value) for name, value in zip(names, row, strict=True)] for row in values]
    numeric = [any(type(row[place]) in (int, float) for row in values) for place in range(len(names))]
    header = [
        "" if isinstance(value, bool) else name.replace("_", " ") for name, value in zip(names, values[0], strict=True)
    ]
    widths = [max(map(len, column)) for column in zip(header, *lines, strict=True)]
    indent = sum(widths[:-1]) + 2 * len(widths[:-1])
    room = max(shutil.get_terminal_size().columns - indent, 30) if sys.stdout.isatty() else None
    for number, line in enumerate([header, *lines]):
        if room and len(line[-1]) > room:
            line[-1] = f"\n{' ' * indent}".join(textwrap.wrap(line[-1], room))
        text = "  ".join(
            text.rjust(width) if right else text.ljust(width)
            for text, width, right in zip(line, widths, numeric, strict=True)
        ).rstrip()
        click.echo(text if number else click.style(text, bold=True))


def facts(row: Any, names: str) -> None:
    """One row, a line a field."""
    width = max(map(len, names.split()))
    for name in names.split():
        click.echo(f"{name.replace('_', ' '):{width}}  {cell(name, getattr(row, name))}")


def sparkline(values: Sequence[float | None], width: int = 70) -> str:
    step = -(-len(values) // width)
    groups = (
        [value for value in values[first : first + step] if value is not None] for first in range(0, len(values), step)
    )
    means = [sum(group) / len(group) if group else None for group in groups]
    low, high = (pick((mean for mean in means if mean is not None), default=0) for pick in (min, max))
    return "".join(
        " " if mean is None else BARS[round((mean - low) / ((high - low) or 1) * (len(BARS) - 1))] for mean in means
    )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
