"""A bounded, repeatable sample of the posts that match a query, for work too slow to do on them all."""

from typing import NamedTuple

import numpy as np

from analyzers.search.query import Query
from streamer.store import segments
from streamer.store.database import Database


class Sample(NamedTuple):
    seqs: list[int]
    posts: int  # that matched, reposts aside


def sample(db: Database, query: Query, most: int, since: int = 0, until: int = 2**32, *, lists: bool = True) -> Sample:
    """The posts with the lowest text keys, which are hashes.

    That leaves out copies, and does not depend on the order of arrival. Without `lists`, lists of tickers are left out.
    """
    text_keys, seqs, matched = np.empty(0, np.int64), np.empty(0, np.int64), 0
    for segment in segments.overlapping(db, since, until):
        if (found := query.matches(segment)).any():
            found &= segment.within(since, until) & ~segment.ratings["repost"]
            found &= lists | ~segment.identities["is_list"]
            matched += int(found.sum())
            if len(text_keys) == most:
                found &= segment.identities["text_key"] < text_keys[-1]
            text_keys, firsts = np.unique(
                np.append(text_keys, segment.identities["text_key"][found]), return_index=True
            )
            text_keys, seqs = text_keys[:most], np.append(seqs, segment.identities["seq"][found])[firsts[:most]]
    return Sample(sorted(seqs.tolist()), matched)
