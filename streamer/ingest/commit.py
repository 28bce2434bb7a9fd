"""The one place where a batch is committed."""

import logging
from contextlib import suppress

from analyzers.search.query_parser import author_keys
from streamer.model.events import SourceBatch
from streamer.queries.scorers import remember
from streamer.rows import Totals
from streamer.scoring.scorer import Scorer
from streamer.store import admission, counters, cursors, deletions, gaps, models, mood, rejects
from streamer.store.admission import Scored
from streamer.store.database import Database, StoreUnavailableError
from streamer.store.format_1 import Format1Posts

log = logging.getLogger(__name__)


class Committer:
    def __init__(self, db: Database, scorer: Scorer) -> None:
        self._db, self.totals, self._format_1_posts = db, Totals(), Format1Posts(db)
        with db.writing():
            before, self.models = models.current(db), [models.number_of(db, name) for name in scorer.model_names]
            remember(db, scorer)
            if before not in (None, scorer.description) and (latest := mood.extent(db)[1]):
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
            admission.withdraw(db, batch.withdrawn)
            earlier = self._format_1_posts if batch.was_in_format_1 else None
            new = sum(admission.admit(db, scored, earlier) for scored in parts)
            counters.add(db, "duplicates", len(batch.posts) - sum(len(scored.posts) for scored in parts))
            deletions.delete(db, batch.deletions)
            if batch.erasures:
                keys = author_keys([erasure.author for erasure in batch.erasures]).tolist()
                deletions.erase_later(db, {key: erasure.at for key, erasure in zip(keys, batch.erasures, strict=True)})
            if batch.stale_rejects:
                rejects.remove_from(db, *batch.stale_rejects)
            rejects.save(db, batch.rejects)
            counters.add(db, "lost", batch.lost)
            gaps.save(db, batch.gaps)
        with suppress(StoreUnavailableError):  # the batch is in, and must not be tried again
            db.checkpoint()
        self.totals.posts += new
        self.totals.known += len(batch.posts) - new
        self.totals.rejected += len(batch.rejects)
        self.totals.progress = batch.progress
        if batch.rejects and not self.totals.first_reject:
            self.totals.first_reject = batch.rejects[0].reason
