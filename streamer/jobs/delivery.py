"""Empties the outbox. Each destination has a job of its own, so that a dead one holds up no other."""

import logging
import random
import time

from analyzers.series.columns import DAY, HOUR
from streamer.jobs.runner import Job, Stage
from streamer.queries.alerts import alert_row
from streamer.queries.explained import explained
from streamer.sinks.destinations import Destination
from streamer.sinks.errors import Fault, SendError
from streamer.sinks.messages import Notice
from streamer.sinks.senders import made_up_notice, send
from streamer.store import alerts, counters, outbox, pauses
from streamer.store.database import Database
from streamer.store.outbox import OutboxMessage
from streamer.watches.routing import most_telling

GIVE_UP_AFTER, LONGEST_PAUSE = DAY, HOUR
LAST_CHANCE_SECONDS = 10  # how long a run that has ended waits for a retry
CHAT_PACE_SECONDS = 1

log = logging.getLogger(__name__)


class DeliveryJob(Job):
    interval, stages = 0.2, (Stage.AFTER_COUNTING,)

    def __init__(self, db: Database, destination: Destination, dashboard_url: str = "") -> None:
        self._db, self._destination, self.name = db, destination, f"{destination.name} delivery"
        self._dashboard_url = dashboard_url

    def tick(self) -> None:
        self._deliver(0)

    def finish(self) -> None:
        self._deliver(time.time() + LAST_CHANCE_SECONDS)

    def _deliver(self, patient_until: float) -> None:
        db, name, started = self._db, self._destination.name, time.time()
        while message := outbox.next_for(db, name):
            due_at = max(message.due_at, pauses.current(db, "backoff").get(name, 0))
            if due_at > max(patient_until, started, message.queued_at):
                return
            time.sleep(max(due_at - time.time(), 0))
            with db.job_lock(self.name, wait=False) as is_ours:
                if not is_ours or outbox.next_for(db, name) != message:
                    return
                self._attempt(message._replace(attempts=message.attempts + 1))
            if self._destination.kind in ("slack", "discord", "apprise"):
                time.sleep(CHAT_PACE_SECONDS)

    def _attempt(self, message: OutboxMessage) -> None:
        db, backoff = self._db, 0.0
        try:
            if time.time() > message.queued_at + GIVE_UP_AFTER or not (notice := self._notice(message)):
                raise SendError(message.problem or "too old to send", Fault.PERMANENT)
            send(self._destination, notice)
            outcome = message._replace(state=outbox.SENT, problem="")
            log.info("sent to %s: alert %s, %s", message.target, message.alert, message.event)
        except SendError as error:
            log.warning("alert %s did not reach %s: %s", message.alert, message.target, error)
            pause = min(2 ** min(message.attempts, 12) * random.uniform(0.4, 0.6), LONGEST_PAUSE)
            due_at = time.time() + max(pause, min(error.wait, GIVE_UP_AFTER))
            state = outbox.FAILED if error.fault is Fault.PERMANENT or message.event == outbox.TEST else outbox.WAITING
            if error.fault is Fault.TARGET:  # the message keeps its place in the queue
                backoff, due_at = due_at, message.due_at
            outcome = message._replace(state=state, problem=str(error), due_at=due_at)
        with db.writing():
            outbox.update(db, outcome)
            if backoff:
                pauses.put(db, "backoff", message.target, backoff)

    def _notice(self, message: OutboxMessage) -> Notice | None:
        """What the message says, as things stand now."""
        db = self._db
        if message.event == outbox.TEST:
            return made_up_notice()
        if not (alert := alerts.by_id(db, message.alert)):
            return None
        members = [alert]
        if self._destination.hears_incidents:
            heard = {one.alert for one in outbox.messages(db, message.target)}
            members = [one for one in alerts.of_incident(db, alert.incident) if one.id in heard] or members
            if message.event == outbox.WORSE:
                alert = most_telling([one for one in members if not one.ended_at] or members)
        alert, *others = explained(db, [alert, *(other for other in members if other.id != alert.id)])
        return Notice(
            f"msg_{counters.get(db, 'store'):x}_{message.alert}_{message.event}",
            message.event,
            alert_row(db, alert, []),
            [alert_row(db, other, []) for other in others],
            self._dashboard_url and f"{self._dashboard_url}/alerts/{alert.id}",
        )
