"""Reads sources into the store: frame, decode, analyse, commit.

Each source is read and decoded on a thread of its own. Analysis and committing have theirs.
Analysis spends most of its time outside the GIL, so it overlaps the other two.
"""

from collections import deque
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import chain
from threading import Event

from streamer.ingest.batches import prepared, score_posts
from streamer.ingest.commit import Committer
from streamer.ingest.reposts import Originals
from streamer.ingest.retrying import retry_rejects
from streamer.ingest.sources.base import SavedCursors, Source
from streamer.model.events import Cursor, Posts, SourceBatch
from streamer.model.stopping import stop_on_error
from streamer.rows import Totals
from streamer.scoring.hub import Budget
from streamer.scoring.scorer import Scorer
from streamer.store import cursors
from streamer.store.admission import Scored
from streamer.store.database import Database
from streamer.store.retrying import retry_while_unavailable

BATCHES_IN_FLIGHT = 2  # for each source; this is what bounds memory


class _StoredCursors(SavedCursors):
    def __init__(self, db: Database, stop: Event) -> None:
        self._db, self._stop = db, stop

    def of(self, source: str) -> dict[str, Cursor]:
        return retry_while_unavailable(partial(cursors.saved, self._db, source), self._stop)

    def cluster_source(self, cluster_id: str, address: str, topic_ids: Collection[str]) -> str:
        def claim() -> str:
            with self._db.writing():
                return cursors.cluster_source(self._db, cluster_id, address, topic_ids)

        return retry_while_unavailable(claim, self._stop)


class Pipeline:
    def __init__(
        self, db: Database, scorer: Scorer, stop: Event, on_progress: Callable[[Totals], None] = lambda _: None
    ) -> None:
        self._db, self._scorer, self._stop, self._on_progress = db, scorer, stop, on_progress
        self._committer = retry_while_unavailable(partial(Committer, db, scorer), stop)
        self._budget = Budget()

    def run(self, sources: Sequence[Source]) -> Totals:
        """Until the sources end or `stop` is set. The batches in flight are committed first, even after Ctrl-C."""
        files = [source for source in sources if source.is_file]
        queues = [files, *([source] for source in sources if source not in files)]
        with (
            ThreadPoolExecutor(1, "analysis") as self._analysis_thread,
            ThreadPoolExecutor(1, "commit") as self._commit_thread,
            ThreadPoolExecutor(len(queues), "source") as readers,
            stop_on_error(self._stop),
        ):
            list(readers.map(self._read_in_order, queues))
        return self._committer.totals

    def _read_in_order(self, sources: list[Source]) -> None:
        with stop_on_error(self._stop):
            for source in sources:
                self._read(source)

    def _read(self, source: Source) -> None:
        in_flight: deque[Future[None]] = deque()
        originals = Originals(self._db, BATCHES_IN_FLIGHT)
        for topic in source.topics:
            retry = partial(retry_rejects, self._db, self._committer, self._scorer, source.options, topic)
            self._commit_thread.submit(retry_while_unavailable, retry, self._stop).result()
        for batch in chain(source.batches(_StoredCursors(self._db, self._stop), self._stop), [None]):
            if batch:
                retry_while_unavailable(partial(originals.fill_in, batch), self._stop)
                parts, budget = prepared(batch.posts), self._budget_for(source, batch)
                scored = self._analysis_thread.submit(self._score, parts, budget)
                in_flight.append(self._commit_thread.submit(self._commit, source, batch, scored))
            most = BATCHES_IN_FLIGHT if batch else 0
            while in_flight and (len(in_flight) > most or in_flight[0].done()):
                in_flight.popleft().result()

    def _score(self, parts: list[Posts], budget: Budget | None) -> list[Scored]:
        return [score_posts(self._scorer, self._committer.models, part, budget) for part in parts]

    def _budget_for(self, source: Source, batch: SourceBatch) -> Budget | None:
        """A file can wait for its second opinions. A stream has a share of the time, and none while it is behind."""
        if source.is_file:
            return None
        return Budget(0) if any(cursor.behind for _, cursor in batch.cursors) else self._budget

    def _commit(self, source: Source, batch: SourceBatch, scored: Future[list[Scored]]) -> None:
        try:
            commit = partial(self._committer.commit, batch, scored.result())
            retry_while_unavailable(commit, self._stop)
        except cursors.CursorConflictError:
            source.on_cursor_conflict()
        else:
            source.stored(batch)
            self._on_progress(self._committer.totals)
