"""What a store of format 1 needs beyond SQL: at its migration, and when its files are read again."""

import re
from collections.abc import Callable
from functools import cached_property

import numpy as np
from msgspec import structs

from analyzers.arrays import Array
from analyzers.series.columns import HOUR, IDENTITY, TALLY, TALLY_BLOCK_SECONDS
from streamer.model.addresses import topic_address
from streamer.model.events import Post
from streamer.model.identity import skeleton
from streamer.rows import EVERYTHING, Watch
from streamer.store import counters, models, mood, posts, watches
from streamer.store.database import Database
from streamer.store.posts import StoredPost

SLICE_POSTS = 300_000  # read at a time


def convert(db: Database) -> None:
    counters.put(db, "format_1_seqs", counters.get(db, "next_seq"))
    counters.put(db, "tallied_seq", counters.get(db, "next_seq"))
    counters.put(db, "format_1_alerts_until", counters.get(db, "watched_until"))
    _widen_blobs(db)
    suffixed = db.rows("SELECT id FROM posts WHERE length(id) <= 21 AND id LIKE ?", "%-" + "_" * 12)
    numbers = {(found[1],) for (name,) in suffixed if (found := re.fullmatch(r"(\d+)-[0-9a-f]{12}", name))}
    db.insert("shared_ids", "id", numbers)
    for source, partition in db.rows("SELECT DISTINCT source, part FROM rejects"):
        address = topic_address(partition.rpartition("/")[0]) if partition else source
        db.execute("UPDATE rejects SET address = ? WHERE source = ? AND part = ?", address, source, partition)
    if counters.get(db, "rescoring"):  # a rescore was killed, so two models' scores are mixed up to here
        models.note_change(db, counters.get(db, "watched_until"))
    for watch in watches.listed(db):
        if watch.name != EVERYTHING.name:
            _convert_watch(db, watch)


def _widen_blobs(db: Database) -> None:
    """No old post counts as a list of tickers. Voices stand in for speakers until the alerts job has tallied again."""

    def widened(blob: bytes, columns: np.dtype, *added: str) -> Array:
        old = np.frombuffer(blob, [column for column in columns.descr if column[0] not in added])
        rows = np.zeros(len(old), columns)
        rows[list(old.dtype.names or ())] = old
        return rows

    for (number,) in db.rows("SELECT id FROM segments"):
        identities = widened(db.value("SELECT identities FROM segments WHERE id = ?", number), IDENTITY, "is_list")
        db.execute("UPDATE segments SET identities = ? WHERE id = ?", identities.tobytes(), number)
    which = "watch = ? AND subject = ? AND start = ?"
    for key in db.rows("SELECT watch, subject, start FROM tallies"):
        tally = widened(db.value(f"SELECT minutes FROM tallies WHERE {which}", *key), TALLY, "speakers", "language")
        tally["speakers"] = tally["voices"]
        db.execute(f"UPDATE tallies SET minutes = ? WHERE {which}", tally.tobytes(), *key)
    counters.put(db, "format_1_tallies", 1)


def _convert_watch(db: Database, watch: Watch) -> None:
    """Words with a colon in them stay words, and its rollups are counted from the posts that are kept."""
    from analyzers.search.query_parser import parse, with_fields_quoted, without_authors  # these load numba
    from analyzers.search.query_set import QuerySet
    from analyzers.series.sums import moods_by_run
    from streamer.store.time_slices import matched, periods_with_posts, slices

    watch = structs.replace(watch, query=with_fields_quoted(watch.query))
    db.execute("UPDATE watches SET query = ? WHERE name = ?", watch.query, watch.name)
    query = without_authors(parse(watch.query), watch.muted)
    for since, until in slices(db, periods_with_posts(db, TALLY_BLOCK_SECONDS), SLICE_POSTS):
        ratings = matched(db, QuerySet([query]), since - since % HOUR, until).ratings
        starts, sums = moods_by_run(ratings, ratings["time"] // HOUR * HOUR)
        mood.clear_watch_hours(db, [watch.name], since - since % HOUR, until)
        mood.save_watch_hours(db, [watch.name] * len(starts), starts, sums)


class Format1Posts:
    """Finds a record's post by its text, for when format 1 read the record in another way and gave it another id."""

    def __init__(self, db: Database) -> None:
        self._db = db

    @cached_property
    def _by_text(self) -> tuple[Array, Array]:
        """Hashes of the texts, in order, and the posts' seqs."""
        end, first, found = counters.get(self._db, "format_1_seqs"), 0, [np.empty((0, 2), np.int64)]
        while first < end and (page := posts.from_seq(self._db, first)):
            pairs = [(hash(skeleton(post.text)), post.seq) for post in page if not post.source]
            found.append(np.array(pairs, np.int64).reshape(-1, 2))
            first = page[-1].seq + 1
        hashes, seqs = np.concatenate(found).T
        order = np.argsort(hashes, kind="stable")
        return hashes[order], seqs[order]

    def take(self, post: Post, is_taken: Callable[[int], bool]) -> StoredPost | None:
        """One that no record has claimed yet; of several, the one of the same time."""
        (hashes, seqs), key = self._by_text, hash(skeleton(post.text))
        same = [
            seq
            for seq in seqs[hashes.searchsorted(key) : hashes.searchsorted(key, "right")].tolist()
            if not is_taken(seq)
        ]
        unclaimed = [known for known in posts.by_seq(self._db, same) if not known.source]
        return min(unclaimed, key=lambda known: known.created_at != post.created_at, default=None)
