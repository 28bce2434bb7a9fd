"""An alert in words, for a log, a terminal, a chat or a mail."""

from streamer.rows import Alert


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
    return f"{posts:,.0f}" if posts >= 10 else f"{posts:.2g}"


def headline(alert: Alert) -> str:
    return f"{alert.watch}{f' ({alert.subject})' if alert.subject else ''}: {change(alert)}"


def details(alert: Alert) -> list[str]:
    evidence = f", on {alert.posts:,} posts" if alert.posts else ""
    evidence += f" by {alert.authors:,} authors" if alert.authors > 1 else ""
    lines = [f"Began {alert.started_at:%Y-%m-%d %H:%M} UTC, detected {alert.detected_at:%Y-%m-%d %H:%M}{evidence}."]
    if alert.ended_at:
        lines.append(
            f"{'Recovered' if alert.state == 'recovered' else 'The new normal since'} {alert.ended_at:%Y-%m-%d %H:%M}."
        )
    if alert.terms:
        lines.append(f"Words: {', '.join(alert.terms)}.")
    if alert.targets:
        lines.append(f"About: {', '.join(target.term for target in alert.targets)}.")
    if alert.mood_toward is not None:
        lines.append(f"Mood toward the watch's own terms: {alert.mood_toward:+.2f}.")
    if alert.campaign:
        lines.append("The posts look copied and pasted: this may be a campaign.")
    return lines
