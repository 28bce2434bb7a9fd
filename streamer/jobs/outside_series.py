"""Finds the cycles in a file of times and numbers, with no store."""

from pathlib import Path

from streamer.ingest.formats.dates import DateOrder
from streamer.ingest.framing.series import read_series
from streamer.model.ranges import When, Window
from streamer.queries.cycles import column_cycles
from streamer.rows import Cycle


def series_cycles(
    file: str | Path, *, since: When = None, until: When = None, date_order: DateOrder | None = None
) -> list[Cycle]:
    """The cycles in each column of a table such as a Google Trends export."""
    return column_cycles(read_series(Path(file), date_order), Window.of(since, until))
