import json
import logging
import sys
import time
from itertools import pairwise

import httpx
import pytest

from streamer import MoodwatchError
from streamer.ingest.sources import files
from streamer.jobs import terms
from streamer.jobs.alerts import AlertJob
from streamer.store import segments
from streamer.transport import text
from tests.support import DAY, START, call, eventually, feed, following, post, site, spawn, step, write

BROKEN_TERMS = [
    "from streamer.jobs import terms; terms.discover_phrases = lambda db: 1 / 0",
    "from streamer.cli import main; main()",
]


def test_a_failing_job_is_logged_once_retried_and_shown_while_posts_are_stored(
    store, scorer, pipe, monkeypatch, caplog
):
    tries, tick = [], AlertJob.tick

    def fail(job):
        tries.append(time.monotonic())
        raise ValueError("a bug")

    monkeypatch.setattr(AlertJob, "tick", fail)
    with site.serving(store.address) as url, following(store, pipe.path, scorer=scorer):
        eventually(lambda: len(tries) >= 3)
        pipe.write(json.dumps(post("stored all the same")))
        eventually(lambda: store.status().posts == 1)
        assert store.status().problems == ["the alerts job is failing: ValueError('a bug')"]
        health = httpx.get(f"{url}/healthz", timeout=60)
        assert (health.status_code, health.json()["problems"]) == (503, ["the alerts job is failing"])
        monkeypatch.setattr(AlertJob, "tick", tick)
        eventually(lambda: not store.status().failing_jobs)
    assert [later - earlier > least for (earlier, later), least in zip(pairwise(tries), (0.5, 1), strict=False)] == [
        True
    ] * 2
    assert [record.levelno for record in caplog.records if "a bug" in record.getMessage()] == [logging.ERROR]


def test_a_finite_run_with_a_failed_job_fails_after_the_rest_is_done(store, monkeypatch):
    posts = feed(96, mood=step(80))
    with monkeypatch.context() as patches:
        patches.setattr(terms, "discover_phrases", lambda db: 1 / 0)
        with pytest.raises(MoodwatchError, match="the terms job failed: ZeroDivisionError"):
            store.load(posts)
    status = store.status()
    assert (status.posts, len(store.alerts()), [one.job for one in status.failing_jobs]) == (len(posts), 1, ["terms"])
    store.track()
    assert (store.status().problems, store.status().backlog["terms"]) == ([], 0)


def test_a_failed_job_makes_the_command_exit_1(tmp_path):
    source = write(tmp_path / "feed.jsonl", [post("good")])
    done = spawn("run", source, cwd=tmp_path, command=[sys.executable, "-c", "; ".join(BROKEN_TERMS)])
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert done.stderr.splitlines()[-1].startswith("Error: the terms job failed")


def test_upkeep_goes_on_without_the_terms_job(store, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "READ_BYTES", 10_000)
    monkeypatch.setattr(files, "BATCH_POSTS", 50)
    posts = [post("old news", START - 9 * DAY), post("private", author="ana"), *feed(20)]
    erasure = {"moodwatch": "erasure", "author": "ana", "at": START + 1}
    call("run", write(tmp_path / "feed.jsonl", [*posts, erasure]), "--no-track", "--keep", "5d", "--db", store.address)
    status = store.status()
    assert (status.pruned, status.deleted, status.backlog["terms"]) == (1, 1, 1)
    assert len(segments.headers(store.db)) < 15
    assert store.trend("news", by="day")[0].count == 1
