"""How far a change has gone since it was detected."""

import numpy as np

from analyzers.arrays import Array
from analyzers.series.changes import Change
from analyzers.series.columns import SCORE_UNIT
from analyzers.series.languages import merged


def peak_of(change: Change, measure: str, tally: Array, until: int) -> float:
    """In the change's own unit. Each figure rests on at least as many minutes as the evidence for it did."""
    rows = merged(tally[slice(*tally["minute"].searchsorted([change.started, min(change.ended or until, until)]))])
    minutes = rows["minute"]
    if measure == "mood":
        levels = rows["score"].cumsum() / rows["voices"].cumsum().clip(1) / SCORE_UNIT
    elif measure == "volume":
        length, totals = max(change.detected - change.started, 60), np.append(0, rows["posts"].cumsum())
        levels = (totals[1:] - totals[minutes.searchsorted(minutes - length, "right")]) * 60 / length
    else:
        return change.after
    later = change.direction * levels[minutes >= change.detected]
    return change.direction * float(later.max(initial=change.direction * change.after))
