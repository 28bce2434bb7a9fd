"""Which posts count in alerts, so that repetition cannot raise one, and their tally by the minute.

An original is no repost, no copy and no list of tickers. A voice, which counts in mood, is a rated original within its
author's hourly cap. A speaker, who counts in volume, is an author whose first post in a block of six hours is original.
Each series is counted by its own posts alone.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array, run_starts
from analyzers.compiled import kernel, prefetch
from analyzers.hashing import SEED, empty_table, extend, find, pair, put
from analyzers.series.columns import HOUR, MINUTE, NO_AUTHOR, TALLY, TALLY_BLOCK_SECONDS, UNRATED
from analyzers.text.tokens import LINK, SIGN, WORD, Batch

POSTS_AN_AUTHOR_HOUR = 3
_KINDS = TEXT, AUTHOR_HOUR, AUTHOR_BLOCK = range(3)  # of what a post uses up
AHEAD = 24  # keys, by which a table's slots are fetched before they are needed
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


class Matched(NamedTuple):
    """A row for each series and post that it matches."""

    series: Array
    ratings: Array
    identities: Array


class Counted(NamedTuple):
    matched: Matched
    is_voice: Array
    is_speaker: Array  # marks one post of each


def counted(matched: Matched, earlier: Iterable[Matched], is_capped: Array) -> Counted:
    """Each series' posts are in event order. `earlier` are those of their block before them, in any order and pieces.

    `is_capped` says for each series whether its authors' caps apply.
    """
    keys, table = _keys_of(matched, is_capped), empty_table(len(_KINDS) * len(matched.series))
    for number, piece in enumerate(earlier):
        if not number:
            _enter(keys, table)
        _count_known(_keys_of(piece, is_capped), table)
    uses = np.zeros(len(keys), np.uint8)
    _count(keys, table, uses)
    of_text, in_hour, in_block = uses.reshape(-1, len(_KINDS)).T
    is_original = (keys[TEXT :: len(_KINDS)] != 0) & (of_text == 0)
    is_voice = is_original & (matched.ratings["label"] != UNRATED) & (in_hour < POSTS_AN_AUTHOR_HOUR)
    return Counted(matched, is_voice, is_original & (in_block == 0))


def _keys_of(matched: Matched, is_capped: Array) -> Array:
    """For each post in turn, a key of each kind for what it uses up, or zero."""
    keys = np.zeros((len(matched.series), len(_KINDS)), np.int64)
    _key_uses(matched, is_capped, keys)
    return keys.ravel()


@kernel
def _key_uses(matched: Matched, is_capped: Array, keys: Array) -> None:
    for i in range(len(keys)):
        series, rating, identity = matched.series[i], matched.ratings[i], matched.identities[i]
        if not (rating.repost or identity.is_list):
            block, hour = pair(series, rating.time // TALLY_BLOCK_SECONDS), pair(~series, rating.time // HOUR)
            keys[i, TEXT] = extend(block, identity.text_key)
            if is_capped[series] and identity.author != NO_AUTHOR:
                keys[i, AUTHOR_HOUR] = extend(hour, identity.author) * (rating.label != UNRATED)
                keys[i, AUTHOR_BLOCK] = extend(~block, identity.author)


@kernel
def _enter(keys: Array, table: Array) -> None:
    for key in keys:
        put(table, key, 0)


@kernel
def _count_known(keys: Array, table: Array) -> None:
    """Others are passed over, so the table does not grow with the block."""
    for i in range(len(keys)):
        prefetch(table, keys[min(i + AHEAD, len(keys) - 1)] & (len(table) - 1))
        uses = find(table, keys[i])
        if keys[i] != 0 and uses >= 0:
            put(table, keys[i], min(uses + 1, POSTS_AN_AUTHOR_HOUR))


@kernel
def _count(keys: Array, table: Array, uses: Array) -> None:
    """Notes how often each key was used before, up to the highest cap."""
    for i in range(len(keys)):
        prefetch(table, keys[min(i + AHEAD, len(keys) - 1)] & (len(table) - 1))
        if keys[i]:
            uses[i] = max(find(table, keys[i]), 0)
            put(table, keys[i], min(uses[i] + 1, POSTS_AN_AUTHOR_HOUR))


def tally(posts: Counted) -> tuple[Array, Array]:
    """A row for each series' minute that has posts, and for each other language that has voices in it.

    Returns the series of each row too.
    """
    (series, ratings, identities), is_voice, is_speaker = posts
    minutes, languages = ratings["time"] // MINUTE, np.zeros(len(ratings), TALLY["language"])
    others = np.flatnonzero(is_voice & (identities["language"] != b"en") & (identities["language"] != b"und"))
    scores, languages[others] = ratings["score"].astype(np.int64) * is_voice, identities["language"][others]
    codes, opens_minute = languages.view("<u4"), run_starts(minutes) | run_starts(series)
    order = np.argsort(opens_minute.cumsum() << 32 | codes, kind="stable") if len(others) else slice(None)
    firsts = np.flatnonzero(opens_minute | run_starts(codes[order]))
    rows = np.zeros(len(firsts), TALLY)
    if len(rows):
        rows["minute"], rows["language"] = minutes[firsts], languages[order][firsts]
        rows["posts"] = np.diff(firsts, append=len(ratings))
        for name, values in {"speakers": is_speaker, "voices": is_voice, "score": scores, "square": scores**2}.items():
            rows[name] = np.diff(values[order].cumsum()[firsts + rows["posts"] - 1], prepend=0)
    return series[firsts], rows
