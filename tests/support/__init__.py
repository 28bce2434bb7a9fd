"""What the tests share: invented feeds, and ways to call the command."""

import json
import random
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from threading import Event

from click.testing import CliRunner
from msgspec import structs

from streamer.cli import moodwatch
from streamer.ingest.formats.records import ReadOptions
from streamer.ingest.sources.base import SavedCursors
from streamer.ingest.sources.files import FileSource

CASES = Path(__file__).parents[1] / "cases"
COMMAND = [sys.executable, "-m", "streamer"]
# The same with small batches, so that a signal or a kill can land in the middle of a modest file.
SMALL_BATCHES = [
    *(sys.executable, "-c"),
    "from streamer.model import limits; limits.BATCH_POSTS = 1000; from streamer.cli import main; main()",
]
MINUTE, HOUR, DAY = 60, 3600, 86400
START = 1_740_787_200  # Saturday 1 March 2025

THINGS = ("bus coffee library market park museum train bakery garden cinema pool harbour").split()
WORDS = {
    1: ["wonderful", "great", "lovely", "excellent"],
    0: ["open", "there", "listed", "nearby"],
    -1: ["awful", "terrible", "horrible", "disgusting"],
}


def iso(seconds):
    return f"{datetime.fromtimestamp(int(seconds), UTC):%Y-%m-%dT%H:%M:%SZ}"


def post(text, at=START, **fields):
    return {"id": f"{at}-{text}"[:200], "created_at": iso(at), "text": text} | fields


def feed(hours, rate=120, mood=lambda hour: 0.0, *, start=START, seed=0, topic=""):
    """Posts in order of time, `rate` an hour, each by its own author. `mood` gives their mean label at any hour."""
    rng, posts, hour = random.Random(f"{seed}{topic}{start}"), [], 0.0
    while (hour := hour + rng.expovariate(rate)) < hours:
        label = rng.choices([1, 0, -1], [0.35 + mood(hour) / 2, 0.3, 0.35 - mood(hour) / 2])[0]
        words = [
            topic,
            "the",
            rng.choice(THINGS),
            "by the",
            rng.choice(THINGS),
            "is",
            rng.choice(WORDS[label]),
            f"at stop {rng.randrange(10**6)}",
        ]
        posts.append(
            post(
                " ".join(words).strip(),
                start + hour * HOUR,
                id=f"{rng.getrandbits(60)}",
                author=f"u{rng.randrange(10**6)}",
            )
        )
    return posts


def step(at_hour, size=-0.5):
    return lambda hour: size * (hour >= at_hour)


def write(path, records):
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), encoding="utf-8")
    return path


def read_file(tmp_path, content, name="posts", **options):
    """The posts and rejects of a file with this content."""
    (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    batches = list(FileSource(path, ReadOptions(**options)).batches(SavedCursors(), Event()))
    return [one for batch in batches for one in batch.posts], [one for batch in batches for one in batch.rejects]


def call(*args):
    """Runs a command in this process, which is quick, and returns its output."""
    result = CliRunner().invoke(moodwatch, list(map(str, args)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def ask(*args):
    return [json.loads(line) for line in call(*args, "--json").split("\n") if line]


def dying_in(module, function):
    """The command, killed when it reaches this function."""
    program = f"import os, {module}; {module}.{function} = lambda *_: os.kill(os.getpid(), 9); import streamer.cli"
    return [sys.executable, "-c", f"{program}; streamer.cli.main()"]


def spawn(*args, command=COMMAND, **options):
    """Runs a command as users do, for its exit status and standard error."""
    return subprocess.run(
        [*command, *map(str, args)], capture_output=True, text=True, timeout=120, check=False, **options
    )


@contextmanager
def background(*args, command=COMMAND, **options):
    process = subprocess.Popen([*command, *map(str, args)], stderr=subprocess.PIPE, text=True, **options)
    try:
        yield process
    finally:
        process.kill()
        process.communicate()


@contextmanager
def following(monitor, *sources, **settings):
    """A run on a thread of this process, which is stopped at the end."""
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(monitor.run, *sources, follow=True, stop=(stop := Event()), **settings)
        try:
            yield run
        finally:
            stop.set()
    run.result()


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


def summary(monitor):
    """What must be the same however the posts came."""
    return {
        "posts": [structs.replace(row, source=None) for row in monitor.posts()],
        "mood": monitor.mood(by="hour"),
        "trend": monitor.trend("coffee", "by the pool", by="day"),
        "alerts": [
            (alert.watch, alert.kind, alert.started_at, alert.detected_at, alert.state, alert.terms)
            for alert in monitor.alerts()
        ],
    }


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
