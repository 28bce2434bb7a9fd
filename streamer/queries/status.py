"""Counts and feed health."""

import time

from analyzers.series.columns import DAY, MINUTE
from streamer.rows import FeedState, Gap, Partition, Snooze, Status, TargetHealth, moment
from streamer.store import alerts, backlog, counters, cursors, gaps, job_failures, models, mood, outbox, pauses, runs
from streamer.store.cursors import Health
from streamer.store.database import Database

STALL_SECONDS, MOST_GAPS = 30, 10
MOST_STOPPED = 10  # of sources that no run is reading, only the latest are shown


def _partition(health: Health, now: float) -> Partition:
    cursor = health.cursor
    lag = None if cursor.latest is None else max(cursor.latest - cursor.position, 0)
    if (cursor.is_file and not cursor.behind) or not cursor.is_active(now):
        state = "stopped"
    elif cursor.problem:
        state = "failing"
    elif cursor.behind:
        state = "stalled" if now - health.moved_at > STALL_SECONDS else "behind"
    else:
        state = "caught up"
    return Partition(cursor.source, cursor.partition, cursor.position, lag, state, cursor.problem)


def _target(name: str, messages: list[outbox.OutboxMessage]) -> TargetHealth:
    """A message that failed is a problem for a day, even if later ones got through."""
    states = [message.state for message in messages]
    troubled = [one for one in messages if one.state == outbox.WAITING and one.problem] or [
        one
        for one in messages
        if one.state == outbox.FAILED and (one is messages[-1] or one.queued_at > time.time() - DAY)
    ]
    problem, test = (
        troubled[-1].problem if troubled else "",
        [one.state for one in messages if one.event == outbox.TEST],
    )
    return TargetHealth(name, states.count(outbox.WAITING), states.count(outbox.FAILED), problem, *test)


def _feed(db: Database, partitions: list[Partition]) -> FeedState:
    known, latest = runs.latest(db), moment(minute) if (minute := mood.latest_minute(db)) else None
    targets = sorted({target for run in known for target in run.targets})
    if not known:  # a store of format 1 has no record of its runs
        return FeedState("finished" if latest else "unread", None, latest, targets)
    if known[0].is_alive:
        is_behind = any(part.state in ("behind", "stalled", "failing") for part in partitions)
        return FeedState("behind" if is_behind else "live", None, latest, targets)
    return FeedState("finished" if known[0].state == "finished" else "dead", moment(known[0].seen_at), latest, targets)


def snoozes(db: Database) -> list[Snooze]:
    kinds: tuple[pauses.Kind, ...] = ("watch", "target")
    return [Snooze(kind, name, moment(until)) for kind in kinds for name, until in pauses.current(db, kind).items()]


def status(db: Database) -> Status:
    now, (first, last), messages = time.time(), mood.extent(db), outbox.messages(db)
    healths = cursors.health(db)
    recent = list(
        dict.fromkeys(health.cursor.source for health in sorted(healths, key=lambda health: -health.cursor.seen_at))
    )
    partitions = [
        part
        for health in healths
        if (part := _partition(health, now)).state != "stopped" or part.source in recent[:MOST_STOPPED]
    ]
    targets = [
        _target(name, [message for message in messages if message.target == name and message.state != outbox.MERGED])
        for name in sorted({message.target for message in messages})
    ]
    problems = [
        f"{part.source} {part.partition}".strip() + f": {part.problem or 'stalled'}"
        for part in partitions
        if part.state in ("failing", "stalled")
    ]
    problems += [f"messages to {target.target} are failing: {target.problem}" for target in targets if target.problem]
    failing_jobs = job_failures.current(db)
    problems += [f"the {failure.job} job is failing: {failure.problem}" for failure in failing_jobs]
    if counters.get(db, "rescoring"):
        problems.append("a rescore is unfinished, so two models' scores are mixed; if it has stopped, run it again")
    watched = counters.get(db, "watched_until")
    return Status(
        posts=mood.total(db) - counters.get(db, "pruned"),
        duplicates=counters.get(db, "duplicates"),
        rejected=counters.get(db, "rejected"),
        late=counters.get(db, "late"),
        deleted=counters.get(db, "deleted"),
        lost=counters.get(db, "lost"),
        pruned=counters.get(db, "pruned"),
        too_old=counters.get(db, "too_old"),
        first_post=moment(first) if last else None,
        last_post=moment(last - MINUTE) if last else None,
        watched_until=moment(watched) if watched else None,
        open_alerts=alerts.count_open(db),
        backlog={job: len(backlog.pending(db, job)) for job in backlog.PERIODS},
        model=models.current(db),
        partitions=partitions,
        targets=targets,
        failing_jobs=failing_jobs,
        problems=problems,
        snoozes=snoozes(db),
        gaps=[Gap(gap.source, moment(gap.since), moment(gap.until), gap.reason) for gap in gaps.latest(db, MOST_GAPS)],
        feed=_feed(db, partitions),
    )
