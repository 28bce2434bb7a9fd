"""Reaching a Kafka cluster: its address, its security settings, and one-line causes when it cannot be reached."""

import json
import logging
import os
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.errors import KafkaError, KafkaTimeoutError

from analyzers.errors import MoodwatchError

PASSWORD_VARIABLE = "MOODWATCH_KAFKA_PASSWORD"  # noqa: S105
TIMEOUT_MS = 5000
# The Java client's names, where kafka-python's differ by more than their dots.
_ALIASES = {
    "sasl_username": "sasl_plain_username",
    "sasl_password": "sasl_plain_password",
    "ssl_ca_location": "ssl_cafile",
}
_KNOWN = KafkaConsumer.DEFAULT_CONFIG | KafkaProducer.DEFAULT_CONFIG


class _WarningLog(logging.Handler):
    """Keeps kafka-python's warnings: it logs why a connection failed, and then raises only a timeout."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.latest = deque[str](maxlen=500)

    def emit(self, record: logging.LogRecord) -> None:
        self.latest.append(record.getMessage().lower())


_warnings = _WarningLog()
logging.getLogger("kafka").addHandler(_warnings)
logging.getLogger("kafka").propagate = False


@dataclass(frozen=True)
class Cluster:
    servers: str
    topics: list[str]
    settings: dict[str, Any] = field(repr=False)

    @classmethod
    def at(cls, url: str, settings: Mapping[str, Any]) -> "Cluster":
        servers, _, topics = url.removeprefix("kafka://").partition("/")
        if "@" in servers:
            raise MoodwatchError(
                f"give the user as --kafka sasl.username=NAME and the password in {PASSWORD_VARIABLE}, "
                "not in the address"
            )
        if not servers or not topics.strip("/,"):
            raise MoodwatchError(f"{url} lacks a host or a topic; write kafka://host:port/topic")
        named = dict(_setting(name, value) for name, value in settings.items())
        if password := os.environ.get(PASSWORD_VARIABLE):
            named.setdefault("sasl_plain_password", password)
        return cls(servers, [topic for topic in topics.strip("/").split(",") if topic], named)

    def client(self, kind: Any, **defaults: Any) -> Any:
        """The user's settings win over ours, where this kind of client has them."""
        given = {name: value for name, value in self.settings.items() if name in kind.DEFAULT_CONFIG}
        return kind(
            **{
                "bootstrap_servers": self.servers.split(","),
                "bootstrap_timeout_ms": TIMEOUT_MS,
                "client_id": "moodwatch",
            }
            | defaults
            | given
        )

    @contextmanager
    def admin(self) -> Iterator[Any]:
        """Also turns any Kafka error inside it into its cause."""
        _warnings.latest.clear()
        try:
            with self.client(KafkaAdminClient) as admin:
                yield admin
        except (KafkaError, OSError) as error:
            raise MoodwatchError(self.cause(error)) from None

    def cause(self, error: Exception) -> str:
        timed_out = isinstance(error, KafkaTimeoutError)
        said = " ".join([*(_warnings.latest if timed_out else ()), str(error).lower()])
        if "authentication" in said:
            return f"Kafka at {self.servers} refused the user name or password"
        if "certificate" in said:
            return f"the certificate at {self.servers} is not trusted; name its CA with --kafka ssl.cafile=FILE"
        if timed_out and "sasl_mechanism" in self.settings:  # a refusal does not always come with its reason
            return f"no login to Kafka at {self.servers}; check the user name and password, and the address"
        if timed_out:
            return f"no answer from Kafka at {self.servers}; check the address, and --kafka security.protocol"
        return f"Kafka at {self.servers}: {error!s:.300}"


def topic_id_of(topic: Mapping[str, Any]) -> str:
    """From a topic's description. It is empty on brokers before 2.8, which have none."""
    return name if (name := str(topic.get("topic_id") or "")).strip("0-") else ""


def _setting(name: str, value: Any) -> tuple[str, Any]:
    key = name.lower().replace(".", "_").replace("-", "_")
    key = _ALIASES.get(key, key)
    if key not in _KNOWN:
        raise MoodwatchError(f"kafka-python has no setting {name}")
    if isinstance(value, str) and (isinstance(_KNOWN[key], int | float) or key.endswith(("_bytes", "_ms"))):
        try:
            return key, json.loads(value.lower())
        except ValueError:
            raise MoodwatchError(f"the Kafka setting {name} takes a number, or true or false") from None
    return key, value
