"""The periods that have names, and how to say where in its turn a moment lies. Times are days since 1970."""

import calendar
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array

FULL_MOON = 18655.803  # 2021-01-28 19:16 UTC
MONDAY = 4
MOON_PHASES = (
    "full moon",
    "waning gibbous",
    "last quarter",
    "waning crescent",
    "new moon",
    "waxing crescent",
    "first quarter",
    "waxing gibbous",
)


class Period(NamedTuple):
    name: str
    days: float
    harmonics: int  # enough to draw its sharpest usual shape
    fewest_turns: float
    origin: float = 0

    def phases(self, times: Array) -> Array:
        """From 0 to 1. Calendar months differ in length, so theirs go by the date."""
        if self.name != "monthly":
            return np.asarray((times - self.origin) / self.days % 1)
        months = np.floor(times).astype("datetime64[D]").astype("datetime64[M]")
        first, following = (month.astype("datetime64[D]").astype(int) for month in (months, months + 1))
        return np.asarray((times - first) / (following - first))

    def slots(self) -> list[str]:
        """Names for equal parts of a turn."""
        named = {
            "daily": [f"{hour:02}:00" for hour in range(24)],
            "weekly": list(calendar.day_name),
            "monthly": [f"day {day}" for day in range(1, 31)],
            "lunar": list(MOON_PHASES),
            "quarterly": [f"week {week}" for week in range(1, 14)],
            "yearly": list(calendar.month_name)[1:],
        }
        return named.get(self.name) or [f"day {self.days * part / 8:.3g}" for part in range(8)]

    def describe(self, time: float) -> str:
        phase, date = float(self.phases(np.array([time]))[0]), np.datetime64(int(time // 1), "D").item()
        slot = self.slots()[int(phase * len(self.slots()))]
        part = min(date.day // 11, 2)
        described = {
            "daily": f"around {slot}",
            "weekly": f"{slot}s",
            "monthly": f"around day {date.day} of the month",
            "lunar": f"at {slot}",
            "quarterly": f"in {slot} of the quarter",
            "yearly": f"{('early ', 'mid-', 'late ')[part]}{date:%B}",
        }
        return described.get(self.name, f"every {self.days:.3g} days")


DAILY = Period("daily", 1, 8, 4)
WEEKLY = Period("weekly", 7, 3, 3, MONDAY)
LUNAR = Period("lunar", 29.530588, 6, 3, FULL_MOON - 29.530588 / 16)  # full moon is the middle of its slot
MONTHLY = Period("monthly", 30.436875, 12, 3)
QUARTERLY = Period("quarterly", 365.2425 / 4, 8, 4)
YEARLY = Period("yearly", 365.2425, 32, 1.95)
NAMED = (DAILY, WEEKLY, LUNAR, MONTHLY, QUARTERLY, YEARLY)


def other(days: float) -> Period:
    return Period("other", float(days), 6, 5)
