"""From posts to what the store keeps of them: rows, columns and an index."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import structs

from analyzers.analysis import Analysis
from analyzers.arrays import Array, any_set
from analyzers.search import fields
from analyzers.search.index import index_of
from analyzers.search.query_parser import author_keys
from analyzers.series.columns import IDENTITY, RATING
from analyzers.series.voices import text_keys, ticker_lists
from analyzers.text.characters import Characters
from analyzers.text.language import CODES
from analyzers.text.tokens import Batch
from streamer.model.addresses import source_name
from streamer.model.batch_size import batch_slices
from streamer.model.events import Posts
from streamer.model.identity import latest_versions
from streamer.scoring.hub import Budget
from streamer.scoring.scorer import Scorer
from streamer.store.admission import Scored
from streamer.store.posts import encoded_fields, rating_columns
from streamer.store.segments import Columns

_RETWEET = re.compile(r"RT (@\w{1,100})")
_STORED_CODES = CODES.astype(IDENTITY["language"])


def prepared(posts: Posts) -> list[Posts]:
    """In slices small enough to analyse, and with only the latest version of each post."""
    posts = latest_versions(posts)
    return [posts[part] for part in batch_slices(posts.text)]


def score_posts(scorer: Scorer, models: Sequence[int], posts: Posts, budget: Budget | None = None) -> Scored:
    """`models` are the store's numbers for the scorer's `model_names`."""
    analysis, scored_by = scorer.analyze(posts.text, posts.language, budget)
    posts = structs.replace(posts, repost_of=_originals(posts, analysis.batch.characters))
    ratings = ratings_of(
        analysis, posts.created_at, [*map(bool, posts.repost_of)] if any_set(posts.repost_of) else False
    )
    table: dict[str, Sequence[Any] | int] = {
        "id": posts.id,
        "created_at": posts.created_at,
        "text": posts.text,
        "language": CODES[analysis.languages].tolist(),
        "model": np.take(models, scored_by).tolist() if scored_by.any() else models[0],
        **rating_columns(ratings),
    }
    # Each value costs time on its way into the database, so columns that hold only their default are left out.
    for name in ("author", "repost_of", "version", "alias", "url"):
        if any_set(column := getattr(posts, name)):
            table[name] = column
    if any_set(posts.fields):
        table["fields"] = encoded_fields(posts.fields)
    return Scored(posts, table, columns_of(analysis.batch, ratings, posts, analysis.languages))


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


def columns_of(batch: Batch, ratings: Array, posts: Posts, languages: Array) -> Columns:
    """Of the posts it takes the authors, fields and sources."""
    identities = np.zeros(len(ratings), IDENTITY)
    identities["text_key"], identities["author"] = text_keys(batch), author_keys(posts.author)
    identities["language"], identities["is_list"] = _STORED_CODES[languages], ticker_lists(batch)
    own = fields.columns_of(posts.fields) | {fields.SOURCE: _source_column(posts.source)}
    return Columns(ratings, identities, list(index_of(batch).blocks()), own)


def _source_column(addresses: list[str]) -> fields.FieldColumn:
    if addresses.count(addresses[0]) == len(addresses):
        alone = fields.column_of([0], [source_name(addresses[0])])
        return alone._replace(posts=np.arange(len(addresses), dtype="<u2"), codes=np.zeros(len(addresses), "<u2"))
    names = {address: source_name(address) for address in set(addresses)}
    return fields.column_of(range(len(addresses)), [names[address] for address in addresses])
