"""A bounded, repeatable sample of the posts that match a query, for work too slow to do on them all."""

from typing import NamedTuple

import numpy as np

from analyzers.search.query import Query
from streamer.store import segments
from streamer.store.database import Database


class Sample(NamedTuple):
    seqs: list[int]
    posts: int  # that matched, reposts aside


def sample(db: Database, query: Query, most: int, since: int = 0, until: int = 2**32) -> Sample:
    """The posts with the lowest keys of wording.

    That leaves out copies, and does not depend on the order of arrival.
    """
    wordings, seqs, matched = np.empty(0, np.int64), np.empty(0, np.int64), 0
    for segment in segments.overlapping(db, since, until):
        if (found := query.matches(segment)).any():
            found &= segment.within(since, until) & ~segment.marks["repost"]
            matched += int(found.sum())
            if len(wordings) == most:
                found &= segment.origins["wording"] < wordings[-1]
            wordings, firsts = np.unique(np.append(wordings, segment.origins["wording"][found]), return_index=True)
            wordings, seqs = wordings[:most], np.append(seqs, segment.origins["seq"][found])[firsts[:most]]
    return Sample(sorted(seqs.tolist()), matched)
