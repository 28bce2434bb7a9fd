"""Scores the stored posts again with other models."""

from collections.abc import Callable

from analyzers.text.language import CODES
from streamer.ingest.batches import ratings_of
from streamer.jobs.alerts import AlertJob
from streamer.jobs.compaction import rebuild
from streamer.jobs.terms import TermJob
from streamer.model.batch_size import batch_slices
from streamer.scoring.scorer import Scorer
from streamer.store import counters, models, posts, segments
from streamer.store.database import Database


def rescore(db: Database, scorer: Scorer, on_progress: Callable[[int], None]) -> int:
    """Alerts pause meanwhile, since a store that is half rescored would look like a shift in mood."""
    done = 0
    with db.job_lock("upkeep", wait=True), db.job_lock("alerts", wait=True):
        with db.writing():
            model = models.number_of(db, scorer.description)
            counters.put(db, "rescoring", 1)  # it keeps them paused if this is cut short
        for header in segments.headers(db):
            with db.writing():
                done += _rescore_segment(db, header, scorer, model)
            on_progress(done)
        with db.writing():
            horizon = counters.get(db, "pruned_before")
            models.forget_changes(db, horizon)
            if horizon:
                models.note_change(db, horizon)
            counters.put(db, "model", model)
            counters.put(db, "rescoring", 0)
        AlertJob(db).revise()
    TermJob(db).finish()
    return done


def _rescore_segment(db: Database, header: segments.SegmentHeader, scorer: Scorer, model: int) -> int:
    kept = posts.by_seq(db, segments.Segment(db, header).seqs_within().tolist())
    for part in batch_slices(texts := [post.text for post in kept]):
        some = kept[part]
        analysis, old = scorer.analyzer.analyze(texts[part], [post.language for post in some]), posts.ratings_of(some)
        ratings = ratings_of(analysis, old["time"], old["repost"])
        posts.rerate(db, some, ratings, CODES[analysis.languages].tolist(), model)
    rebuild(db, [header])
    return len(kept)
