"""Deleted posts and erased authors. Both are remembered, so that a replay does not bring them back."""

from collections.abc import Mapping, Sequence

import numpy as np

from analyzers.arrays import Array
from analyzers.search.fields import FieldColumn, keys_by_post
from analyzers.search.query_parser import author_keys
from streamer.model import identity
from streamer.model.events import REPOSTED_AUTHOR, Deletion, Posts
from streamer.store import counters, posts
from streamer.store.database import Database
from streamer.store.posts import StoredPost


def delete(db: Database, deletions: Sequence[Deletion]) -> None:
    """Honours deletions, now and whenever the posts arrive."""
    if not deletions:
        return
    db.insert(
        "deleted_ids",
        "id, version",
        [(one.id, one.version) for one in deletions if identity.is_trusted(one.id)],
        "(id) DO UPDATE SET version = excluded.version WHERE excluded.version > deleted_ids.version",
    )
    by_id = posts.with_ids(db, {name for one in deletions for name in (one.id, one.own_id) if name})
    by_alias = posts.with_aliases(db, {one.id for one in deletions})
    found = [post for one in deletions if (post := _deleted_by(one, by_id, by_alias))]
    tombstones = {one.id: one.version for one in deletions if one.id.startswith(identity.KEY_PREFIX)}
    found += [post for post in posts.all_with_aliases(db, tombstones) if post.version <= tombstones[post.alias]]
    found += posts.bluesky_reposts_of(db, [one.id for one in deletions])
    counters.add(db, "deleted", posts.remove(db, found))


def _deleted_by(one: Deletion, by_id: dict[str, StoredPost], by_alias: dict[str, StoredPost]) -> StoredPost | None:
    if one.id.startswith(identity.KEY_PREFIX):  # a tombstone that came before any change had named its table
        row = by_id.get(one.own_id)
        return row if row and identity.is_row(row.alias) and row.source == one.source else None
    if not identity.is_trusted(one.id):  # it holds only within its own file or topic
        return post if (post := by_id.get(one.id)) and post.source in (one.source, "") else None
    if post := by_alias.get(one.id) or by_id.get(one.id):
        return post if post.version <= one.version else None
    old = by_id.get(one.own_id)  # a row, as store format 1 kept it
    return old if old and not old.source and one.text in ("", old.text) else None


def are_deleted(db: Database, batch: Posts) -> Array:
    deleted = np.zeros(len(batch), bool)
    if db.value("SELECT 1 FROM deleted_ids LIMIT 1"):
        originals = [name if name.startswith("at://") else "" for name in batch.repost_of]
        for names in (batch.id, batch.alias, originals):
            sql = "SELECT id, version FROM deleted_ids WHERE id IN"
            versions: dict[str, int] = dict(db.rows_among(sql, list(filter(identity.is_trusted, names))))
            if versions:
                # A row that is made again in the tick of its deletion is kept.
                deleted |= [version < versions.get(name, 0) for name, version in zip(names, batch.version, strict=True)]
    return deleted


def erase_later(db: Database, authors: Mapping[int, int]) -> None:
    """Notes whose posts must go, up to what time. Finding them takes a pass over the store, so a job does it."""
    db.insert(
        "erased_authors",
        "author, at, pending, has_texts",
        [(author, at, 1, 1) for author, at in authors.items()],
        "(author) DO UPDATE SET at = excluded.at, pending = 1 WHERE excluded.at > erased_authors.at",
    )


def pending_erasures(db: Database) -> dict[int, int]:
    return dict(db.rows("SELECT author, at FROM erased_authors WHERE pending = 1"))


def erase(db: Database, authors: Mapping[int, int], identities: Array) -> int:
    """Removes the posts, and ends these authors' erasures. Returns how many posts there were.

    A hash of each text stays, since a replay of a post with no time cannot be told from a new one by its time.
    """
    db.execute_many("UPDATE erased_authors SET pending = 0 WHERE author = ? AND at = ?", authors.items())
    stored = {post.seq: post for post in posts.by_seq(db, identities["seq"].tolist())}
    texts = [
        (author, text_key, stored[seq].created_at)
        for seq, author, text_key in identities[["seq", "author", "text_key"]].tolist()
        if seq in stored
    ]
    db.insert(
        "erased_texts",
        "author, text_key, at",
        texts,
        "(author, text_key) DO UPDATE SET at = excluded.at WHERE excluded.at > erased_texts.at",
    )
    reposters = {(author, 0, 0, 1) for author, _, _ in texts}
    db.insert("erased_authors", "author, at, pending, has_texts", reposters, "DO NOTHING")
    counters.add(db, "deleted", removed := posts.remove(db, stored.values()))
    db.execute_many("DELETE FROM corrections WHERE id = ?", [(post.id,) for post in stored.values()])
    posts.drop(db, identities["seq"].tolist())  # format 1 left the words of refused posts in its segments
    return removed


def reposted_author(repost_of: str, fields: Mapping[str, object] | None) -> str:
    return repost_of if repost_of.startswith("@") else str((fields or {}).get(REPOSTED_AUTHOR, ""))


def are_erased(db: Database, batch: Posts, identities: Array, account_column: FieldColumn | None) -> Array:
    """Marks replays of erased posts, and reposts that carry an erased author's text."""
    erased = np.zeros(len(batch), bool)
    if not db.value("SELECT 1 FROM erased_authors LIMIT 1"):
        return erased
    authors, times, undated = identities["author"], np.array(batch.created_at), np.array(batch.is_undated)
    reposts = np.flatnonzero(list(map(bool, batch.repost_of)))
    originals = author_keys([reposted_author(batch.repost_of[row], batch.fields[row]) for row in reposts])
    accounts = keys_by_post([account_column] if account_column else [], len(batch))
    sql = "SELECT author, at, has_texts FROM erased_authors WHERE author IN"
    for author, until, has_texts in db.rows_among(sql, np.union1d(np.append(authors, accounts), originals).tolist()):
        theirs = np.flatnonzero((authors == author) | ((accounts == author) & (accounts != 0)))
        texts: dict[int, int] = dict(db.rows("SELECT text_key, at FROM erased_texts WHERE author = ?", author))
        last_erased = np.array([texts.get(key, 0) for key in identities["text_key"][theirs].tolist()], np.int64)
        # Format 1 kept no hashes, so any undated post may be one that it erased.
        may_be_replay = undated[theirs] & ((last_erased > 0) | (not has_texts))
        erased[theirs] |= (times[theirs] <= np.maximum(until, last_erased)) | may_be_replay
        erased[reposts[originals == author]] |= until > 0
    return erased


def count_erased(db: Database) -> int:
    """Of the accounts whose erasure is complete."""
    return int(db.value("SELECT count(*) FROM erased_authors WHERE pending = 0"))
