"""Scores the stored posts again with other models."""

from collections.abc import Callable
from itertools import zip_longest

import numpy as np

from analyzers.series.columns import MINUTE, TALLY_BLOCK_SECONDS
from analyzers.text.language import CODES
from streamer.ingest.batches import ratings_of
from streamer.jobs.alerts import AlertJob
from streamer.jobs.compaction import rebuild
from streamer.jobs.terms import TermJob
from streamer.model.batch_size import batch_slices
from streamer.queries.scorers import remember
from streamer.scoring.scorer import Scorer
from streamer.store import backlog, corrections, counters, models, posts, pruned, segments
from streamer.store.database import Database
from streamer.store.time_slices import periods_with_posts


def rescore(db: Database, scorer: Scorer, on_progress: Callable[[int], None]) -> int:
    """Goes through the posts in order of time. Alerts wait meanwhile.

    Where new scores meet old, each transaction leaves a change of model, across which detectors compare nothing.
    So if this is cut short, alerts go on at once and take the seam for no shift.
    """
    done = changed = reached = 0
    with db.job_lock("upkeep", wait=True), db.job_lock("alerts", wait=True):
        with db.writing():
            numbers, earlier_changes = (
                [models.number_of(db, name) for name in scorer.model_names],
                set(models.changes(db)),
            )
        headers = sorted(segments.headers(db), key=lambda header: header.first_time)
        for header, following in zip_longest(headers, headers[1:]):
            with db.writing():
                count, changes = _rescore_segment(db, header, scorer, numbers)
                done, changed, reached = done + count, changed + changes, max(reached, header.last_time + MINUTE)
                if changed:
                    models.set_changes(db, earlier_changes | {following.first_time if following else reached, reached})
                    counters.put(db, "rescoring", 1)
            on_progress(done)
        with db.writing():
            models.set_changes(db, _changes_after(db, earlier_changes))
            remember(db, scorer)
            counters.put(db, "rescoring", 0)
            counters.put(db, "format_1_alerts_until", 0)
            backlog.note(db, np.array(periods_with_posts(db, TALLY_BLOCK_SECONDS)[:1]), ("alerts",))
        AlertJob(db).revise()
    TermJob(db).finish()
    return done


def _changes_after(db: Database, earlier: set[int]) -> set[int]:
    """The rollups of pruned days keep the scores that they had."""
    horizon = pruned.horizon(db)
    return {at for at in earlier if at < horizon} | ({horizon} if horizon else set())


def _rescore_segment(
    db: Database, header: segments.SegmentHeader, scorer: Scorer, numbers: list[int]
) -> tuple[int, int]:
    """Returns its posts, and how many of their scores changed."""
    stored, changed = posts.by_seq(db, segments.Segment(db, header).seqs_within().tolist()), 0
    kept = [post for post in stored if post.scored_by != corrections.SCORED_BY]
    for part in batch_slices(texts := [post.text for post in kept]):
        some = kept[part]
        analysis, scored_by = scorer.analyze(texts[part], [post.language for post in some])
        old = posts.ratings_of(some)
        ratings = ratings_of(analysis, old["time"], old["repost"])
        changed += posts.rerate(
            db, some, ratings, CODES[analysis.languages].tolist(), np.take(numbers, scored_by).tolist()
        )
    rebuild(db, [header])
    return len(stored), changed
