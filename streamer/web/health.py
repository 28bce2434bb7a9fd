"""What monitoring systems ask for."""

import time
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from streamer.monitor import Monitor
from streamer.rows import Status

LONGEST_ALERT_LAG = 600  # seconds of posts that the alerts job may trail by


def problems(status: Status) -> list[str]:
    """Why the pipeline is not healthy. A quiet feed is healthy, and so is a dead alert target."""
    running = [part for part in status.partitions if part.state != "stopped"]
    found = [f"a source is {part.state}" for part in running if part.state in ("stalled", "failing")]
    found += [f"the {failure.job} job is failing" for failure in status.failing_jobs]
    if not running:
        found.append("no run is reading into this store")
    elif all(part.state == "caught up" for part in running) and _alert_lag(status) > LONGEST_ALERT_LAG:
        found.append("the alert job is behind")
    return sorted(set(found))


def _alert_lag(status: Status) -> float:
    if not (status.last_post and status.watched_until and status.backlog["alerts"]):
        return 0
    return min(status.last_post.timestamp(), time.time()) - status.watched_until.timestamp()


class Metrics(Collector):
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor

    def collect(self) -> Iterator[Metric]:
        status = self._monitor.status()
        yield CounterMetricFamily(
            "moodwatch_posts", "Posts ever stored.", status.posts + status.pruned + status.deleted
        )
        for name in ("duplicates", "rejected", "late", "deleted", "lost"):
            yield CounterMetricFamily(f"moodwatch_{name}", f"Records counted as {name}.", getattr(status, name))
        yield GaugeMetricFamily("moodwatch_open_alerts", "Alerts that have not ended.", status.open_alerts)
        yield GaugeMetricFamily("moodwatch_healthy", "1 when /healthz passes.", int(not problems(status)))
        lags = {(part.source, part.partition): part.lag for part in status.partitions}
        yield _gauge("lag", "Records waiting in a partition.", ["source", "partition"], lags)
        yield _gauge(
            "backlog",
            "Periods that a job has yet to go over.",
            ["job"],
            {(job,): count for job, count in status.backlog.items()},
        )
        yield _gauge(
            "undelivered",
            "Messages waiting for a target.",
            ["target"],
            {(one.target,): one.waiting for one in status.targets},
        )
        moods = {(watch.name,): self._mood(watch.name) for watch in self._monitor.watches()}
        yield _gauge("mood", "A watch's mean score over the last hour.", ["watch"], moods)

    def _mood(self, watch: str) -> float | None:
        minutes = [
            row
            for row in self._monitor.watched(
                watch, by="minute", since=timedelta(hours=1), until=timedelta(0), band=False
            )
            if row.mean is not None
        ]
        return (
            sum((row.mean or 0) * row.posts for row in minutes) / sum(row.posts for row in minutes) if minutes else None
        )


def _gauge(name: str, meaning: str, labels: list[str], values: Mapping[Any, float | None]) -> Metric:
    gauge = GaugeMetricFamily(f"moodwatch_{name}", meaning, labels=labels)
    for key, value in values.items():
        if value is not None:
            gauge.add_metric(key, value)
    return gauge
