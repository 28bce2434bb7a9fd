"""What every detector finds, and the loop that they share."""

from dataclasses import dataclass, replace
from typing import Protocol

MINUTES_A_DAY = 1440
RECOVERED, NEW_NORMAL = "recovered", "new normal"
DEFAULT_FALSE_ALARMS = 1.0  # a month
ALERT_KINDS, DIRECTIONS, SEVERITIES = ("mood", "volume", "silence", "author"), ("up", "down"), ("low", "medium", "high")


@dataclass(frozen=True)
class Change:
    """Times are minutes since 1970. A change is detected at the end of the minute that completes its evidence."""

    direction: int  # 1 or -1
    started: int
    detected: int
    before: float
    after: float
    ended: int | None = None
    outcome: str | None = None

    def as_known_at(self, minute: int) -> "Change":
        return replace(self, ended=None, outcome=None) if self.ended and self.ended > minute else self

    def is_over_by(self, minute: int) -> bool:
        return self.ended is not None and self.ended <= minute

    def is_apart_from(self, others: "list[Change]") -> bool:
        return all(self.is_over_by(other.started) or other.is_over_by(self.started) for other in others)


class Detector(Protocol):
    def next_change(self, earlier: list[Change], after: int) -> Change | None:
        """The first change detected after this minute, when all `earlier` ones have ended."""

    def ending(self, earlier: list[Change], change: Change) -> Change:
        """The change with its end, if that has come."""


def follow(detector: Detector, known: list[Change], after: int) -> list[Change]:
    """Takes up detection from a minute. The changes `known` by then are all the state there is."""
    changes = [change.as_known_at(after) for change in known if change.detected <= after]
    while True:
        if changes and changes[-1].ended is None:
            changes[-1] = detector.ending(changes[:-1], changes[-1])
        if changes and (ended := changes[-1].ended) is None:
            return changes
        found = detector.next_change(
            changes, max(after, ended - 1, changes[-1].detected) if changes and ended else after
        )
        if found is None:
            return changes
        changes.append(found)
