"""Scores the stored posts again with other models."""

from collections.abc import Callable
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array
from analyzers.series.columns import ABSENT, MINUTE, TALLY_BLOCK_SECONDS
from analyzers.series.voices import ticker_lists
from analyzers.text.language import CODES
from streamer.ingest.batches import ratings_of
from streamer.jobs.alerts import AlertJob
from streamer.jobs.terms import TermJob
from streamer.model.batch_size import batch_slices
from streamer.model.overlap import map_ahead
from streamer.queries.scorers import remember
from streamer.scoring.scorer import Scorer
from streamer.store import backlog, corrections, counters, models, posts, pruned, segments
from streamer.store.database import Database
from streamer.store.posts import Rescored
from streamer.store.segments import Segment, SegmentHeader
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
        scored = map_ahead(lambda header: _scored(db, header, scorer, numbers), headers)
        for header, following, parts in zip_longest(headers, headers[1:], scored):
            with db.writing():
                count, changes = _save(db, header, parts)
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


class _Part(NamedTuple):
    places: Array  # in their segment
    posts: Rescored
    is_list: Array


def _scored(db: Database, header: SegmentHeader, scorer: Scorer, numbers: list[int]) -> list[_Part]:
    """A segment's posts with their new scores, less those that the user has corrected."""
    with db.reading():
        segment = Segment(db, header)
        order = np.argsort(every := segment.identities["seq"])
        old, rows = segment.ratings, posts.to_rescore(db, np.sort(segment.seqs_within()))
        corrected = models.known_number(db, corrections.SCORED_BY)
    kept, parts = [row for row in rows if row[-1] != corrected], []
    seqs, ids, texts, stated = ([row[column] for row in kept] for column in range(4))
    for part in batch_slices(texts):
        analysis, scored_by = scorer.analyze(texts[part], stated[part])
        places = order[every.searchsorted(seqs[part], sorter=order)]
        ratings = ratings_of(analysis, old["time"][places], old["repost"][places])
        languages, scorers = CODES[analysis.languages].tolist(), np.take(numbers, scored_by).tolist()
        new = Rescored(every[places], ids[part], ratings, languages, scorers)
        parts.append(_Part(places, new, ticker_lists(analysis.batch)))
    return parts


def _save(db: Database, header: SegmentHeader, parts: list[_Part]) -> tuple[int, int]:
    """Returns the segment's posts, and how many of their scores changed. Its index stays, as no text has changed."""
    segment, changed = Segment(db, header), 0
    ratings, identities = segment.ratings.copy(), segment.identities.copy()
    for places, new, is_list in parts:
        changed += posts.rerate(db, new, old := ratings.take(places))
        is_there = old["label"] != ABSENT
        ratings[places[is_there]] = new.ratings[is_there]
        identities["language"][places], identities["is_list"][places] = new.languages, is_list
    segments.save_columns(db, header, ratings, identities)
    return int(segment.within().sum()), changed
