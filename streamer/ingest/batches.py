"""From posts to what the store keeps of them: rows, columns and an index."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import structs

from analyzers.analysis import Analysis, Analyzer
from analyzers.arrays import Array
from analyzers.search.index import index_of
from analyzers.search.query_parser import author_keys
from analyzers.series.columns import IDENTITY, RATING
from analyzers.series.voices import text_keys
from analyzers.text.characters import Characters, composed
from analyzers.text.language import CODES
from analyzers.text.tokens import Batch
from streamer.model.batch_size import batch_slices
from streamer.model.events import Posts
from streamer.store.posts import Scored, rating_columns
from streamer.store.segments import Columns

_RETWEET = re.compile(r"RT (@\w{1,100})")
_STORED_CODES = CODES.astype(IDENTITY["language"])


def prepared(posts: Posts) -> list[Posts]:
    """In slices small enough to analyse, with accents composed, and each edit before the versions that it replaces."""
    if any(posts.version):  # the first of an id is the one kept
        posts = Posts.of(sorted(posts, key=lambda post: -post.version))
    posts = structs.replace(posts, text=[text if text.isascii() else composed(text) for text in posts.text])
    return [posts[part] for part in batch_slices(posts.text)]


def score_posts(analyzer: Analyzer, model: int, posts: Posts) -> Scored:
    analysis = analyzer.analyze(posts.text, posts.language)
    originals = _originals(posts, analysis.batch.characters)
    ratings = ratings_of(analysis, posts.created_at, [*map(bool, originals)] if any(originals) else False)
    table: dict[str, Sequence[Any]] = {
        "id": posts.id,
        "created_at": posts.created_at,
        "text": posts.text,
        "language": CODES[analysis.languages].tolist(),
        "model": [model] * len(posts),
        **rating_columns(ratings),
    }
    # Each value costs time on its way into the database, so columns that hold only their default are left out.
    optional: dict[str, Sequence[Any]] = {
        "author": posts.author,
        "repost_of": originals,
        "version": posts.version,
        "alias": posts.alias,
    }
    table |= {name: column for name, column in optional.items() if any(column)}
    return Scored(table, columns_of(analysis.batch, ratings, posts.author, analysis.languages))


def _originals(posts: Posts, characters: Characters) -> list[str]:
    """What each post is a repost of. An old-style retweet names only its author."""
    originals = posts.repost_of.copy()
    for number in np.flatnonzero(characters.folded[characters.offsets[:-1] + len("RT ")] == ord("@")).tolist():
        if not originals[number] and (retweet := _RETWEET.match(posts.text[number])):
            originals[number] = retweet[1]
    return originals


def ratings_of(analysis: Analysis, times: Sequence[int] | Array, reposts: Sequence[bool] | Array | bool) -> Array:
    ratings = np.empty(len(times), RATING)
    ratings["time"], ratings["score"], ratings["label"], ratings["repost"] = (
        times,
        analysis.scores,
        analysis.labels,
        reposts,
    )
    return ratings


def columns_of(batch: Batch, ratings: Array, authors: Sequence[str], languages: Array) -> Columns:
    identities = np.zeros(len(ratings), IDENTITY)
    identities["text_key"], identities["author"] = text_keys(batch), author_keys(authors)
    identities["language"] = _STORED_CODES[languages]
    return Columns(ratings, identities, list(index_of(batch).blocks()))
