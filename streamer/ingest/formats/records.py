"""Raw records, and the options for reading them."""

import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict, get_args

from msgspec import json

from analyzers.errors import UsageError
from streamer.ingest.formats.dates import LATEST, DateOrder
from streamer.model.zones import zone_of

FIELDS = ("text", "id", "created_at", "author", "language", "repost_of", "url", "label")
REGISTRY_LOGIN_VARIABLE = "MOODWATCH_SCHEMA_REGISTRY_LOGIN"


class ReadSettings(TypedDict, total=False):
    """The keywords that say how to read records, where the defaults would not do."""

    fields: Mapping[str, str] | None
    date_order: DateOrder | None
    tz: str
    encoding: str | None
    plain_text: bool
    keep_fields: Sequence[str]
    drop_fields: Sequence[str]
    schema_registry: str | None


@dataclass(frozen=True)
class ReadOptions:
    """`ReadSettings`, checked and with their defaults."""

    fields: Mapping[str, str] = field(default_factory=dict)  # such as {"text": "post.body"}
    date_order: DateOrder | None = None
    tz: str = "UTC"
    encoding: str | None = None
    plain_text: bool = False
    keep_fields: tuple[str, ...] = ()  # of the user's own; with none named, all are kept
    drop_fields: tuple[str, ...] = ()
    schema_registry: str | None = None

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "ReadOptions":
        given = {name: value for name, value in settings.items() if value is not None}
        for name in given.keys() & {"keep_fields", "drop_fields"}:
            given[name] = (given[name],) if isinstance(given[name], str) else tuple(sorted(given[name]))
        return cls(**given)

    @property
    def checksum(self) -> int:
        return zlib.crc32(json.encode(self, order="sorted"))

    def __post_init__(self) -> None:
        if unknown := self.fields.keys() - set(FIELDS):
            raise UsageError(f"there is no field {min(unknown)}; they are {', '.join(FIELDS)}")
        if self.date_order not in (None, *get_args(DateOrder)):
            raise UsageError("the date order is dmy or mdy")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise UsageError(f"there is no encoding {self.encoding}") from None
        zone_of(self.tz)
        if self.schema_registry and not re.fullmatch(r"https?://[^@\s]+", self.schema_registry):
            raise UsageError(
                f"write the schema registry as https://host:port, and put USER:PASSWORD in {REGISTRY_LOGIN_VARIABLE}"
            )


class Row(dict[str, Any]):
    """A table's row. It has no nested fields, so no platform's reader is tried on it."""


@dataclass
class Records:
    """Raw records: JSON as text or bytes, values already parsed, or errors found in splitting them."""

    values: Sequence[Any]
    positions: Sequence[int]
    partition: str = ""
    size: int = 0  # roughly how much text they took
    timestamps: Sequence[int] | None = None  # a broker's, in milliseconds; only Kafka records have them
    keys: Sequence[bytes | None] | None = None  # likewise
    layout: str = ""  # such as CSV or JSON Lines, for `inspect`
    member: str = ""  # the sheet of a workbook, or the file of an archive
    block: Sequence[Any] = ()  # the values that these were cut from

    def __getitem__(self, part: slice) -> "Records":
        """Of a file's records."""
        size = 0 if part.start else self.size
        return replace(self, values=self.values[part], positions=self.positions[part], size=size, block=self.values)

    def time_of(self, number: int) -> int:
        """Zero if the record has no usable timestamp."""
        seconds = self.timestamps[number] // 1000 if self.timestamps else 0
        return seconds if 0 < seconds <= LATEST else 0
