"""From posts to what the store keeps of them: rows, columns and an index."""

import re
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from analyzers.analysis import Analysis, Analyzer
from analyzers.arrays import Array
from analyzers.series.marks import MARK, ORIGIN
from analyzers.series.voices import wordings
from analyzers.text.characters import composed
from analyzers.text.tokens import Batch
from analyzers.vocabulary.index import MOST_POSTS, index_of
from analyzers.vocabulary.query_parser import author_keys
from streamer.events import Post
from streamer.limits import BATCH_CHARACTERS
from streamer.store.posts import Scored, rating_columns
from streamer.store.segments import Columns


def portions(texts: Sequence[str], most: int = MOST_POSTS // 2) -> Iterator[slice]:
    """Stretches that can be analysed at once in bounded memory."""
    ends, first = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts))), 0
    while first < len(texts):
        last = min(int(ends.searchsorted(ends[first] + BATCH_CHARACTERS)), first + most)
        yield slice(first, last)
        first = last


def score_posts(analyzer: Analyzer, model: int, posts: list[Post]) -> list[Scored]:
    if any(map(attrgetter("version"), posts)):  # the first of an id is the one kept
        posts = sorted(posts, key=lambda post: -post.version)
    texts = [composed(post.text) for post in posts]
    return [_scored(analyzer, model, posts[part], texts[part]) for part in portions(texts)]


def _scored(analyzer: Analyzer, model: int, posts: list[Post], texts: list[str]) -> Scored:
    analysis = analyzer.analyze(texts, [post.language for post in posts])
    times = [post.created_at for post in posts]
    # Each value costs time on its way into the database, so columns that hold only their default are left out.
    optional: dict[str, Sequence[Any]] = {
        "author": [post.author for post in posts],
        "repost_of": [
            post.repost_of or (_retweeted(post.text) if post.text.startswith("RT @") else "") for post in posts
        ],
        "version": [post.version for post in posts],
        "alias": [post.alias for post in posts],
    }
    table = {name: column for name, column in optional.items() if any(column)}
    marks = marks_of(analysis, times, [*map(bool, table["repost_of"])] if "repost_of" in table else False)
    table |= {
        "id": [post.id for post in posts],
        "created_at": times,
        "text": texts,
        "language": analysis.languages.tolist(),
        "model": [model] * len(posts),
    }
    return Scored(
        table | rating_columns(marks), columns_of(analysis.batch, marks, optional["author"], analysis.languages)
    )


def _retweeted(text: str) -> str:
    """An old-style retweet names only its author."""
    return found[1] if (found := re.match(r"RT (@\w{1,100})", text)) else ""


def marks_of(analysis: Analysis, times: Sequence[int] | Array, reposts: Sequence[bool] | Array | bool) -> Array:
    marks = np.empty(len(times), MARK)
    marks["time"], marks["score"], marks["label"], marks["repost"] = times, analysis.scores, analysis.labels, reposts
    return marks


def columns_of(batch: Batch, marks: Array, authors: Sequence[str], languages: Sequence[str] | Array) -> Columns:
    origins = np.zeros(len(marks), ORIGIN)
    origins["wording"], origins["author"], origins["language"] = wordings(batch), author_keys(authors), languages
    return Columns(marks, origins, list(index_of(batch).blocks()))
