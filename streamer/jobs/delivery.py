"""Empties the outbox. Each destination has a job of its own, so that a dead one holds up no other."""

import logging
import random
import time

from analyzers.series.columns import DAY, HOUR
from streamer.jobs.runner import Job, Stage
from streamer.queries.alerts import alert_row
from streamer.sinks.destinations import Destination
from streamer.store import alerts, counters, outbox
from streamer.store.database import Database
from streamer.store.outbox import OutboxMessage

GIVE_UP_AFTER, LONGEST_PAUSE = DAY, HOUR
LAST_CHANCE_SECONDS = 10  # how long a run that has ended waits for a retry
CHAT_PACE_SECONDS = 1

log = logging.getLogger(__name__)


class DeliveryJob(Job):
    interval, stages = 0.2, (Stage.AFTER_COUNTING,)

    def __init__(self, db: Database, destination: Destination) -> None:
        self._db, self._destination, self.name = db, destination, f"{destination.name} delivery"

    def tick(self) -> None:
        self._deliver(time.time())

    def finish(self) -> None:
        self._deliver(time.time() + LAST_CHANCE_SECONDS)

    def _deliver(self, due_by: float) -> None:
        db, name = self._db, self._destination.name
        while (message := outbox.next_for(db, name)) and message.due_at <= max(due_by, message.queued_at):
            time.sleep(max(message.due_at - time.time(), 0))
            with db.job_lock(self.name, wait=False) as is_ours:
                if not is_ours or outbox.next_for(db, name) != message:
                    return
                outcome = self._attempt(message._replace(attempts=message.attempts + 1))
                with db.writing():
                    outbox.update(db, outcome)
            if self._destination.kind in ("slack", "discord"):
                time.sleep(CHAT_PACE_SECONDS)

    def _attempt(self, message: OutboxMessage) -> OutboxMessage:
        from streamer.sinks.senders import SendError, send  # httpx is slow to import, and most runs send nothing

        alert = alerts.by_id(self._db, message.alert)
        if not alert or time.time() > message.queued_at + GIVE_UP_AFTER:
            return message._replace(state=outbox.FAILED, problem=message.problem or "too old to send")
        try:
            send(
                self._destination,
                alert_row(self._db, alert, []),
                message.event,
                f"msg_{counters.get(self._db, 'store'):x}_{message.alert}_{message.event}",
            )
        except SendError as error:
            log.warning("alert %s did not reach %s: %s", message.alert, message.target, error)
            pause = 2 ** min(message.attempts, 12) * random.uniform(0.4, 0.6)
            due_at = time.time() + max(min(pause, LONGEST_PAUSE), min(error.wait, GIVE_UP_AFTER))
            return message._replace(
                state=outbox.FAILED if error.final else outbox.WAITING, problem=str(error), due_at=due_at
            )
        return message._replace(state=outbox.SENT, problem="")
