"""Alerts as rows."""

from streamer.model.ranges import Window
from streamer.queries.explained import explained
from streamer.queries.posts import post_row
from streamer.rows import Alert, Delivery, moment
from streamer.store import alerts, outbox, posts
from streamer.store.alerts import StoredAlert
from streamer.store.database import Database
from streamer.store.outbox import OutboxMessage
from streamer.watches.severity import severity_of


def alert_row(db: Database, alert: StoredAlert, messages: list[OutboxMessage]) -> Alert:
    reasons = alert.reasons
    repeated = posts.by_id(db, [reasons.campaign_post]) if reasons.campaign_post else []
    return Alert(
        id=alert.id,
        watch=alert.watch,
        kind=alert.kind,
        direction=alert.direction_name,
        started_at=moment(alert.started_at),
        detected_at=moment(alert.detected_at),
        before=alert.before,
        after=alert.after,
        posts=reasons.posts,
        authors=reasons.authors,
        terms=[driver.term for driver in reasons.drivers],
        examples=[post_row(post) for post in posts.by_id(db, reasons.examples)],
        campaign=reasons.campaign,
        state=alert.outcome or "open",
        ended_at=moment(alert.ended_at) if alert.ended_at else None,
        measure=alert.measure,
        subject=alert.subject or None,
        drivers=reasons.drivers,
        targets=reasons.targets,
        mood_toward=reasons.mood_toward,
        acknowledged_at=moment(alert.acknowledged_at) if alert.acknowledged_at else None,
        deliveries=[
            Delivery(message.target, message.event, message.state, message.attempts, message.problem)
            for message in messages
            if message.alert == alert.id
        ],
        incident=alert.incident or alert.id,
        severity=severity_of(alert),
        peak=alert.peak,
        campaign_text=repeated[0].text if repeated else None,
        campaign_accounts=reasons.campaign_accounts,
        themes=reasons.themes,
        note=alert.note,
    )


def listed(db: Database, watch: str | None, window: Window) -> list[Alert]:
    found, messages = explained(db, alerts.listed(db, watch, window.since, window.until)), outbox.messages(db)
    return [alert_row(db, alert, messages) for alert in found]
