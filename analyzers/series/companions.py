"""Accounts that move together: they post the same texts, or in the same minutes, far more than chance would have it."""

import numpy as np

from analyzers.arrays import Array, distinct

LEAST_SHARE, LEAST_EXCESS = 0.4, 5  # of what two accounts did, and as a multiple of what they would share by chance


def companions(authors: Array, occasions: Array, wanted: Array, fewest: int) -> list[Array]:
    """Takes each post's author, by number, and its text or minute. Gives each wanted author's, closest first."""
    every, occasions = np.unique(occasions, return_inverse=True)
    authors, occasions = np.divmod(distinct(authors * len(every) + occasions), max(len(every), 1))
    counts, found = np.bincount(authors, minlength=wanted.max(initial=0) + 1), []
    crowds = np.bincount(occasions)
    is_shared = crowds[occasions] > 1
    authors, occasions = authors[is_shared], occasions[is_shared]
    for author in wanted:
        (is_theirs := np.zeros(len(every), bool))[occasions[authors == author]] = True
        shared = np.bincount(authors[is_theirs[occasions]], minlength=len(counts))
        shared[author], both = 0, counts * float(counts[author])
        is_close = (
            (shared >= fewest) & (shared >= LEAST_SHARE * np.sqrt(both)) & (shared >= LEAST_EXCESS * both / len(every))
        )
        found.append(np.flatnonzero(is_close)[np.argsort(-shared[is_close], kind="stable")])
    return found
