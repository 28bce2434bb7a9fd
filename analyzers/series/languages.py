"""Keeps a change in the mix of languages from passing for a change of mood.

Each language has its own usual mood, from its speakers and from its model. So its scores are moved by how far its mean
so far lies from that of the main language, which is the one that the first voices mostly have.
"""

import numpy as np

from analyzers.arrays import Array, run_starts
from analyzers.series.columns import TALLY

FIRST_VOICES = 200
FEWEST_VOICES = 30  # of a language, before which its usual mood is unknown and its voices are left out
_SUMMED = ("posts", "speakers", "voices", "score", "square")


def merged(tally: Array) -> Array:
    """With one row for each minute."""
    if len(firsts := np.flatnonzero(run_starts(tally["minute"]))) == len(tally):
        return tally
    rows = np.zeros(len(firsts), TALLY)
    rows["minute"] = tally["minute"][firsts]
    for name in _SUMMED:
        rows[name] = np.add.reduceat(tally[name], firsts)
    return rows


def levelled(tally: Array) -> Array:
    """Merged, with every language at the level of the main one."""
    codes, voices = tally["language"].view("<u4"), tally["voices"]
    if not codes.any():
        return tally
    languages, numbers = np.unique(codes, return_inverse=True)
    is_early = voices.cumsum() - voices < FIRST_VOICES
    main = np.bincount(numbers, voices * is_early).argmax()
    main_voices, main_sums = (np.cumsum(tally[name] * (numbers == main)) for name in ("voices", "score"))
    rows = tally.copy()
    for own in (np.flatnonzero(numbers == number) for number in range(len(languages)) if number != main):
        counts, sums = voices[own], tally["score"][own]
        seen = counts.cumsum()
        offsets = sums.cumsum() / seen.clip(1) - main_sums[own] / main_voices[own].clip(1)
        is_known = np.minimum(seen, main_voices[own]) >= FEWEST_VOICES
        rows["voices"][own] = counts * is_known
        rows["score"][own] = np.rint(sums - counts * offsets) * is_known
        rows["square"][own] = np.rint(tally["square"][own] - 2 * offsets * sums + counts * offsets**2) * is_known
    return merged(rows)
