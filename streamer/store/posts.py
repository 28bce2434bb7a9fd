"""Posts. Whatever adds or removes one changes the rollups and the jobs' backlog with it."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np

from analyzers.arrays import Array
from analyzers.series.columns import ABSENT, LABELS, RATING, SCORE_UNIT, UNRATED
from analyzers.text.characters import composed
from streamer.model.events import Posts
from streamer.store import backlog, counters, mood, segments
from streamer.store.database import Database
from streamer.store.segments import Columns

ROW_NUMBER_DIGITS = 8


class StoredPost(NamedTuple):
    seq: int
    id: str
    created_at: int
    author: str
    text: str
    language: str
    label: str
    score: float | None
    model: int
    repost_of: str


class Scored(NamedTuple):
    """A batch that is ready to store: the table's columns, less `seq`, and its segment."""

    table: dict[str, Sequence[Any]]
    columns: Columns


# Rows share these objects, which spares making a new one for each post.
_LABELS = np.array(LABELS, object)
_SCORES = np.array([*(score / SCORE_UNIT for score in range(-SCORE_UNIT, SCORE_UNIT + 1)), None], object)
_SELECT = f"SELECT {', '.join(StoredPost._fields)} FROM posts"


def by_seq(db: Database, seqs: Sequence[int]) -> list[StoredPost]:
    """In the order asked for, less any that are gone."""
    found = {row[0]: StoredPost(*row) for row in db.rows_among(f"{_SELECT} WHERE seq IN", seqs)}
    return [found[seq] for seq in seqs if seq in found]


def by_id(db: Database, ids: Sequence[str]) -> list[StoredPost]:
    found = {row[1]: StoredPost(*row) for row in db.rows_among(f"{_SELECT} WHERE id IN", ids)}
    return [found[name] for name in ids if name in found]


def texts(db: Database, seqs: Sequence[int]) -> list[str]:
    return [text for _, text in sorted(db.rows_among("SELECT seq, text FROM posts WHERE seq IN", seqs))]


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


def add(db: Database, scored: Scored) -> int:
    """Stores the posts that are new, and returns how many were."""
    table, (ratings, identities, blocks) = scored.table, scored.columns
    ratings, identities = ratings.copy(), identities.copy()  # the transaction may be tried again
    first = counters.take_seqs(db, len(ratings))
    identities["seq"] = np.arange(first, first + len(ratings))
    edited = _remove_edited(db, table)
    inserted = db.insert_new("posts", {"seq": range(first, first + len(ratings)), **table})
    if inserted < len(ratings):
        inserted += _add_id_clashes(db, first, table)
    refused = _refuse_deleted(db, first, ratings, identities)
    if inserted - refused < len(ratings):
        ratings["label"][_not_inserted(db, first, len(ratings))] = ABSENT
    new = ratings[ratings["label"] != ABSENT]
    segments.save(db, Columns(ratings, identities, blocks))
    mood.add(db, new)
    backlog.note(db, new["time"])
    counters.add(db, "duplicates", len(ratings) - inserted)
    counters.add(db, "late", max(int((new["time"] < counters.get(db, "watched_until")).sum()) - edited, 0))
    return len(new) - edited


def _not_inserted(db: Database, first: int, count: int) -> list[int]:
    """The rows of the latest batch that are not in the table."""
    kept = {seq - first for (seq,) in db.rows("SELECT seq FROM posts WHERE seq >= ?", first)}
    return [row for row in range(count) if row not in kept]


def _add_id_clashes(db: Database, first: int, table: dict[str, Sequence[Any]]) -> int:
    """Many exports number their rows from 1. A post that shares only such a number with another gets a new id."""
    ids = table["id"]
    numbered = [
        row for row in _not_inserted(db, first, len(ids)) if len(ids[row]) <= ROW_NUMBER_DIGITS and ids[row].isdecimal()
    ]
    stored = {post.id: post for post in by_id(db, [ids[row] for row in numbered])}
    authors, renamed = table.get("author", [""] * len(ids)), {}
    for row in numbered:
        other, text, author = stored[ids[row]], table["text"][row], authors[row]
        if (
            other.text != text
            and other.created_at != table["created_at"][row]
            and (other.author != author or not author)
        ):
            renamed[row] = _suffixed_id(other.id, author, text)
    columns = {name: [column[row] for row in renamed] for name, column in table.items()}
    return db.insert_new("posts", columns | {"seq": [first + row for row in renamed], "id": [*renamed.values()]})


def _suffixed_id(number: str, author: str, text: str) -> str:
    return f"{number}-{blake2b(repr((author, text)).encode(), digest_size=6).hexdigest()}"


def _remove_edited(db: Database, table: dict[str, Sequence[Any]]) -> int:
    if "version" not in table:
        return 0
    versions = {name: version for name, version in zip(table["id"], table["version"], strict=True) if version}
    stored = db.rows_among("SELECT seq, id, version FROM posts WHERE id IN", list(versions))
    return remove(db, [seq for seq, name, version in stored if version < versions[name]])


def _refuse_deleted(db: Database, first: int, ratings: Array, identities: Array) -> int:
    """A deletion may arrive before its post, and a replay must not bring an erased author back."""
    # Pruned posts leave no id behind, so one of their time cannot be told from a replay.
    refused = (
        db.execute("DELETE FROM posts WHERE seq >= ? AND created_at < ?", first, horizon)
        if ratings["time"].min() < (horizon := counters.get(db, "pruned_before"))
        else 0
    )
    counters.add(db, "too_old", refused)
    if db.value("SELECT 1 FROM deleted_ids LIMIT 1"):
        refused += db.execute(
            "DELETE FROM posts WHERE seq >= ? AND EXISTS (SELECT 1 FROM deleted_ids AS d WHERE d.id IN "
            "(posts.id, posts.alias))",
            first,
        )
    if db.value("SELECT 1 FROM erased_authors LIMIT 1"):
        for author, until in db.rows_among(
            "SELECT author, at FROM erased_authors WHERE author IN", np.unique(identities["author"]).tolist()
        ):
            seqs = identities["seq"][(identities["author"] == author) & (ratings["time"] <= until)]
            refused += db.execute_many("DELETE FROM posts WHERE seq = ?", [(seq,) for seq in seqs.tolist()])
    return refused


def remove(db: Database, seqs: Sequence[int]) -> int:
    """Takes posts out of the table and of every count."""
    posts = by_seq(db, seqs)
    if posts:
        ratings = ratings_of(posts)
        mood.add(db, ratings, sign=-1)
        backlog.note(db, ratings["time"])
        drop(db, [post.seq for post in posts])
    return len(posts)


def withdraw(db: Database, earlier: Posts) -> None:
    """Removes the stored posts that have these ids and texts."""
    wanted = {}
    for post in earlier:
        text = composed(post.text)
        wanted[post.id] = wanted[_suffixed_id(post.id, post.author, text)] = text
    remove(db, [post.seq for post in by_id(db, list(wanted)) if post.text == wanted[post.id]])


def drop(db: Database, seqs: Sequence[int]) -> int:
    """Takes posts out of the table and the index, and leaves their rollups."""
    rows = [(seq,) for seq in seqs]
    db.execute_many("INSERT INTO gone VALUES (?) ON CONFLICT DO NOTHING", rows)
    return db.execute_many("DELETE FROM posts WHERE seq = ?", rows)


def delete(db: Database, ids: Sequence[str]) -> None:
    """Honours deletions, now and whenever the posts arrive."""
    if ids:
        db.execute_many("INSERT INTO deleted_ids VALUES (?) ON CONFLICT DO NOTHING", [(name,) for name in ids])
        found = {
            seq
            for column in ("id", "alias <> '' AND alias")
            for (seq,) in db.rows_among(f"SELECT seq FROM posts WHERE {column} IN", ids)
        }
        counters.add(db, "deleted", remove(db, sorted(found)))


def erase_later(db: Database, authors: dict[int, int]) -> None:
    """Notes whose posts must go, up to what time. Finding them takes a pass over the store, so a job does it."""
    db.execute_many(
        "INSERT INTO erased_authors VALUES (?, ?, 1) ON CONFLICT (author) DO UPDATE SET at = "
        "excluded.at, pending = 1 WHERE excluded.at > erased_authors.at",
        authors.items(),
    )


def pending_erasures(db: Database) -> dict[int, int]:
    return dict(db.rows("SELECT author, at FROM erased_authors WHERE pending = 1"))


def finish_erasures(db: Database, authors: dict[int, int], seqs: Sequence[int]) -> int:
    db.execute_many("UPDATE erased_authors SET pending = 0 WHERE author = ? AND at = ?", authors.items())
    counters.add(db, "deleted", removed := remove(db, seqs))
    return removed


def rerate(db: Database, posts: Sequence[StoredPost], ratings: Array, languages: Sequence[str], model: int) -> None:
    columns = rating_columns(ratings)
    rows = zip(
        columns["label"], columns["score"], languages, [model] * len(posts), (post.seq for post in posts), strict=True
    )
    db.execute_many("UPDATE posts SET label = ?, score = ?, language = ?, model = ? WHERE seq = ?", rows)
    mood.add(db, ratings)
    mood.add(db, ratings_of(posts), sign=-1)
    backlog.note(db, ratings["time"])
