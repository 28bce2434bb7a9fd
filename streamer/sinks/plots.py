"""Charts as PNG or SVG files. matplotlib is an extra, so it is imported only to draw one."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from analyzers.errors import MoodwatchError, UsageError
from streamer.rows import Comparison, Cycle, Mood, Trend


def plot(
    rows: Sequence[Mood] | Sequence[Trend] | Sequence[Cycle] | Sequence[Comparison],
    path: str | Path,
    *,
    tz: str = "UTC",
    query: str = "",
) -> None:
    """Draws the rows of `mood`, `trend`, `cycles` or `compare` to a .png or .svg file. `query` titles a mood."""
    try:
        from matplotlib import rc_context

        from streamer.sinks import charts
    except ImportError:
        raise MoodwatchError('--plot needs matplotlib; install moodwatch with its "plot" extra') from None
    if Path(path).suffix.lower() not in (".png", ".svg"):
        raise UsageError(f"a chart is a .png or .svg file, not {Path(path).name}")
    if not rows:
        raise MoodwatchError("nothing was found, so there is nothing to plot")
    draw: dict[type, Any] = {
        Mood: lambda rows: charts.mood_chart(rows, query, tz),
        Trend: lambda rows: charts.trend_chart(rows, tz),
        Comparison: lambda rows: charts.comparison_chart(rows, tz),
        Cycle: charts.cycles_chart,
    }
    if type(rows[0]) not in draw:
        raise UsageError("only the rows of mood, trend, cycles and compare can be plotted")
    with rc_context(charts.STYLE), warnings.catch_warnings(action="ignore"):  # of emoji that the font lacks
        draw[type(rows[0])](rows).savefig(path, dpi=130)
