"""Raw records, and the user's say in how they are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import Any

from streamer.formats.dates import LATEST, DateOrder


@dataclass(frozen=True)
class ReadOptions:
    """How to read records where the defaults would not do."""

    fields: Mapping[str, str] = field(default_factory=dict)  # such as {"text": "post.body"}
    date_order: DateOrder | None = None
    zone: tzinfo = UTC
    encoding: str | None = None
    plain_text: bool = False


class Row(dict[str, str]):
    """A table's row. It has no nested fields, so no platform's reader is tried on it."""


@dataclass
class Records:
    """Raw records: JSON as text or bytes, values already parsed, or errors found in splitting them."""

    values: Sequence[Any]
    positions: Sequence[int]
    partition: str = ""
    size: int = 0  # roughly how much text they took
    timestamps: Sequence[int] | None = None  # a broker's, in milliseconds; with them, the positions are lasting

    def time_of(self, number: int) -> int:
        """Zero if the record has no usable timestamp."""
        seconds = self.timestamps[number] // 1000 if self.timestamps else 0
        return seconds if 0 < seconds <= LATEST else 0
