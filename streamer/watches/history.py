"""The stretch of the feed that one pass of detection goes over, which all watches share."""

from collections.abc import Sequence
from typing import Self

from analyzers.arrays import Array
from analyzers.series.columns import DAY, MINUTE
from analyzers.series.feed import Feed
from streamer.rows import EVERYTHING
from streamer.store import models, pruned, watches
from streamer.store.database import Database

# Detection goes through time in fixed epochs, each with the same length of history before it, so that
# its results do not depend on where a run happened to start.
EPOCH_SECONDS, HISTORY_SECONDS = 28 * DAY, 56 * DAY


def history_start(since: int) -> int:
    """The earliest time that detection from `since` looks at."""
    return since - since % EPOCH_SECONDS - HISTORY_SECONDS


class History:
    """`tally` is the whole feed's, and `breaks` are the times at which the model changed."""

    def __init__(self, tally: Array, since: int, until: int, breaks: Sequence[int] = ()) -> None:
        self.since, self.until, self.breaks = since, until, [at // MINUTE for at in breaks]
        self.epochs: list[tuple[int, Feed]] = []  # the minute from which each is examined, and the feed by its end
        for start in range(since - since % EPOCH_SECONDS, until, EPOCH_SECONDS):
            rows = tally[tally["minute"].searchsorted(history_start(start) // MINUTE) :]
            self.epochs.append((max(start, since) // MINUTE, Feed(rows, min(start + EPOCH_SECONDS, until) // MINUTE)))

    @classmethod
    def load(cls, db: Database, since: int, until: int, horizon: int = 0) -> Self:
        """Days pruned before the `horizon` are left out: a watch that came later could not count their posts."""
        tally = watches.tally(db, EVERYTHING.name, "", history_start(since), until)
        if horizon > history_start(since):
            times = tally["minute"].astype(int) * MINUTE
            tally = tally[(times >= horizon) | ~pruned.includes(db, times)]
        return cls(tally, since, until, models.changes(db))
