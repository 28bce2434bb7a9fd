"""Sends one message to one destination. Each client is imported on first use, since most runs send nothing."""

import time
from collections.abc import Mapping
from typing import Any

from analyzers.errors import MoodwatchError
from streamer.rows import Alert, PostRow, moment
from streamer.sinks.destinations import Destination, destinations_of
from streamer.sinks.errors import Fault, SendError
from streamer.sinks.messages import Message, Notice, webhook_body


def send(destination: Destination, notice: Message) -> None:
    """Raises nothing but `SendError`, whatever the destination answers."""
    try:
        _send(destination, notice)
    except SendError:
        raise
    except MoodwatchError as error:
        raise SendError(str(error)) from None
    except Exception as error:  # noqa: BLE001 - its text could quote the address
        raise SendError(f"it could not be sent ({type(error).__name__})", Fault.MESSAGE) from None


def _send(destination: Destination, notice: Message) -> None:
    if destination.kind == "email":
        from streamer.sinks.mail import mail

        mail(destination, notice)
    elif destination.kind == "apprise":
        from streamer.sinks.services import notify

        notify(destination.url, notice)
    elif destination.kind == "kafka":
        from streamer.sinks.kafka import topic_writer

        with topic_writer(destination.url, destination.kafka) as writer:
            key = notice.alert.id if isinstance(notice, Notice) else notice.id  # it keeps an alert's events in order
            writer.send([(key, webhook_body(notice))])
    else:
        from streamer.sinks.webhooks import post

        post(destination, notice)


def send_test_alert(*notify: Destination | str, kafka: Mapping[str, Any] | None = None) -> dict[str, str | None]:
    """Sends a made-up alert to each destination. Gives, by name, what went wrong, or None if it was delivered."""
    return {destination.name: _send_test(destination) for destination in destinations_of(notify, kafka)}


def _send_test(destination: Destination) -> str | None:
    try:
        send(destination, made_up_notice())
    except SendError as error:
        return str(error)
    return None


def made_up_notice() -> Notice:
    now = moment(time.time())
    text = "This is a test alert from moodwatch. Nothing has changed."
    example = PostRow("test", now, "moodwatch", text, "neutral", 0.0, "en", None)
    alert = Alert(
        id="test",
        watch="test alert",
        kind="mood",
        direction="down",
        started_at=now,
        detected_at=now,
        before=0.2,
        after=-0.1,
        posts=120,
        authors=100,
        terms=["test"],
        examples=[example],
        campaign=False,
        state="open",
        incident="test",
    )
    return Notice(f"msg_test_{time.time_ns()}", "test", alert)
