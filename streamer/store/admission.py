"""Takes a batch of posts into the store, by the rule in `model/identity.py`.

Nearly every post is new and goes straight in. Only edits, and posts whose id is taken, are looked at one by one.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from analyzers.arrays import Array, any_set
from streamer.model import identity
from streamer.model.events import AUTHOR_ID, Post, Posts
from streamer.store import (
    backlog,
    corrections,
    counters,
    deletions,
    models,
    mood,
    posts,
    pruned,
    segments,
    sinks,
    sources,
)
from streamer.store.database import Database
from streamer.store.format_1 import Format1Posts
from streamer.store.posts import StoredPost
from streamer.store.segments import Columns


class Scored(NamedTuple):
    """A batch that is ready to store."""

    posts: Posts
    table: dict[str, Sequence[Any] | int]  # the table's columns, less `seq` and `source`
    columns: Columns


def admit(db: Database, scored: Scored, earlier: Format1Posts | None = None) -> int:
    """Stores the posts that are new or edited, and returns how many were new.

    `earlier` is given if store format 1 read the same records, and may have stored them under other ids.
    """
    return _Admission(db, _with_corrections(db, scored), earlier).run()


def _with_corrections(db: Database, scored: Scored) -> Scored:
    """For posts that are read again."""
    if not (labels := corrections.labels_among(db, scored.posts.id, scored.posts.text)):
        return scored
    ratings, rows = scored.columns.ratings.copy(), list(labels)
    ratings[rows] = corrections.with_labels(ratings[rows], list(labels.values()))
    scored_by = np.broadcast_to(scored.table["model"], len(ratings)).copy()
    scored_by[rows] = models.number_of(db, corrections.SCORED_BY)
    table = scored.table | posts.rating_columns(ratings) | {"model": scored_by.tolist()}
    return Scored(scored.posts, table, scored.columns._replace(ratings=ratings))


def withdraw(db: Database, earlier: Posts) -> None:
    """Removes the posts that a reading of these records stored. Unlike deleted ones, they may come again."""
    records = list(earlier)
    stored = posts.with_ids(db, [name for post in records for name in identity.possible_ids(post)])
    posts.remove(
        db,
        [
            found
            for post in records
            for name in identity.possible_ids(post)
            if (found := stored.get(name)) and found.text == post.text and found.source in (post.source, "")
        ],
    )


class _Admission:
    def __init__(self, db: Database, scored: Scored, earlier: Format1Posts | None) -> None:
        self._db, self._batch, self._columns, self._earlier = db, scored.posts, scored.columns, earlier
        self._first = counters.take_seqs(db, count := len(scored.posts))
        self._sources = {address: sources.number_of(db, address) for address in set(self._batch.source)}
        numbers = list(self._sources.values())
        self._table = {"seq": range(self._first, self._first + count), **scored.table} | {
            "source": numbers[0] if len(numbers) == 1 else [self._sources[address] for address in self._batch.source]
        }
        self._is_stored = np.zeros(count, bool)
        self._replaced: dict[int, StoredPost] = {}  # by seq
        self._filled: dict[int, tuple[StoredPost, Post]] = {}

    def run(self) -> int:
        db, times = self._db, self._columns.ratings["time"]
        too_old = pruned.includes(db, times)  # pruned posts leave no id behind, so these cannot be told from replays
        allowed = ~too_old & ~deletions.are_deleted(db, self._batch)
        allowed &= ~deletions.are_erased(db, self._batch, self._columns.identities, self._columns.fields.get(AUTHOR_ID))
        self._insert(np.flatnonzero(allowed & ~self._needs_a_look()))
        self._resolve(np.flatnonzero(allowed & ~self._is_stored).tolist())

        identities = self._columns.identities.copy()  # the transaction may be tried again
        identities["seq"] = np.arange(self._first, self._first + len(identities))
        new = self._columns._replace(identities=identities).only(self._is_stored)
        segments.save(db, new)
        mood.add(db, new.ratings)
        backlog.note(db, new.ratings["time"])
        late = int((new.ratings["time"] < counters.get(db, "watched_until")).sum())
        counters.add(db, "late", max(late - len(self._replaced), 0))
        counters.add(db, "too_old", int(too_old.sum()))
        counters.add(db, "duplicates", int((allowed & ~self._is_stored).sum()))
        return len(new.ratings) - len(self._replaced)

    def _needs_a_look(self) -> Array:
        """Marks the posts that may be stored under another id than their own."""
        batch, needed = self._batch, np.full(len(self._batch), self._earlier is not None)
        if any_set(batch.alias):
            needed |= list(map(identity.is_row, batch.alias))
        if self._db.value("SELECT 1 FROM shared_ids LIMIT 1"):
            shared = {name for (name,) in self._db.rows_among("SELECT id FROM shared_ids WHERE id IN", batch.id)}
            needed |= list(map(shared.__contains__, batch.id))
        return needed

    def _insert(self, rows: Array, ids: list[str] | None = None) -> None:
        """Skips the posts whose id is taken."""
        if not len(rows):
            return
        table = self._table
        if ids or len(rows) < len(self._batch):
            table = {
                name: column if isinstance(column, int) else [column[row] for row in rows.tolist()]
                for name, column in table.items()
            }
        if self._db.insert_new("posts", table | {"id": ids} if ids else table) == len(rows):
            self._is_stored[rows] = True
        else:
            stored = self._db.rows("SELECT seq FROM posts WHERE seq >= ?", self._first)
            self._is_stored[[seq - self._first for (seq,) in stored]] = True

    def _resolve(self, rows: list[int]) -> None:
        if not rows:
            return
        db, waiting = self._db, self._batch.at(rows)
        self._by_id = posts.with_ids(db, {post.id for post in waiting})
        self._by_alias = posts.with_aliases(db, {post.alias for post in waiting if identity.is_row(post.alias)})
        others = [post for post in waiting if not ((held := self._by_id.get(post.id)) and held.text == post.text)]
        self._by_id |= posts.with_ids(db, {name for post in others for name in identity.possible_ids(post)[1:]})
        self._claimed: dict[str, Post] = {}  # by the id that each of this batch's posts is about to get
        chosen = {row: name for row, post in zip(rows, waiting, strict=True) if (name := self._id_for(post))}

        self._fill_in()
        posts.remove(db, self._replaced.values())
        shared = {(post.id,) for name, post in self._claimed.items() if name != post.id}
        db.insert("shared_ids", "id", shared, "DO NOTHING")
        self._insert(np.array(list(chosen), np.int64), list(chosen.values()))

    def _id_for(self, post: Post) -> str | None:
        """The id to store a post under, or None for a duplicate."""
        if known := self._stored_version(post):
            if not self._replaces(post, known):
                if not known.source:
                    self._filled.setdefault(known.seq, (known, post))
                return None
            self._replaced[known.seq] = known
            name = known.id
        else:
            holder = self._claimed.get(post.id)
            if holder and not identity.is_row(post.alias) and (holder.text == post.text or _is_platforms(post)):
                return None
            if self._earlier and (misread := self._earlier.take(post, self._is_settled)):
                self._replaced[misread.seq] = misread
            name = identity.suffixed_id(post) if holder or post.id in self._by_id else post.id
        return name if self._claimed.setdefault(name, post) is post else None

    def _stored_version(self, post: Post) -> StoredPost | None:
        """The stored post that is the same post, perhaps in another version."""
        holder = self._by_id.get(post.id)
        if identity.is_row(post.alias):
            is_from_format_1 = (
                holder and not holder.source and (holder.text == post.text or holder.created_at == post.created_at)
            )
            return self._by_alias.get(post.alias) or (holder if is_from_format_1 else None)
        if holder and (holder.text == post.text or _is_platforms(post)):
            return holder
        candidates = [known for name in identity.possible_ids(post) if (known := self._by_id.get(name))]
        exact = next((known for known in candidates if known.text == post.text), None)
        return exact or next((known for known in candidates if self._is_garbled(known, post)), None)

    def _is_settled(self, seq: int) -> bool:
        return seq in self._replaced or seq in self._filled

    def _is_garbled(self, known: StoredPost, post: Post) -> bool:
        is_free = not known.source and not self._is_settled(known.seq)
        return is_free and identity.skeleton(known.text) == identity.skeleton(post.text)

    def _replaces(self, post: Post, known: StoredPost) -> bool:
        if known.seq >= self._first:  # it came earlier in this batch, which holds only the latest versions
            return False
        if identity.is_row(post.alias) and not known.alias:
            return known.text != post.text
        if identity.trusted_name(post.id, post.alias):
            return identity.supersedes(post, known)
        was_misdated = not known.source and not post.is_undated and known.created_at != post.created_at
        return known.text != post.text or (
            was_misdated and self._earlier is not None and not self._is_settled(known.seq)
        )

    def _fill_in(self) -> None:
        """Gives posts of store format 1 the source, link and fields of their records."""
        filled = [(known, post) for known, post in self._filled.values() if known.seq not in self._replaced]
        encoded = posts.encoded_fields([post.fields for _, post in filled])
        self._db.execute_many(
            "UPDATE posts SET source = ?, url = ?, fields = ?, alias = ? WHERE seq = ?",
            [
                (self._sources[post.source], post.url, fields, known.alias or post.alias, known.seq)
                for (known, post), fields in zip(filled, encoded, strict=True)
            ],
        )
        self._db.insert("changed", "seq", [(known.seq,) for known, _ in filled], "DO NOTHING")
        sinks.note_changes(self._db, [known.id for known, _ in filled])


def _is_platforms(post: Post) -> bool:
    return identity.trusted_name(post.id, post.alias) == post.id
