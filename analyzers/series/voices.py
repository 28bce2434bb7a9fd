"""Voices, tallied by the minute. A voice is a post that counts in mood alerts, so that repetition cannot raise one."""

import numpy as np

from analyzers.arrays import Array, run_starts
from analyzers.compiled import kernel
from analyzers.hashing import SEED, empty_table, extend, find, pair, put
from analyzers.series.columns import HOUR, MINUTE, NO_AUTHOR, TALLY, TALLY_BLOCK_SECONDS, UNRATED
from analyzers.text.tokens import LINK, SIGN, Batch

POSTS_AN_AUTHOR_HOUR = 3


def text_keys(batch: Batch) -> Array:
    """A key for each post that its copies share, whatever their case, punctuation and links."""
    keys = np.empty(len(batch.starts), np.int64)
    _key_texts(batch, keys)
    return keys


@kernel
def _key_texts(batch: Batch, keys: Array) -> None:
    for post in range(len(keys)):
        key = SEED
        for i in range(batch.starts[post], batch.ends[post]):
            kind = batch.tokens.kind[i]
            key = extend(key, batch.tokens.key[i]) if (kind != SIGN) & (kind != LINK) else key
        keys[post] = key


def voices(ratings: Array, identities: Array, *, capped: bool = True) -> Array:
    """Marks the rated posts that are no repost, no copy, and within their author's cap. Posts are in event order."""
    is_voice = (ratings["label"] != UNRATED) & ~ratings["repost"]
    _limit(
        identities["text_key"].copy(), ratings["time"] // TALLY_BLOCK_SECONDS, 1, empty_table(len(ratings)), is_voice
    )
    if capped:
        named = is_voice & (identities["author"] != NO_AUTHOR)
        is_voice ^= named
        _limit(
            identities["author"].copy(), ratings["time"] // HOUR, POSTS_AN_AUTHOR_HOUR, empty_table(len(ratings)), named
        )
        is_voice |= named
    return np.asarray(is_voice)


@kernel
def _limit(keys: Array, periods: Array, most: int, table: Array, kept: Array) -> None:
    """Keeps the first few uses of each key in each period."""
    for i in range(len(keys)):
        if kept[i]:
            key = pair(keys[i], periods[i])
            uses = find(table, key) + 1
            kept[i] = uses < most
            put(table, key, min(uses, most))


def tally(ratings: Array, is_voice: Array) -> Array:
    """A row for each minute that has posts."""
    minutes = ratings["time"] // MINUTE
    firsts = np.flatnonzero(run_starts(minutes))
    rows = np.zeros(len(firsts), TALLY)
    if len(rows):
        scores = ratings["score"].astype(np.int64) * is_voice
        rows["minute"], rows["posts"] = minutes[firsts], np.diff(firsts, append=len(ratings))
        for name, values in (("voices", is_voice.astype(np.int64)), ("score", scores), ("square", scores**2)):
            rows[name] = np.add.reduceat(values, firsts)
    return rows
