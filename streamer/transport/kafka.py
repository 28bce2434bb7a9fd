"""Reaching a Kafka cluster: its address, its security settings, and one-line causes when it cannot be reached."""

import json
import logging
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any, NamedTuple

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.errors import KafkaError, KafkaTimeoutError

from analyzers.errors import MoodwatchError

PASSWORD_VARIABLE = "MOODWATCH_KAFKA_PASSWORD"  # noqa: S105
TIMEOUT_MS = 5000
OFFSET_ERRORS = (
    KafkaError,
    KeyError,
)  # asked for the offsets of a partition with no leader, the client raises KeyError
# The Java client's and librdkafka's names, where kafka-python's differ by more than their dots.
_ALIASES = {
    "sasl_username": "sasl_plain_username",
    "sasl_password": "sasl_plain_password",
    "ssl_ca_location": "ssl_cafile",
    "ssl_certificate_location": "ssl_certfile",
    "ssl_key_location": "ssl_keyfile",
    "sasl_mechanisms": "sasl_mechanism",
    "sasl_oauthbearer_client_id": "sasl_plain_username",
    "sasl_oauthbearer_client_secret": "sasl_plain_password",
}
_OAUTH = ("sasl_oauthbearer_token_endpoint_url", "sasl_oauthbearer_scope", "sasl_oauthbearer_extensions")
_KNOWN = KafkaConsumer.DEFAULT_CONFIG | KafkaProducer.DEFAULT_CONFIG | dict.fromkeys([*_OAUTH, "client"])
_CHOICES = {
    "client": ("kafka-python", "confluent"),
    "compression_type": ("none", "gzip", "snappy", "lz4", "zstd"),
    "security_protocol": ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"),
}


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


class Fetched(NamedTuple):
    """Some records of one partition, as columns."""

    values: list[bytes | None]
    keys: list[bytes | None]
    offsets: list[int]
    timestamps: list[int]
    headers: Iterable[list[tuple[str, bytes]] | None]  # seldom wanted, so they are read only as they are iterated

    @classmethod
    def of(cls, records: list[Any]) -> "Fetched":
        """From kafka-python's."""
        return cls(
            [record.value for record in records],
            [record.key for record in records],
            [record.offset for record in records],
            [record.timestamp for record in records],
            (record.headers for record in records),
        )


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
        if named.get("client") == "confluent" and not find_spec("confluent_kafka"):
            raise MoodwatchError('for that Kafka client, install moodwatch with its "confluent" extra')
        if password := os.environ.get(PASSWORD_VARIABLE):
            named.setdefault("sasl_plain_password", password)
        if named.get("sasl_mechanism") == "OAUTHBEARER" and not named.get("sasl_oauth_token_provider"):
            from streamer.transport.oauth import Tokens

            if not named.get("sasl_plain_password") and not named.get(_OAUTH[0]):
                raise MoodwatchError(
                    f"OAUTHBEARER needs a token in {PASSWORD_VARIABLE}, "
                    "or --kafka sasl.oauthbearer.token.endpoint.url=URL"
                )
            parts = (str(named.get(name) or "") for name in ("sasl_plain_username", "sasl_plain_password", *_OAUTH))
            named["sasl_oauth_token_provider"] = Tokens(*parts)
        return cls(servers, [topic for topic in topics.strip("/").split(",") if topic], named)

    @property
    def uses_confluent(self) -> bool:
        return self.settings.get("client") == "confluent"

    def client(self, kind: Any, **defaults: Any) -> Any:
        """One of kafka-python's."""
        return kind(**self.settings_for(kind, defaults))

    def settings_for(self, kind: Any, defaults: Mapping[str, Any]) -> dict[str, Any]:
        """The user's settings win over ours, where this kind of client has them."""
        given = {name: value for name, value in self.settings.items() if name in kind.DEFAULT_CONFIG}
        ours = {
            "bootstrap_servers": self.servers.split(","),
            "bootstrap_timeout_ms": TIMEOUT_MS,
            "client_id": "moodwatch",
        }
        return {**ours, **defaults, **given}

    @contextmanager
    def admin(self) -> Iterator[Any]:
        """Also turns any Kafka error inside it into its cause."""
        _warnings.latest.clear()
        if tokens := self.settings.get("sasl_oauth_token_provider"):
            tokens.token()  # on the client's own thread, a failure would only be logged
        try:
            with self.client(KafkaAdminClient) as admin:
                yield admin
        except (KafkaError, OSError) as error:
            raise MoodwatchError(self.cause(error)) from None

    def cause(self, error: Exception) -> str:
        timed_out = isinstance(error, KafkaTimeoutError)
        said = " ".join([*(_warnings.latest if timed_out else ()), str(error).lower()])
        is_tls = "SSL" in self.settings.get("security_protocol", "")
        if "authentication" in said and "sasl_oauth_token_provider" in self.settings:
            return f"Kafka at {self.servers} refused the OAuth token"
        if re.search(r"alert[_ ](bad[_ ]certificate|certificate|unknown[_ ]ca|handshake)", said) and is_tls:
            if "ssl_certfile" in self.settings:
                return f"Kafka at {self.servers} refused the client certificate"
            return f"Kafka at {self.servers} wants a client certificate; give --kafka ssl.certfile=FILE and ssl.keyfile"
        if "authentication" in said:
            return f"Kafka at {self.servers} refused the user name or password"
        if "certificate" in said:
            return f"the certificate at {self.servers} is not trusted; name its CA with --kafka ssl.cafile=FILE"
        if timed_out and "sasl_mechanism" in self.settings:  # a refusal does not always come with its reason
            login = "OAuth token" if "sasl_oauth_token_provider" in self.settings else "user name and password"
            return f"no login to Kafka at {self.servers}; check the {login}, and the address"
        if timed_out:
            return f"no answer from Kafka at {self.servers}; check the address, and --kafka security.protocol"
        return f"Kafka at {self.servers}: {error!s:.300}"


def topic_id_of(topic: Mapping[str, Any]) -> str:
    """From a topic's description. It is empty on brokers before 2.8, which have none."""
    return name if (name := str(topic.get("topic_id") or "")).strip("0-") else ""


def _setting(name: str, value: Any) -> tuple[str, Any]:
    key = name.lower().replace(".", "_").replace("-", "_")
    key = _ALIASES.get(key, key)
    if key.startswith("schema_registry"):
        raise MoodwatchError("give the schema registry as --schema-registry URL")
    if key not in _KNOWN:
        raise MoodwatchError(f"kafka-python has no setting {name}")
    if key in _CHOICES and value is not None:
        if not (chosen := next((one for one in _CHOICES[key] if one.lower() == str(value).lower()), None)):
            raise MoodwatchError(f"the Kafka setting {name} is one of {', '.join(_CHOICES[key])}")
        return key, None if chosen == "none" else chosen
    if key == "sasl_mechanism":
        return key, str(value).upper()
    if key == "sasl_oauth_token_provider" and isinstance(value, str):
        raise MoodwatchError("for OAUTHBEARER, give --kafka sasl.oauthbearer.token.endpoint.url=URL")
    if isinstance(value, str) and (isinstance(_KNOWN[key], int | float) or key.endswith(("_bytes", "_ms"))):
        try:
            return key, json.loads(value.lower())
        except ValueError:
            raise MoodwatchError(f"the Kafka setting {name} takes a number, or true or false") from None
    return key, value
