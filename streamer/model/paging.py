"""Which rows of an answer are wanted, on the command line, in Python or on the web."""

from dataclasses import dataclass
from typing import TypeVar

from analyzers.errors import UsageError

Row = TypeVar("Row")

# How many rows each ranking gives unless it is asked for another number.
DEFAULT_LIMITS = {
    "targets": 20,
    "rising": 20,
    "cycles": 20,
    "phrases": 30,
    "related": 15,
    "themes": 12,
    "compare": 20,
    "authors": 20,
}
ORDERS = ("newest", "oldest", "negative", "positive", "reposted", "unsure")  # of posts, besides those by a field
FOLDING_ORDERS = ("reposted", "unsure")


def checked_limit(limit: int) -> int:
    if limit < 0:
        raise UsageError(f"a limit or an offset cannot be negative, as {limit} is")
    return limit


@dataclass(frozen=True)
class Page:
    limit: int | None = None  # None for all the rows
    offset: int = 0

    def __post_init__(self) -> None:
        checked_limit(min(self.limit or 0, self.offset))

    @property
    def end(self) -> int | None:
        return None if self.limit is None else self.offset + self.limit

    def of(self, rows: list[Row]) -> list[Row]:
        return rows[self.offset : self.end]
