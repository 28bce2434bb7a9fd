"""Which posts count in alerts, so that repetition cannot raise one, and their tally by the minute.

An original is no repost, no copy and no list of tickers. A voice, which counts in mood, is a rated original within its
author's hourly cap. A speaker, who counts in volume, is an author with an original in a block of six hours.
"""

import numpy as np

from analyzers.arrays import Array, run_starts
from analyzers.compiled import kernel
from analyzers.hashing import SEED, empty_table, extend, find, pair, put
from analyzers.series.columns import HOUR, MINUTE, NO_AUTHOR, TALLY, TALLY_BLOCK_SECONDS, UNRATED
from analyzers.text.tokens import LINK, SIGN, WORD, Batch

POSTS_AN_AUTHOR_HOUR = 3
# A post with this many cashtags is about none of them. Cresci et al., "Cashtag piggybacking" (2019).
LIST_TICKERS, DOLLAR = 4, ord("$")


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


def ticker_lists(batch: Batch) -> Array:
    """Marks the posts that are lists of tickers."""
    tickers = np.zeros(len(batch.starts), np.int32)
    _count_tickers(batch, tickers)
    return tickers >= LIST_TICKERS


@kernel
def _count_tickers(batch: Batch, tickers: Array) -> None:
    tokens = batch.tokens
    for post in range(len(tickers)):
        for i in range(batch.starts[post] + 1, batch.ends[post]):
            tickers[post] += (tokens.kind[i] == WORD) & (batch.characters.folded[tokens.start[i] - 1] == DOLLAR)


def originals(ratings: Array, identities: Array) -> Array:
    """Posts are in event order, here and below."""
    is_original = ~ratings["repost"] & ~identities["is_list"]
    blocks = ratings["time"] // TALLY_BLOCK_SECONDS
    _limit(identities["text_key"].copy(), blocks, 1, empty_table(len(ratings)), is_original)
    return np.asarray(is_original)


def voices(ratings: Array, identities: Array, is_original: Array) -> Array:
    return _capped(ratings, identities, is_original & (ratings["label"] != UNRATED), POSTS_AN_AUTHOR_HOUR, HOUR)


def speakers(ratings: Array, identities: Array, is_original: Array) -> Array:
    """Marks the first original of each."""
    return _capped(ratings, identities, is_original, 1, TALLY_BLOCK_SECONDS)


def _capped(ratings: Array, identities: Array, marked: Array, most: int, seconds: int) -> Array:
    """Of the marked posts, each author's first few in each period, and all that have no author."""
    named = marked & (identities["author"] != NO_AUTHOR)
    unnamed = marked ^ named
    _limit(identities["author"].copy(), ratings["time"] // seconds, most, empty_table(len(ratings)), named)
    return np.asarray(named | unnamed)


@kernel
def _limit(keys: Array, periods: Array, most: int, table: Array, kept: Array) -> None:
    """Keeps the first few uses of each key in each period."""
    for i in range(len(keys)):
        if kept[i]:
            key = pair(keys[i], periods[i])
            uses = find(table, key) + 1
            kept[i] = uses < most
            put(table, key, min(uses, most))


def tally(ratings: Array, identities: Array, is_voice: Array, is_speaker: Array) -> Array:
    """A row for each minute that has posts, and for each other language that has voices in it."""
    minutes, languages = ratings["time"] // MINUTE, np.zeros(len(ratings), TALLY["language"])
    others = np.flatnonzero(is_voice & (identities["language"] != b"en") & (identities["language"] != b"und"))
    scores, languages[others] = ratings["score"].astype(np.int64) * is_voice, identities["language"][others]
    codes = languages.view("<u4")
    order = np.argsort(minutes.astype(np.int64) << 32 | codes, kind="stable") if len(others) else slice(None)
    firsts = np.flatnonzero(run_starts(minutes) | run_starts(codes[order]))
    rows = np.zeros(len(firsts), TALLY)
    if len(rows):
        rows["minute"], rows["language"] = minutes[firsts], languages[order][firsts]
        rows["posts"] = np.diff(firsts, append=len(ratings))
        for name, values in {"speakers": is_speaker, "voices": is_voice, "score": scores, "square": scores**2}.items():
            rows[name] = np.add.reduceat(values[order], firsts, dtype=np.int64)
    return rows
