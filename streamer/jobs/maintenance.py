"""Looking after a store: rescoring, forgetting, pruning, and trying rejects again."""

import re
import time
from collections.abc import Iterator
from itertools import groupby

from analyzers.errors import MoodwatchError
from analyzers.search.query_parser import author_keys
from analyzers.text.language import CODES
from streamer.ingest.batches import prepared, ratings_of, score_posts
from streamer.ingest.commit import Committer
from streamer.ingest.formats.decoder import Decoder
from streamer.ingest.formats.records import ReadOptions, Records
from streamer.jobs import upkeep
from streamer.jobs.alerts import AlertJob
from streamer.jobs.terms import TermJob
from streamer.model.batch_size import batch_slices
from streamer.model.events import SourceBatch
from streamer.scoring.scorer import Scorer
from streamer.store import counters, models, posts, rejects, segments
from streamer.store.database import Database, StoreUnavailableError


def catch_up(db: Database) -> None:
    """Brings alerts and term counts up to date with the posts, and pages nobody."""
    TermJob(db).finish()
    with db.job_lock("alerts", wait=True):
        AlertJob(db, []).revise()


def rescore(db: Database, scorer: Scorer) -> Iterator[int]:
    """Scores all kept posts again, giving the running count.

    Alerts pause meanwhile: half-done, it would look like a shift.
    """
    done = 0
    with db.job_lock("terms", wait=True), db.job_lock("alerts", wait=True):
        with db.writing():
            model = models.number_of(db, scorer.description)
            counters.put(db, "rescoring", 1)  # it keeps them paused if this is cut short
        for header in segments.headers(db):
            with db.writing():
                done += _rescore_segment(db, header, scorer, model)
            yield done
        with db.writing():
            horizon = counters.get(db, "pruned_before")
            models.forget_changes(db, horizon)
            if horizon:
                models.note_change(db, horizon)
            counters.put(db, "model", model)
            counters.put(db, "rescoring", 0)
        AlertJob(db, []).revise()
    TermJob(db).finish()


def _rescore_segment(db: Database, header: segments.SegmentHeader, scorer: Scorer, model: int) -> int:
    kept = posts.by_seq(db, segments.Segment(db, header).seqs_within().tolist())
    for part in batch_slices(texts := [post.text for post in kept]):
        some = kept[part]
        analysis, old = scorer.analyzer.analyze(texts[part], [post.language for post in some]), posts.ratings_of(some)
        ratings = ratings_of(analysis, old["time"], old["repost"])
        posts.rerate(db, some, ratings, CODES[analysis.languages].tolist(), model)
    upkeep.rebuild(db, [header])
    return len(kept)


def forget(db: Database, author: str) -> int:
    """Erases an author's posts from the text, the index, the counts, the alerts and the rejects. Returns how many."""
    name = re.compile(rf"(?<!\w){re.escape(author.removeprefix('@'))}(?!\w)", re.IGNORECASE)
    with db.job_lock("terms", wait=True):
        with db.writing():
            posts.erase_later(db, {int(author_keys([author])[0]): int(time.time())})
            rejects.remove(db, [reject for reject in rejects.kept(db) if name.search(reject.record)])
        erased = upkeep.erase_authors(db, whatever_the_time=True)
    catch_up(db)
    try:
        db.checkpoint(now=True)
    except StoreUnavailableError as error:
        raise MoodwatchError(f"{erased:,} posts are erased, but {error}; run forget again to clear that too") from None
    return erased


def prune(db: Database, before: int) -> int:
    if before > time.time():
        raise MoodwatchError("that time is in the future, and would drop every post")
    catch_up(db)
    with db.job_lock("terms", wait=True):
        return upkeep.prune(db, before)


def retry_rejects(db: Database, scorer: Scorer, options: ReadOptions) -> int:
    """Reads the kept rejects again with other options. Those that still fail stay. Returns the new posts."""
    committer = Committer(db, scorer.description)
    for (source, partition), group in groupby(rejects.kept(db), lambda reject: (reject.source, reject.partition)):
        tried, batch = list(group), SourceBatch()
        Decoder(source, options).decode(
            Records([reject.record for reject in tried], [reject.position for reject in tried], partition), batch
        )
        failed = {reject.position for reject in batch.rejects}
        batch.rejects = []
        with db.writing():
            rejects.remove(db, [reject for reject in tried if reject.position not in failed])
            committer.commit(
                batch, [score_posts(scorer.analyzer, committer.model, some) for some in prepared(batch.posts)]
            )
    catch_up(db)
    return committer.totals.posts
