"""The runs that read into the store. One that stops reporting without saying that it has ended is dead."""

import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import json

from streamer.store.database import Database

SILENT_SECONDS = 15  # after which a run is taken for dead
State = Literal["running", "finished", "stopped"]


class Run(NamedTuple):
    seen_at: int
    state: State
    targets: list[str]  # the names of those that it sends alerts to

    @property
    def is_alive(self) -> bool:
        return self.state == "running" and time.time() - self.seen_at < SILENT_SECONDS


def report(db: Database, run_id: int, state: State, targets: Sequence[str]) -> None:
    """Runs that are over are forgotten, since this one is now the latest."""
    now = int(time.time())
    db.execute("DELETE FROM runs WHERE id = ? OR state <> 'running' OR seen_at <= ?", run_id, now - SILENT_SECONDS)
    db.insert("runs", "id, seen_at, state, targets", [(run_id, now, state, json.encode(targets).decode())])


def latest(db: Database) -> list[Run]:
    """Those that are alive; if none is, the last to be heard of."""
    rows = db.rows("SELECT seen_at, state, targets FROM runs ORDER BY seen_at, state")
    known = [Run(seen_at, state, json.decode(targets)) for seen_at, state, targets in rows]
    return [run for run in known if run.is_alive] or known[-1:]
