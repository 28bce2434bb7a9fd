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
from streamer.ingest.commit import Intake, Totals
from streamer.ingest.sources.base import Source
from streamer.jobs.alerts import AlertJob
from streamer.jobs.delivery import Courier
from streamer.jobs.runner import Job, finish, patiently, running
from streamer.jobs.terms import TrackJob
from streamer.model.events import Arrival, Posts
from streamer.scoring.scorer import Scorer
from streamer.sinks.destinations import Target
from streamer.store import counters, cursors
from streamer.store.database import Database
from streamer.store.posts import Scored

BATCHES_UNDER_WAY = 2  # for each source; this is what bounds memory


class Pipeline:
    def __init__(
        self,
        db: Database,
        scorer: Scorer,
        targets: Sequence[Target] = (),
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
        self._intake = patiently(partial(Intake, db, scorer.description), self.stop)
        self._jobs: list[Job] = []
        if jobs:
            self._jobs += [AlertJob(db, [target.name for target in targets]), *(Courier(db, one) for one in targets)]
        if jobs and track:
            self._jobs.append(TrackJob(db, keep))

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
            ThreadPoolExecutor(1, "analysis") as self._analyst,
            ThreadPoolExecutor(1, "store") as self._writer,
            ThreadPoolExecutor(len(queues), "source") as readers,
        ):
            list(readers.map(self._follow, queues))
        return self._intake.totals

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
        under_way: deque[Future[None]] = deque()
        saved = partial(patiently, partial(cursors.saved, self._db, source.name), self.stop)
        for arrival in chain(source.arrivals(saved, self.stop), [None]):
            if arrival:
                scored = [self._analyst.submit(self._score, posts) for posts in prepared(arrival.posts)]
                under_way.append(self._writer.submit(self._store, source, arrival, scored))
            most = BATCHES_UNDER_WAY if arrival else 0
            while under_way and (len(under_way) > most or under_way[0].done()):
                under_way.popleft().result()

    def _score(self, posts: Posts) -> Scored:
        return score_posts(self._scorer.analyzer, self._intake.model, posts)

    def _store(self, source: Source, arrival: Arrival, scored: list[Future[Scored]]) -> None:
        try:
            patiently(partial(self._intake.commit, arrival, [part.result() for part in scored]), self.stop)
        except cursors.OvertakenError:
            source.overtaken()
        else:
            source.stored(arrival)
            self.on_progress(self._intake.totals)
