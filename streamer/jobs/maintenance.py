"""Looking after a store: forgetting, pruning, and trying rejects again."""

import re
import time
from itertools import groupby

from analyzers.errors import MoodwatchError
from analyzers.search.query_parser import author_keys
from streamer.ingest.batches import prepared, score_posts
from streamer.ingest.commit import Committer
from streamer.ingest.formats.decoder import Decoder
from streamer.ingest.formats.records import ReadOptions, Records
from streamer.jobs import upkeep
from streamer.jobs.alerts import AlertJob
from streamer.jobs.terms import TermJob
from streamer.model.events import SourceBatch
from streamer.scoring.scorer import Scorer
from streamer.store import posts, rejects
from streamer.store.database import Database, StoreUnavailableError


def catch_up(db: Database) -> None:
    """Brings alerts and term counts up to date with the posts, and pages nobody."""
    upkeep.UpkeepJob(db).finish()
    TermJob(db).finish()
    with db.job_lock("alerts", wait=True):
        AlertJob(db).revise()


def forget(db: Database, author: str) -> int:
    """Erases an author's posts from the text, the index, the counts, the alerts and the rejects. Returns how many."""
    name = re.compile(rf"(?<!\w){re.escape(author.removeprefix('@'))}(?!\w)", re.IGNORECASE)
    with db.job_lock("upkeep", wait=True):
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
    with db.job_lock("upkeep", wait=True):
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
