"""How much use a term should have had, given its past and its own cycles, and how far above that it is."""

import numpy as np

from analyzers.arrays import Array
from analyzers.series.periods import LUNAR, MONTHLY, WEEKLY, YEARLY

RECENT_DAYS = 28
LEAST_RATIO, LEAST_SURPRISE, FEWEST_POSTS = 2.0, 4.0, 5


def reference_days(first: int, last: int) -> list[list[range]]:
    """For a window of days: the recent past, and for each cycle the same days of its last two turns."""
    references = [[range(first - RECENT_DAYS, first)]]
    for period in (WEEKLY, LUNAR, MONTHLY, YEARLY):
        turns = int((last - first) / period.days) + 1
        lags = [round(period.days * turn) for turn in (turns, turns + 1)]
        references.append([range(first - lag, last - lag + 1) for lag in lags])
    return references


def expected_shares(shares: list[list[Array]]) -> Array:
    """From each term's share in each of `reference_days` that had posts.

    What peaked only once was a blip, not a cycle.
    """
    (recent, *cycles, years) = shares
    repeated = [np.minimum(*turns) for turns in cycles if len(turns) == 2]
    return np.asarray(np.max([*recent, *repeated, *([np.min(years, axis=0)] if years else [])], axis=0))


def surprises(counts: Array, expected: Array) -> Array:
    """In standard deviations of a Poisson count; zero for a term that is not rising."""
    surprise = 2 * (np.sqrt(counts) - np.sqrt(expected + 0.5))
    return np.asarray(
        surprise * ((counts >= LEAST_RATIO * expected) & (counts >= FEWEST_POSTS) & (surprise >= LEAST_SURPRISE))
    )
