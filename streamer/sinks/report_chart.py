"""A report's chart: SVG that needs no script or font, or the same figures as a table."""

from itertools import groupby
from math import ceil, floor

from streamer.model.zones import zone_of
from streamer.rows import Mood, Report

WIDTH, HEIGHT, LEFT = 760, 330, 52
MOOD_TOP, MOOD_BOTTOM, POSTS_TOP, POSTS_BOTTOM = 24, 160, 200, 304
MOST_LABELS, MOST_MARKERS, BAR_CHARACTERS = 9, 40, 20
FEWEST_POSTS = 5  # with fewer, a period's mood is noise, and would set the scale
COLOURS = {"negative": "#d55e00", "neutral": "#c3cad1", "positive": "#0072b2", "unrated": "#e8ecef"}


def _label(row: Mood, report: Report) -> str:
    local = row.start.astimezone(zone_of(report.tz))
    day = f"{local.day} {local:%b}"
    return {"hour": f"{day} {local:%H:%M}", "day": f"{local:%a} {day}", "week": f"{day} {local:%y}"}.get(
        report.by, f"{local:%b %Y}"
    )


def chart_rows(report: Report) -> list[list[str]]:
    most = max(row.posts for row in report.mood)
    return [[report.by.capitalize(), "Mood", "Posts", " "]] + [
        [
            _label(row, report) + " (part)" * row.partial,
            "" if row.mean is None else f"{row.mean:+z.2f}",
            f"{row.posts:,}",
            "█" * round(BAR_CHARACTERS * row.posts / most),
        ]
        for row in report.mood
    ]


def _text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{words}</text>'


def _rule(y: float, label: str, colour: str = "#8090a833") -> str:
    return f'<path d="M{LEFT} {y:.1f}H{WIDTH}" stroke="{colour}"/>' + _text(LEFT - 8, y + 4, label, "end")


def _mood_line(rows: list[Mood], middles: list[float]) -> list[str]:
    fewest = FEWEST_POSTS if any(row.posts - row.unrated >= FEWEST_POSTS for row in rows) else 1
    means = [row.mean if row.posts - row.unrated >= fewest else None for row in rows]
    known = [0, *(mean for mean in means if mean is not None)]
    step = 0.1 if max(known) - min(known) <= 0.5 else 0.25 if max(known) - min(known) <= 1.2 else 0.5
    low, high = floor(min(known) / step), max(ceil(max(known) / step), floor(min(known) / step) + 1)

    def height(mean: float) -> float:
        return MOOD_BOTTOM - (mean / step - low) / (high - low) * (MOOD_BOTTOM - MOOD_TOP)

    parts = [
        _rule(height(tick * step), f"{tick * step:+z.2f}") if tick else _rule(height(0), "0", "#9aa5ae")
        for tick in range(low, high + 1)
    ]
    for is_known, run in groupby(zip(middles, means, strict=True), lambda point: point[1] is not None):
        points = [(f"{x:.1f}", f"{height(mean or 0):.1f}") for x, mean in run if is_known]
        line = " ".join(map(",".join, points))
        parts.append(f'<polyline points="{line}" fill="none" stroke="currentColor" stroke-width="2"/>')
        if len(rows) <= MOST_MARKERS or len(points) == 1:
            parts += [f'<circle cx="{x}" cy="{y}" r="3" fill="currentColor"/>' for x, y in points]
    return parts


def _bars(rows: list[Mood], middles: list[float], width: float) -> list[str]:
    most = max(row.posts for row in rows)
    parts = [_rule(POSTS_TOP, f"{most:,}"), _rule(POSTS_BOTTOM, "0", "#9aa5ae")]
    for row, middle in zip(rows, middles, strict=True):
        top = float(POSTS_BOTTOM)
        for label, colour in COLOURS.items():
            if height := getattr(row, label) / most * (POSTS_BOTTOM - POSTS_TOP):
                top -= height
                place = f'x="{middle - width / 2:.1f}" y="{top:.1f}" width="{width:.1f}" height="{height:.1f}"'
                parts.append(f'<rect {place} fill="{colour}" opacity="{0.55 if row.partial else 1}"/>')
    return parts


def svg_chart(report: Report) -> str:
    rows, step = report.mood, (WIDTH - LEFT) / len(report.mood)
    middles, every = [LEFT + step * (number + 0.5) for number in range(len(rows))], ceil(len(rows) / MOST_LABELS)
    heading = "Posts" + " (a pale bar is only part of its period)" * any(row.partial for row in rows)
    parts = [_text(LEFT, MOOD_TOP - 10, "Mood"), _text(LEFT, POSTS_TOP - 10, heading)]
    for number, label in enumerate(list(COLOURS)[:3]):
        left = WIDTH - 240 + 82 * number
        parts.append(f'<rect x="{left}" y="{POSTS_TOP - 20}" width="10" height="10" fill="{COLOURS[label]}"/>')
        parts.append(_text(left + 15, POSTS_TOP - 10, label))
    parts += _mood_line(rows, middles) + _bars(rows, middles, min(0.7 * step, 60))
    labelled = zip(middles[every // 2 :: every], rows[every // 2 :: every], strict=True)
    parts += [_text(min(x, WIDTH - 38), HEIGHT - 8, _label(row, report), "middle") for x, row in labelled]
    about = f"Mood and posts by {report.by}"
    return f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{about}">{"".join(parts)}</svg>'
