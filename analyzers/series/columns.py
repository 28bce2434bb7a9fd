"""What is kept of each post for counting: enough to chart and watch a feed without reading its text."""

import numpy as np

from analyzers.arrays import Array

MINUTE, HOUR, DAY = 60, 3600, 86400
TALLY_BLOCK_SECONDS = 6 * HOUR  # a text counts once in each, so blocks can be tallied apart
LABELS = ("negative", "neutral", "positive", "unrated")
UNRATED = LABELS.index("unrated")
SCORE_UNIT = 1000  # scores are whole thousandths, so that their sums are exact in any order

# When a post was made, and how it was scored.
RATING = np.dtype([("time", "<u4"), ("score", "<i2"), ("label", "u1"), ("repost", "?")])
# Which post it is: its row in the store, hashes of its text and author, its language, and whether it lists tickers.
IDENTITY = np.dtype([("seq", "<i8"), ("text_key", "<i8"), ("author", "<i8"), ("language", "S3"), ("is_list", "?")])
# A watch's minute: its posts, speakers and voices, and the sum of the voices' scores and of their squares.
# Voices that are not English have a further row for each language, so a minute may have several.
TALLY = np.dtype(
    [
        ("minute", "<i4"),
        ("posts", "<i4"),
        ("speakers", "<i4"),
        ("voices", "<i4"),
        ("score", "<i8"),
        ("square", "<i8"),
        ("language", "S4"),
    ]
)
NO_AUTHOR = 0
ABSENT = 255  # the label of a post that is in a segment's index but not in the store
MOOD_COLUMNS = (*LABELS, "reposts", "score")


def event_keys(ratings: Array, identities: Array) -> Array:
    """They sort by time, with ties settled by content, so that the order of arrival leaves no trace."""
    return np.asarray(
        ratings["time"].astype(np.int64) << 31
        | (identities["text_key"] ^ identities["author"] ^ ratings["score"]) & 0x7FFFFFFF
    )
