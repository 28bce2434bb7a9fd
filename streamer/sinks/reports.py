"""A report as one self-contained page of HTML or Markdown. Both come from the same blocks, with text escaped."""

import re
from collections.abc import Iterator
from datetime import timedelta
from html import escape
from importlib.resources import files
from string import Template
from typing import NamedTuple

from analyzers.series.changes import SEVERITIES
from streamer.model.zones import period_name, zone_of
from streamer.rows import Alert, PostRow, Report
from streamer.sinks.report_chart import chart_rows, svg_chart
from streamer.sinks.safety import printable
from streamer.watches.describe import change

LONGEST_QUOTE, FEWEST_BEFORE = 300, 5
METHOD = (
    "Mood is the mean score of the posts, from -1 (all negative) to +1 (all positive). A model scores each post and is "
    "wrong about some, so trust changes and comparisons more than single posts. Themes are found from the posts' own "
    "words, and a post can have several. Changes are against the period before. Made by moodwatch."
)


class Block(NamedTuple):
    kind: str  # h1, h2, h3, p, note, list, quote, table or chart
    text: str = ""
    rows: list[list[str]] = []  # a list's items, a quote's byline, or a table with its header first


def span_in_words(report: Report) -> str:
    first, last = (time.astimezone(zone_of(report.tz)) for time in (report.since, report.until - timedelta(seconds=1)))
    days = [f"{day.day} {day:%B %Y}" for day in (first, last)]
    return " to ".join(dict.fromkeys(days))


def _signed(value: float | None) -> str:
    return "" if value is None else f"{value:+z.2f}"


def _growth(posts: int, growth: float | None) -> str:
    """Left out where there were too few posts before for a ratio to mean much."""
    if growth is None or posts < FEWEST_BEFORE * (1 + growth):
        return ""
    return f"{1 + growth:.1f}×" if growth >= 2 else f"{growth:+z.0%}"


def _table(rows: list[list[str]]) -> Block:
    """Columns with nothing in them are left out."""
    kept = [place for place in range(len(rows[0])) if any(row[place] for row in rows[1:])]
    return Block("table", rows=[[row[place] for place in kept] for row in rows])


def _quote(post: PostRow, report: Report) -> Block:
    text = " ".join(post.text.split())
    when = period_name(post.created_at, "day", zone_of(report.tz))
    return Block(
        "quote",
        text[:LONGEST_QUOTE] + "…" * (len(text) > LONGEST_QUOTE),
        [[", ".join(filter(None, (post.author, when)))]],
    )


def _watch_name(alert: Alert) -> str:
    return "All posts" if alert.watch == "all" else alert.watch


def _incident(members: list[Alert], report: Report) -> Iterator[Block]:
    (lead, *others), zone = members, zone_of(report.tz)
    yield Block("h3", f"{_watch_name(lead)}: {change(lead)}")
    ending = {"recovered": "was over by", "new normal": "had become the new normal by"}.get(lead.state, "was closed at")
    course = f"{ending} {period_name(lead.ended_at, 'hour', zone)}" if lead.ended_at else "is still going on"
    severity = max((alert.severity for alert in members), key=SEVERITIES.index).capitalize()
    sentences = [f"{severity} severity. It began at {period_name(lead.started_at, 'hour', zone)} and {course}."]
    if lead.themes or lead.terms:
        sentences.append(
            f"Themes that grew: {'; '.join(lead.themes)}."
            if lead.themes
            else f"Words that stood out: {', '.join(lead.terms[:6])}."
        )
    if lead.campaign:
        sentences.append("Many of the posts were copies, so this may be a campaign.")
    if also := sorted({alert.watch for alert in others} - {lead.watch, "all"}):
        sentences.append(f"Also seen in {', '.join(also)}.")
    if lead.ended_at and (still := sorted({_watch_name(alert) for alert in others if not alert.ended_at})):
        sentences.append(f"The incident is still open in {', '.join(still)}.")
    yield Block("p", " ".join(sentences))
    yield from (_quote(post, report) for post in lead.examples[:1] if lead.terms or lead.themes)


def _blocks(report: Report) -> Iterator[Block]:
    yield Block("h1", report.title)
    asked = f" · posts that match {report.query}" if report.query and report.query not in report.title else ""
    yield Block("note", f"{span_in_words(report)} · times in {report.tz}{asked}")
    yield Block("list", rows=[report.summary])
    if any(row.posts for row in report.mood):
        yield from (Block("h2", f"Mood and posts by {report.by}"), Block("chart"))
    if report.incidents:
        yield Block("h2", "Incidents")
        yield from (block for members in report.incidents for block in _incident(members, report))
        if report.more_incidents:
            yield Block("note", f"And {report.more_incidents} more.")
    if report.themes:
        rows = [
            [
                one.theme,
                f"{one.posts:,}",
                f"{one.share:.0%}",
                _growth(one.posts, one.posts_change),
                _signed(one.mean),
                _signed(one.mean_change),
            ]
            for one in report.themes
        ]
        yield Block("h2", "What the posts were about")
        yield _table([["Theme", "Posts", "Share", "Change", "Mood", "Mood change"], *rows])
    if report.watches:
        rows = [
            [
                *(one.name, f"{one.posts:,}", f"{one.share:.0%}", _growth(one.posts, one.posts_change)),
                "" if one.mean is None else f"{one.mean:+z.2f} ± {((one.high or 0) - (one.low or 0)) / 2:.2f}",
                *(_signed(one.mean_change), ", ".join(one.words[:4])),
            ]
            for one in report.watches
        ]
        yield Block("h2", "The watches side by side")
        yield _table([["Watch", "Posts", "Share", "Change", "Mood", "Mood change", "Its own words"], *rows])
    if report.rising:
        rows = [[one.term, f"{one.count:,}", f"{one.expected:,.0f}", _signed(one.mean)] for one in report.rising]
        yield from (Block("h2", "Rising terms"), _table([["Term", "Posts", "Expected", "Mood"], *rows]))
    for heading, some in (("What critics said", report.critical), ("What people praised", report.praising)):
        yield from [Block("h2", heading)] * bool(some) + [_quote(post, report) for post in some]
    yield Block("note", METHOD)


def _is_numeric(rows: list[list[str]], place: int) -> bool:
    return place > 0 and not any(re.search(r"[^\W\d]", row[place]) for row in rows[1:])


def _html(block: Block, report: Report) -> str:
    text, rows = escape(printable(block.text)), [[escape(printable(cell)) for cell in row] for row in block.rows]
    if block.kind == "table":
        sides = [' class="number"' * _is_numeric(rows, place) for place in range(len(rows[0]))]
        lines = (
            "".join(f"<{tag}{side}>{cell}</{tag}>" for cell, side in zip(row, sides, strict=True))
            for row, tag in zip(rows, ["th", *["td"] * len(rows)], strict=False)
        )
        return f'<div class="table"><table>{"".join(f"<tr>{line}</tr>" for line in lines)}</table></div>'
    if block.kind == "list":
        return f"<ul>{''.join(f'<li>{item}</li>' for item in rows[0])}</ul>"
    if block.kind == "quote":
        return f'<blockquote><p dir="auto">{text}</p><footer>{rows[0][0]}</footer></blockquote>'
    if block.kind == "chart":
        return f'<div class="table">{svg_chart(report)}</div>'
    return f'<p class="note">{text}</p>' if block.kind == "note" else f"<{block.kind}>{text}</{block.kind}>"


def _escaped(text: str) -> str:
    """A zero-width space keeps a handle from calling anyone, where the page is pasted."""
    return re.sub(r"[\\`*_\[\]<>|#~&$!]|^[-+]|(?<=^\d)\.", r"\\\g<0>", printable(text)).replace("@", "@\u200b")


def _markdown(block: Block, report: Report) -> str:
    block = _table(chart_rows(report)) if block.kind == "chart" else block
    text, rows = (
        _escaped(block.text),
        [[cell if re.fullmatch(r"[-+\d.,%±× ]*", cell) else _escaped(cell) for cell in row] for row in block.rows],
    )
    if block.kind == "table":
        rows.insert(1, ["--:" if _is_numeric(rows, place) else "---" for place in range(len(rows[0]))])
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)
    if block.kind == "list":
        return "\n".join(f"- {item}" for item in rows[0])
    if block.kind == "quote":
        return f"> {text}\n>\n> — {rows[0][0]}"
    return (
        f"{'#' * int(block.kind[1])} {text}" if block.kind[0] == "h" else f"*{text}*" if block.kind == "note" else text
    )


def rendered(report: Report, kind: str) -> str:
    """`kind` is html or md."""
    if kind == "md":
        return "\n\n".join(_markdown(block, report) for block in _blocks(report)) + "\n"
    page = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    body = "\n".join(_html(block, report) for block in _blocks(report))
    return Template(page).substitute(title=escape(printable(f"{report.title}, {span_in_words(report)}")), body=body)
