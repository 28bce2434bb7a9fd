"""Labels that a user has set. Each holds for as long as its post has the same text, however often that is read."""

import zlib
from collections.abc import Sequence

import numpy as np

from analyzers.arrays import Array
from analyzers.series.columns import LABELS, SCORE_UNIT
from streamer.model.events import Labelled
from streamer.store import models, posts, segments
from streamer.store.database import Database
from streamer.store.posts import StoredPost

SCORED_BY = "correction"


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def with_labels(ratings: Array, labels: Sequence[int]) -> Array:
    ratings = ratings.copy()
    ratings["label"], ratings["score"] = labels, SCORE_UNIT * (np.array(labels) - 1)
    return ratings


def correct(db: Database, post: StoredPost, label: str) -> None:
    """The caller holds the `upkeep` lock, so that the post's segment is not being rebuilt."""
    db.execute("DELETE FROM corrections WHERE id = ?", post.id)
    db.insert("corrections", "id, checksum, label", [(post.id, _checksum(post.text), label)])
    ratings = with_labels(posts.ratings_of([post]), [LABELS.index(label)])
    new = posts.Rescored(np.array([post.seq]), [post.id], ratings, [post.language], [models.number_of(db, SCORED_BY)])
    posts.rerate(db, new, posts.ratings_of([post]))
    segments.rerate(db, post.seq, ratings[0])


def labels_among(db: Database, ids: Sequence[str], texts: Sequence[str]) -> dict[int, int]:
    """By their place among these posts."""
    if not db.value("SELECT 1 FROM corrections LIMIT 1"):
        return {}
    sql = "SELECT id, checksum, label FROM corrections WHERE id IN"
    found = {name: (checksum, label) for name, checksum, label in db.rows_among(sql, ids)}
    return {
        row: LABELS.index(found[name][1])
        for row, name in enumerate(ids)
        if name in found and found[name][0] == _checksum(texts[row])
    }


def examples(db: Database, language: str) -> Labelled:
    sql = """
        SELECT text, posts.label
        FROM corrections JOIN posts ON posts.id = corrections.id JOIN models ON models.id = model
        WHERE description = ? AND language IN (?, 'und') ORDER BY seq
    """
    rows = db.rows(sql, SCORED_BY, language)
    return Labelled([text for text, _ in rows], np.array([LABELS.index(label) for _, label in rows], np.int64))
