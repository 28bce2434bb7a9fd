"""Rows as matplotlib figures."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib import dates, rcsetup, ticker
from matplotlib.figure import Figure

from streamer.model.zones import zone_of
from streamer.rows import Comparison, Cycle, Mood, Trend
from streamer.sinks.safety import printable

COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555"]  # told apart by all eyes
MOST_CYCLES = 12

STYLE: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "text.parse_math": False,
    "axes.prop_cycle": rcsetup.cycler(color=COLOURS),
}


def _over_time(title: str, upper_label: str, lower_label: str, tz: str) -> tuple[Figure, Any, Any]:
    figure = Figure(figsize=(10, 6), layout="constrained")
    upper, lower = figure.subplots(2, sharex=True, height_ratios=[2, 1])
    upper.set(title=printable(title), ylabel=upper_label)
    lower.set(ylabel=lower_label, xlabel=tz)
    lower.xaxis.set_major_locator(locator := dates.AutoDateLocator(zone_of(tz)))
    lower.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, zone_of(tz)))
    return figure, upper, lower


def _line(axes: Any, rows: Sequence[Mood | Trend | Comparison], values: list[float | None]) -> Any:
    return axes.plot(
        [row.start for row in rows],
        [float("nan") if value is None else value for value in values],
        marker="." * (len(rows) < 80),
        linewidth=1.4,
    )[0]


def mood_chart(rows: Sequence[Mood], query: str, tz: str) -> Figure:
    figure, upper, lower = _over_time(f"Mood of {query or 'all posts'}", "mean score", "posts", tz)
    _line(upper, rows, [row.mean for row in rows])
    upper.axhline(0, color="#888888", linewidth=0.8)
    starts = [row.start for row in rows]
    counts = {label: [getattr(row, label) for row in rows] for label in ("negative", "neutral", "positive")}
    lower.stackplot(starts, counts.values(), labels=counts, colors=[COLOURS[5], "#c8c8c8", COLOURS[0]], step="mid")
    lower.legend(ncols=3, frameon=False, loc="lower right", bbox_to_anchor=(1, 1), borderpad=0)
    return figure


def trend_chart(rows: Sequence[Trend], tz: str) -> Figure:
    figure, upper, lower = _over_time("Use and mood of terms", "share of posts", "mean score", tz)
    lines = {}
    for term, group in groupby(rows, lambda row: row.term):
        own = list(group)
        lines[printable(term)] = _line(upper, own, [row.share for row in own])
        _line(lower, own, [row.mean for row in own])
    upper.set_ylim(bottom=0)
    upper.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    upper.legend(lines.values(), lines, ncols=5, frameon=False, loc="lower right", bbox_to_anchor=(1, 1), borderpad=0)
    lower.axhline(0, color="#888888", linewidth=0.8)
    return figure


def comparison_chart(rows: Sequence[Comparison], tz: str) -> Figure:
    if not rows[0].start:
        return _comparison_bars(rows)
    figure, upper, lower = _over_time("Mood and posts, side by side", "mean score", "posts", tz)
    lines = {}
    for name, group in groupby(rows, lambda row: row.name):
        own = list(group)
        lines[printable(name)[:40]] = line = _line(upper, own, [row.mean for row in own])
        lows, highs = (np.array([getattr(row, side) for row in own], float) for side in ("low", "high"))
        upper.fill_between([row.start for row in own], lows, highs, color=line.get_color(), alpha=0.1, linewidth=0)
        _line(lower, own, [row.posts for row in own])
    upper.axhline(0, color="#888888", linewidth=0.8)
    lower.set_ylim(bottom=0)
    figure.legend(lines.values(), lines, frameon=False, loc="outside right upper")
    return figure


def _comparison_bars(rows: Sequence[Comparison]) -> Figure:
    figure, places = Figure(figsize=(10, 1.2 + 0.4 * len(rows)), layout="constrained"), range(len(rows))
    left, right = figure.subplots(1, 2, sharey=True)
    means, lows, highs = np.array([(row.mean, row.low, row.high) for row in rows], float).T
    left.errorbar(means, places, xerr=[means - lows, highs - means], fmt="o", capsize=3)
    left.axvline(0, color="#888888", linewidth=0.8)
    left.set_yticks(places, [printable(row.name)[:40] for row in rows])
    left.set(title="Mean score, with its 95% interval", ylim=(len(rows) - 0.5, -0.5))
    right.barh(places, [row.posts for row in rows])
    right.set(title="Posts")
    return figure


def cycles_chart(rows: Sequence[Cycle]) -> Figure:
    shown = rows[:MOST_CYCLES]
    across, down = min(len(shown), 2) or 1, -(-len(shown) // 2) or 1
    figure = Figure(figsize=(6 * across, 3.2 * down), layout="constrained")
    for number, cycle in enumerate(shown, 1):
        axes, is_difference = figure.add_subplot(down, across, number), min(cycle.shape.values()) < 0
        axes.bar(list(cycle.shape), list(cycle.shape.values()))
        axes.axhline(0 if is_difference else 1, color="#888888", linewidth=0.8)
        axes.set(
            title=printable(f"{cycle.term}: {cycle.name}, peaks {cycle.peak}"),
            ylabel="above the usual" if is_difference else "times the usual",
        )
        axes.set_xticks(
            axes.get_xticks()[:: 1 + len(cycle.shape) // 13],
            list(cycle.shape)[:: 1 + len(cycle.shape) // 13],
            rotation=35,
            ha="right",
        )
        axes.grid(axis="x", visible=False)
    return figure
