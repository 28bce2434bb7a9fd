"""Looking after a store: forgetting, correcting, pruning, and trying rejects again."""

import time

from analyzers.errors import MoodwatchError
from streamer.ingest import retrying
from streamer.ingest.commit import Committer
from streamer.ingest.formats.records import ReadOptions
from streamer.jobs import retention
from streamer.jobs.alerts import AlertJob
from streamer.jobs.erasure import erase_author
from streamer.jobs.terms import TermJob
from streamer.jobs.upkeep import UpkeepJob
from streamer.scoring.scorer import Scorer
from streamer.store import corrections, posts
from streamer.store.database import Database, StoreUnavailableError


def catch_up(db: Database) -> None:
    """Brings the index, term counts and alerts up to date with the posts, and pages nobody."""
    UpkeepJob(db).finish()
    TermJob(db).finish()
    with db.job_lock("alerts", wait=True):
        AlertJob(db).revise()


def forget(db: Database, author: str) -> int:
    with db.job_lock("upkeep", wait=True):
        erased = erase_author(db, author)
    catch_up(db)
    try:
        db.vacuum()
    except StoreUnavailableError as error:
        raise MoodwatchError(f"{erased:,} posts are erased, but {error}; run forget again to clear that too") from None
    return erased


def correct(db: Database, post_id: str, label: str) -> None:
    with db.job_lock("upkeep", wait=True), db.writing():
        if not (found := posts.by_id(db, [post_id])):
            raise MoodwatchError(f"there is no post {post_id!r:.80}; it may have been deleted or pruned")
        corrections.correct(db, found[0], label)
    catch_up(db)


def prune(db: Database, before: int) -> int:
    if before > time.time():
        raise MoodwatchError("that time is in the future, and would drop every post")
    catch_up(db)
    with db.job_lock("upkeep", wait=True):
        return retention.prune(db, before)


def retry_rejects(db: Database, scorer: Scorer, options: ReadOptions) -> int:
    """Returns the new posts. Rejects that still fail stay."""
    retrying.retry_rejects(db, committer := Committer(db, scorer), scorer, options)
    catch_up(db)
    return committer.totals.posts
