"""A report's findings in sentences. A change is only called one if chance would not explain it."""

from math import sqrt

from analyzers.series.columns import DAY, HOUR
from analyzers.series.shift_scan import SMALLEST_SHIFT
from streamer.model.zones import period_name, zone_of
from streamer.queries.periods import Periods
from streamer.rows import Comparison, Report
from streamer.watches.describe import change

SMALLEST_GROWTH, LEAST_SURPRISE = 0.1, 2  # of a count, and in standard errors
THEME_SURPRISE = 3  # more, since the fastest of several is picked
FEWEST_POSTS = 20  # of a day, a theme or a watch, for it to be singled out


def summary(report: Report, whole: Comparison, changing: Comparison, periods: Periods) -> list[str]:
    """`changing` is the whole range if there is a period before, and otherwise its later half."""
    if not whole.posts:
        return ["No posts matched in this period."]
    sentences = [_overall(whole)]
    if periods.has_before:
        sentences.append(f"Against the {_length(periods.until - periods.since)} before, {_changes(whole)}.")
    elif changing.posts_change is not None:
        sentences.append(
            f"There is no earlier period to compare with. From the first half to the second, {_changes(changing)}."
        )
    return sentences + [sentence for part in (_extremes, _themes, _watches, _incidents) if (sentence := part(report))]


def _length(seconds: int) -> str:
    count, unit = (round(seconds / DAY), "day") if seconds >= 23 * HOUR else (max(round(seconds / HOUR), 1), "hour")
    return {(1, unit): unit, (7, "day"): "week"}.get((count, unit), f"{count} {unit}s")


def _overall(whole: Comparison) -> str:
    counted, rated = (
        f"There {'was 1 post' if whole.posts == 1 else f'were {whole.posts:,} posts'}",
        whole.posts - whole.unrated,
    )
    if whole.mean is None:
        return f"{counted}, none in a language that could be scored."
    shares = f"{whole.negative / rated:.0%} were negative and {whole.positive / rated:.0%} positive"
    among = "Of those scored, " * (whole.unrated > whole.posts / 50)
    return f"{counted}. {among}{shares}, for a mood of {whole.mean:+z.2f}."


def _has_grown(posts: int, growth: float | None, surprise: float = LEAST_SURPRISE) -> bool:
    """Or shrunk."""
    if growth is None or growth == -1:
        return growth is not None
    before = posts / (1 + growth)
    return abs(growth) >= SMALLEST_GROWTH and abs(posts - before) > surprise * sqrt(posts + before)


def _grown(growth: float) -> str:
    return (
        f"rose to {1 + growth:.1f} times as many"
        if growth >= 1
        else f"{'rose' if growth > 0 else 'fell'} by {abs(growth):.0%}"
    )


def _changes(row: Comparison) -> str:
    if row.posts_change is None:
        return "all of this is new: no posts matched then"
    volume = (
        f"posts {_grown(row.posts_change)}"
        if _has_grown(row.posts, row.posts_change)
        else "there were about as many posts"
    )
    if row.mean is None or row.mean_change is None or row.low is None or row.high is None:
        return volume
    # The earlier mean is taken to be as uncertain as its number of posts makes it.
    reach = (row.high - row.low) / 2 * sqrt(2 + row.posts_change)
    before = row.mean - row.mean_change
    if abs(row.mean_change) < max(reach, SMALLEST_SHIFT):
        return f"{volume}, and the mood did not clearly change ({before:+z.2f} to {row.mean:+z.2f})"
    return f"{volume}, and the mood {'rose' if row.mean_change > 0 else 'fell'} from {before:+z.2f} to {row.mean:+z.2f}"


def _extremes(report: Report) -> str:
    solid = [row for row in report.mood if row.posts - row.unrated >= FEWEST_POSTS]
    if len(solid) < 3:
        return ""
    busiest, lowest = max(solid, key=lambda row: row.posts), min(solid, key=lambda row: row.mean or 0)
    first, second = (period_name(row.start, report.by, zone_of(report.tz)) for row in (busiest, lowest))
    opening = f"The busiest {report.by} was {first}, with {busiest.posts:,} posts"
    if busiest is lowest:
        return f"{opening}, and it had the lowest mood ({lowest.mean:+z.2f})."
    return f"{opening}. The one with the lowest mood was {second} ({lowest.mean:+z.2f})."


def _themes(report: Report) -> str:
    if not (solid := [theme for theme in report.themes if theme.posts >= FEWEST_POSTS and theme.mean is not None]):
        return ""
    largest, worst = solid[0], min(solid, key=lambda theme: theme.mean or 0)
    sentences = [f"The largest theme was “{largest.theme}”, in {largest.share:.0%} of the posts."]
    if worst is not largest and (worst.mean or 0) < -SMALLEST_SHIFT:
        sentences.append(f"The most negative was “{worst.theme}” ({worst.mean:+z.2f}).")
    if grown := [
        theme
        for theme in solid
        if _has_grown(theme.posts, theme.posts_change, THEME_SURPRISE) and (theme.posts_change or 0) > 0
    ]:
        fastest = max(grown, key=lambda theme: theme.posts_change or 0)
        sentences.append(f"Posts about “{fastest.theme}” {_grown(fastest.posts_change or 0)}.")
    return " ".join(sentences)


def _watches(report: Report) -> str:
    solid = sorted(
        (row for row in report.watches if row.posts - row.unrated >= FEWEST_POSTS), key=lambda row: row.mean or 0
    )
    if len(solid) < 2 or (solid[0].high or 0) >= (solid[-1].low or 0):
        return ""
    best, worst = solid[-1], solid[0]
    return (
        f"Among the watches, {best.name} had the best mood ({best.mean:+z.2f}) "
        f"and {worst.name} the worst ({worst.mean:+z.2f})."
    )


def _incidents(report: Report) -> str:
    if not (count := len(report.incidents) + report.more_incidents):
        return "" if report.query else "There were no incidents."
    lead = report.incidents[0][0]
    when = period_name(lead.started_at, "day", zone_of(report.tz))
    opening = "There was one incident. It" if count == 1 else f"There were {count} incidents. The main one"
    return f"{opening} began on {when}{f', in {lead.watch}' * (lead.watch != 'all')}: {change(lead)}."
