"""An alert in words, for a log, a terminal, a chat or a mail."""

from streamer.rows import Alert

_ENDINGS = {"recovered": "Recovered", "new normal": "The new normal since", "closed": "Closed by a change to its watch"}


def change(alert: Alert) -> str:
    if alert.measure == "mood":
        return f"mood {'rose' if alert.direction == 'up' else 'fell'} from {alert.before:+.2f} to {alert.after:+.2f}"
    if alert.measure == "volume":
        return f"posts rose from {_rate(alert.before)} to {_rate(alert.after)} an hour"
    return (
        f"no posts, where {_rate(alert.before)} an hour or more are usual"
        if alert.measure == "silence"
        else "no posts, while the rest go on"
    )


def _rate(posts: float) -> str:
    return f"{posts:,.0f}" if posts >= 10 else f"{round(posts, 2):.2g}"


def _level(alert: Alert, level: float) -> str:
    return f"{level:+.2f}" if alert.measure == "mood" else f"{_rate(level)} posts an hour"


def headline(alert: Alert) -> str:
    return f"{alert.watch}{f' ({alert.subject})' if alert.subject else ''}: {change(alert)}"


def details(alert: Alert) -> list[str]:
    evidence = f", on {alert.posts:,} posts" if alert.posts else ""
    evidence += f" by {alert.authors:,} authors" if alert.authors > 1 else ""
    lines = [f"Began {alert.started_at:%Y-%m-%d %H:%M} UTC, detected {alert.detected_at:%Y-%m-%d %H:%M}{evidence}."]
    if alert.ended_at:
        lines.append(f"{_ENDINGS[alert.state]} {alert.ended_at:%Y-%m-%d %H:%M}.")
    if (at_worst := _level(alert, alert.peak)) != _level(alert, alert.after) and alert.peak:
        lines.append(f"At its furthest: {at_worst}.")
    if alert.themes:
        lines.append(f"Themes that grew: {'; '.join(alert.themes)}.")
    if alert.terms:
        lines.append(f"Words: {', '.join(alert.terms)}.")
    if alert.targets:
        lines.append(f"About: {', '.join(target.term for target in alert.targets)}.")
    if alert.mood_toward is not None:
        lines.append(f"Mood toward the watch's own terms: {alert.mood_toward:+.2f}.")
    if alert.campaign_text:
        lines.append(
            f"This may be a campaign: {alert.campaign_accounts:,} accounts posted “{alert.campaign_text:.280}”"
        )
    elif alert.campaign:
        lines.append("The posts look copied and pasted: this may be a campaign.")
    return lines
