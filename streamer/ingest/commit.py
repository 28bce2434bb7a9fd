"""The one place where a batch is committed."""

import logging
from contextlib import suppress

from analyzers.search.query_parser import author_keys
from streamer.model.events import SourceBatch
from streamer.rows import Totals
from streamer.store import counters, cursors, models, mood, posts, rejects
from streamer.store.database import Database, StoreUnavailableError
from streamer.store.posts import Scored

log = logging.getLogger(__name__)


class Committer:
    def __init__(self, db: Database, model_description: str) -> None:
        self._db, self.totals = db, Totals()
        with db.writing():
            before, self.model = models.current(db), models.number_of(db, model_description)
            counters.put(db, "model", self.model)
            if before not in (None, model_description) and (latest := mood.extent(db)[1]):
                models.note_change(db, counters.get(db, "watched_until") or latest)
                log.warning(
                    "this store was scored with %s, so baselines start afresh; `moodwatch rescore` updates its history",
                    before,
                )

    def commit(self, batch: SourceBatch, parts: list[Scored]) -> None:
        """Cursors, posts, rollups, index and rejects: all of them, or none."""
        db = self._db
        with db.writing():
            for previous, cursor in batch.cursors:
                cursors.move(db, previous, cursor)
            posts.withdraw(db, batch.withdrawn)
            new = sum(posts.add(db, scored) for scored in parts)
            posts.delete(db, [deletion.id for deletion in batch.deletions])
            if batch.erasures:
                keys = author_keys([erasure.author for erasure in batch.erasures]).tolist()
                posts.erase_later(db, {key: erasure.at for key, erasure in zip(keys, batch.erasures, strict=True)})
            if batch.rereads:
                rejects.remove(db, [reject for reject in rejects.kept(db) if reject.source == batch.rereads])
            rejects.save(db, batch.rejects)
            counters.add(db, "lost", batch.lost)
        with suppress(StoreUnavailableError):  # the batch is in, and must not be tried again
            db.checkpoint()
        self.totals.posts += new
        self.totals.known += len(batch.posts) - new
        self.totals.rejected += len(batch.rejects)
        self.totals.progress = batch.progress
        if batch.rejects and not self.totals.first_reject:
            self.totals.first_reject = batch.rejects[0].reason
