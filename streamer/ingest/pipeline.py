"""A post's way through moodwatch.

    source -> decode -> analyse -> store: posts, rollups, index and cursor in one transaction
                                     |-> alert job -> alerts -> outbox -> targets
                                     '-> time-series job -> term counts, phrases

Each source is read and decoded on a thread of its own. Analysis and storing have theirs, and
spend most of their time outside the GIL, so the three overlap.
"""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import chain
from threading import Event

from streamer.ingest.batches import prepared, score_posts
from streamer.ingest.commit import Committer, Totals
from streamer.ingest.sources.base import Source
from streamer.jobs.alerts import AlertJob
from streamer.jobs.delivery import DeliveryJob
from streamer.jobs.runner import Job, finish, retry_while_unavailable, running
from streamer.jobs.terms import TermJob
from streamer.model.events import Posts, SourceBatch
from streamer.scoring.scorer import Scorer
from streamer.sinks.destinations import Destination
from streamer.store import counters, cursors
from streamer.store.database import Database
from streamer.store.posts import Scored

BATCHES_IN_FLIGHT = 2  # for each source; this is what bounds memory


class Pipeline:
    def __init__(
        self,
        db: Database,
        scorer: Scorer,
        targets: Sequence[Destination] = (),
        *,
        keep: int | None = None,
        track: bool = True,
        jobs: bool = True,
        stop: Event | None = None,
    ) -> None:
        """`keep` is how many seconds of posts to keep; with None, all are. Without `jobs`, it only reads and stores."""
        self.stop = stop or Event()
        self.on_progress: Callable[[Totals], None] = lambda _: None
        self._db, self._scorer = db, scorer
        self._committer = retry_while_unavailable(partial(Committer, db, scorer.description), self.stop)
        self._jobs: list[Job] = []
        if jobs:
            self._jobs += [
                AlertJob(db, [target.name for target in targets]),
                *(DeliveryJob(db, one) for one in targets),
            ]
        if jobs and track:
            self._jobs.append(TermJob(db, keep))

    @property
    def default_group(self) -> str:
        """A group shares a topic out among its members, so two stores must never be in the same one."""
        return f"moodwatch-{counters.get(self._db, 'store'):x}"

    def run(self, sources: Sequence[Source]) -> Totals:
        """Until the sources end and the jobs have caught up with them, or until `stop` is set."""
        files = [source for source in sources if source.is_file]
        queues = [files, *([source] for source in sources if source not in files)]
        with (
            running(self._jobs, self.stop),
            ThreadPoolExecutor(1, "analysis") as self._analysis_thread,
            ThreadPoolExecutor(1, "store") as self._writer,
            ThreadPoolExecutor(len(queues), "source") as readers,
        ):
            list(readers.map(self._follow, queues))
        return self._committer.totals

    def finish(self) -> None:
        """Has the jobs catch up with what other workers have stored."""
        finish(self._jobs, self.stop)

    def _follow(self, sources: list[Source]) -> None:
        try:
            for source in sources:
                self._read(source)
        except BaseException:
            self.stop.set()
            raise

    def _read(self, source: Source) -> None:
        in_flight: deque[Future[None]] = deque()
        saved = partial(retry_while_unavailable, partial(cursors.saved, self._db, source.name), self.stop)
        for batch in chain(source.batches(saved, self.stop), [None]):
            if batch:
                scored = [self._analysis_thread.submit(self._score, posts) for posts in prepared(batch.posts)]
                in_flight.append(self._writer.submit(self._store, source, batch, scored))
            most = BATCHES_IN_FLIGHT if batch else 0
            while in_flight and (len(in_flight) > most or in_flight[0].done()):
                in_flight.popleft().result()

    def _score(self, posts: Posts) -> Scored:
        return score_posts(self._scorer.analyzer, self._committer.model, posts)

    def _store(self, source: Source, batch: SourceBatch, scored: list[Future[Scored]]) -> None:
        try:
            retry_while_unavailable(
                partial(self._committer.commit, batch, [part.result() for part in scored]), self.stop
            )
        except cursors.CursorConflictError:
            source.on_cursor_conflict()
        else:
            source.stored(batch)
            self.on_progress(self._committer.totals)
