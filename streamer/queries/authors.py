"""Who posts most, with their mood, their reach, and the accounts that move with them."""

import numpy as np

from analyzers.search.fields import value_keys
from analyzers.search.query import Any, Field, Phrases, Query, Repost
from analyzers.series.columns import MINUTE, NO_AUTHOR, UNRATED
from analyzers.series.companions import companions
from streamer.model.events import REPOSTED_AUTHOR
from streamer.model.ranges import Window
from streamer.queries.matches import Matches
from streamer.queries.mood import matching_sums, mean_of, posts_in
from streamer.queries.periods import Periods
from streamer.rows import TopAuthor
from streamer.store import fields, posts
from streamer.store.database import Database

FOLLOWER_FIELDS = ("followers", "followers_count", "user_followers", "user.followers_count", "user.followerscount")
MOMENT_SECONDS, FEWEST_TEXTS, FEWEST_MOMENTS = 2 * MINUTE, 3, 6  # that two accounts must have in common
CANDIDATES, MOST_COMPANIONS = 2000, 10  # companions are sought among this many of the most active


def top_authors(db: Database, query: Query | None, window: Window, limit: int) -> list[TopAuthor]:
    found = Matches.of(db, query, window, [key for key in FOLLOWER_FIELDS if fields.is_known(db, key)][:1])
    keys, numbers, counts = np.unique(found.identities["author"], return_inverse=True, return_counts=True)
    ranked = np.argsort(-counts * (keys != NO_AUTHOR), kind="stable")[: np.count_nonzero(keys != NO_AUTHOR)]
    (ranks := np.full(len(keys), len(keys)))[ranked] = np.arange(len(ranked))
    ranks, size, total = ranks[numbers], min(limit, len(ranked)), len(found)
    is_candidate = ranks < min(max(CANDIDATES, size), len(ranked))
    found, ranks = found.only(is_candidate), ranks[is_candidate]
    by_text = companions(ranks, found.identities["text_key"], np.arange(size), FEWEST_TEXTS)
    by_time = companions(ranks, found.ratings["time"] // MOMENT_SECONDS, np.arange(size), FEWEST_MOMENTS)
    together = [
        list(dict.fromkeys(np.append(*pair).tolist()))[:MOST_COMPANIONS] for pair in zip(by_text, by_time, strict=True)
    ]

    (seqs := np.zeros(len(ranked), np.int64))[ranks] = found.identities["seq"]
    named = sorted({*range(size), *(rank for others in together for rank in others)})
    names = dict(zip(named, (post.author for post in posts.by_seq(db, seqs[named].tolist())), strict=True))
    np.fmax.at(followers := np.full(len(ranked), np.nan), ranks, found.numbers)
    scores, rated = (
        np.bincount(ranks, values, size) for values in (found.ratings["score"], found.ratings["label"] != UNRATED)
    )
    reposts = [_reposts_of(db, names[rank]) for rank in range(size)]
    reposted = posts_in(matching_sums(db, reposts, Periods.of(db, window).current, among=Repost())[:, 0]).tolist()
    return [
        TopAuthor(
            *(names[rank], count, round(count / total, 4), mean_of(float(scores[rank]), float(rated[rank]))),
            int(followers[rank]) if np.isfinite(followers[rank]) else None,
            reposted[rank],
            [names[other] for other in together[rank]],
        )
        for rank, count in enumerate(counts[ranked[:size]].tolist())
    ]


def _reposts_of(db: Database, author: str) -> Query:
    quoting = Phrases.of(f"RT @{(handle := author.removeprefix('@'))}")
    naming = Field(REPOSTED_AUTHOR, "=", np.nan, int(value_keys([handle])[0]))
    return Any([quoting, naming]) if fields.is_known(db, REPOSTED_AUTHOR) else quoting
