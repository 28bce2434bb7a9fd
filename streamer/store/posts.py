"""Stored posts. Whatever removes or alters one changes the rollups, the jobs' backlog and the sinks' with it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec import json

from analyzers.arrays import Array
from analyzers.series.columns import ABSENT, LABELS, RATING, SCORE_UNIT, UNRATED
from streamer.model.events import Scalar
from streamer.store import backlog, mood, sinks
from streamer.store.database import Database, Row

ROWS_A_PAGE = 5000


class StoredPost(NamedTuple):
    seq: int
    id: str
    created_at: int
    author: str
    text: str
    language: str
    label: str
    score: float | None
    repost_of: str
    version: int
    alias: str
    url: str
    fields_json: str
    source: str  # its address and name; empty for a post of store format 1
    source_name: str
    scored_by: str

    @property
    def fields(self) -> dict[str, Scalar]:
        fields: dict[str, Scalar] = json.decode(self.fields_json) if self.fields_json else {}
        return fields


# Rows share these objects, which spares making a new one for each post.
_LABELS = np.array(LABELS, object)
_SCORES = np.array([*(score / SCORE_UNIT for score in range(-SCORE_UNIT, SCORE_UNIT + 1)), None], object)
_SELECT = """
    SELECT seq, posts.id, created_at, author, text, language, label, score, repost_of, version, alias, url, fields,
        coalesce(address, ''), coalesce(name, ''), coalesce(description, '')
    FROM posts LEFT JOIN sources ON sources.id = posts.source LEFT JOIN models ON models.id = model
"""


def _among(db: Database, sql: str, seqs: Sequence[int]) -> list[Row]:
    """For a statement that ends in `seq`, and gives it first. A run of them is read as a range, which is quicker."""
    if seqs and seqs == list(range(seqs[0], seqs[0] + len(seqs))):
        return db.rows(f"{sql} BETWEEN ? AND ? ORDER BY seq", seqs[0], seqs[-1])
    found = {row[0]: row for row in db.rows_among(f"{sql} IN", seqs)}
    return [found[seq] for seq in seqs if seq in found]


def by_seq(db: Database, seqs: Sequence[int]) -> list[StoredPost]:
    """In the order asked for, less any that are gone."""
    return list(map(StoredPost._make, _among(db, f"{_SELECT} WHERE seq", seqs)))


def with_ids(db: Database, ids: Iterable[str]) -> dict[str, StoredPost]:
    return {row[1]: StoredPost(*row) for row in db.rows_among(f"{_SELECT} WHERE posts.id IN", list(ids))}


def by_id(db: Database, ids: Sequence[str]) -> list[StoredPost]:
    """In the order asked for, less any that are gone."""
    found = with_ids(db, ids)
    return [found[name] for name in ids if name in found]


def with_aliases(db: Database, aliases: Iterable[str]) -> dict[str, StoredPost]:
    return {post.alias: post for post in all_with_aliases(db, aliases)}


def all_with_aliases(db: Database, aliases: Iterable[str]) -> list[StoredPost]:
    return list(map(StoredPost._make, db.rows_among(f"{_SELECT} WHERE alias <> '' AND alias IN", list(aliases))))


def bluesky_reposts_of(db: Database, ids: Iterable[str]) -> list[StoredPost]:
    """They hold a copy of their original's text, and no event deletes them when it goes."""
    sql = f"{_SELECT} WHERE substr(repost_of, 1, 5) = 'at://' AND repost_of IN"
    return list(map(StoredPost._make, db.rows_among(sql, [name for name in ids if name.startswith("at://")])))


def from_seq(db: Database, first: int, most: int = ROWS_A_PAGE) -> list[StoredPost]:
    """In the order of storing."""
    return [StoredPost(*row) for row in db.rows(f"{_SELECT} WHERE seq >= ? ORDER BY seq LIMIT ?", first, most)]


def reposts(db: Database) -> Iterator[StoredPost]:
    last = -1
    while rows := db.rows(f"{_SELECT} WHERE seq > ? AND repost_of <> '' ORDER BY seq LIMIT ?", last, ROWS_A_PAGE):
        yield from map(StoredPost._make, rows)
        last = rows[-1][0]


def texts(db: Database, seqs: Sequence[int]) -> list[str]:
    return [text for _, text in sorted(db.rows_among("SELECT seq, text FROM posts WHERE seq IN", seqs))]


def encoded_fields(records: Sequence[dict[str, Scalar] | None]) -> list[str]:
    if all(records):
        return json.Encoder().encode_lines(records).decode().split("\n")[:-1]
    return [json.encode(record).decode() if record else "" for record in records]


def ratings_of(posts: Sequence[StoredPost]) -> Array:
    return np.array(
        [
            (post.created_at, round((post.score or 0) * SCORE_UNIT), LABELS.index(post.label), bool(post.repost_of))
            for post in posts
        ],
        RATING,
    )


def rating_columns(ratings: Array) -> dict[str, Sequence[Any]]:
    scores = np.where(ratings["label"] == UNRATED, -1, ratings["score"] + SCORE_UNIT)
    return {"label": _LABELS[ratings["label"]].tolist(), "score": _SCORES[scores].tolist()}


def remove(db: Database, posts: Iterable[StoredPost]) -> int:
    """Takes posts out of the table and of every count. Returns how many."""
    if distinct := list({post.seq: post for post in posts}.values()):
        ratings = ratings_of(distinct)
        mood.add(db, ratings, sign=-1)
        backlog.note(db, ratings["time"])
        sinks.note_changes(db, [post.id for post in distinct])
        drop(db, [post.seq for post in distinct])
    return len(distinct)


def drop(db: Database, seqs: Sequence[int]) -> int:
    """Takes posts out of the table and the index, and leaves their rollups."""
    if seqs:
        db.insert_new("gone", {"seq": seqs})
    return db.execute_among("DELETE FROM posts WHERE seq IN", seqs)


class Rescored(NamedTuple):
    """Some posts' new scores, as columns."""

    seqs: Array
    ids: Sequence[str]
    ratings: Array
    languages: Sequence[str]
    models: Sequence[int]


def to_rescore(db: Database, seqs: Array) -> list[Row]:
    """The seq, id, text, language and model of those that are still there."""
    return _among(db, "SELECT seq, id, text, language, model FROM posts WHERE seq", seqs.tolist())


def rerate(db: Database, new: Rescored, old: Array) -> int:
    """`old` are the ratings that they had, or ABSENT for those that have gone. Returns how many scores changed."""
    columns = rating_columns(new.ratings) | {"language": new.languages, "model": new.models}
    db.update("posts", "seq", new.seqs.tolist(), columns)
    changed = np.flatnonzero((new.ratings.view("<u8") != old.view("<u8")) & (old["label"] != ABSENT))
    mood.add(db, new.ratings.take(changed))
    mood.add(db, old.take(changed), sign=-1)
    backlog.note(db, old["time"][changed])
    sinks.note_changes(db, [new.ids[row] for row in changed.tolist()])
    return len(changed)
