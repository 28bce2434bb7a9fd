"""A store of 20 million posts: memory and speed while it grows, and query times at 10 million."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np

from benchmarks import feeds
from benchmarks.timing import command, report, seconds
from tests.support import COMMAND, background, iso, site

MILLION, DAYS_A_MILLION = 1_000_000, 3


def write_million(path, bodies, number):
    """The texts come round again in each million, under new ids and times."""
    times = [iso(feeds.START + 86400 * DAYS_A_MILLION * number + second) for second in range(86400 * DAYS_A_MILLION)]
    with path.open("ab") as file:
        file.write(
            "".join(
                f'{{"id":"{10**18 + number * MILLION + n}","created_at":"{times[n * len(times) // MILLION]}",{body}\n'
                for n, body in enumerate(bodies)
            ).encode()
        )


def load(path, db):
    """Seconds, and the peak of memory in MB."""
    started, peak = time.perf_counter(), 0
    with subprocess.Popen([*COMMAND, "run", path, "--db", db], stderr=subprocess.DEVNULL) as run:
        while run.poll() is None:
            lines = Path(f"/proc/{run.pid}/status").read_text().splitlines()
            peak = max([peak, *(int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM"))])
            time.sleep(0.05)
    assert run.returncode == 0
    path.unlink()
    return time.perf_counter() - started, peak


def queries(db):
    for query in (
        ["mood", "--by", "hour"],
        ["mood", "the"],
        ["trend", "the"],
        ["trend", "love", "ice cream"],
        ["trend", "of the"],
        ["rising"],
        ["posts", "love"],
    ):
        report(f"`{' '.join(query)}`, whole command", f"{command(*query, '--db', db, tries=2):.2f} s")


def dashboard(db, bodies):
    """While 2,000 posts a second come in."""
    since = iso(feeds.START + 86400 * (10 * DAYS_A_MILLION - 7))
    overview = [
        "status",
        "watches",
        f"alerts?since={since}",
        f"watched?by=hour&since={since}&tz=Europe/Paris",
        "rising?limit=6",
    ]
    words = ["love", "happy", "the", "coffee", "sunday", "new york", "good", "game", "beach", "work"]
    pages = {
        "overview": overview * 10,
        "trend page's chart": [f"trend?term={word}&tz=Europe/Paris" for word in words] * 2,
        "trend page's cycles": [f"cycles?term={word}&tz=Europe/Paris" for word in words],
    }
    with (
        site.serving(db) as url,
        background("run", "-", "--db", db, stdin=subprocess.PIPE) as run,
        httpx.Client(timeout=60) as client,
    ):
        for path in [*overview, "trend?term=warm"]:
            client.get(f"{url}/api/{path}").raise_for_status()
        started, sent = time.time(), 0
        for name, paths in pages.items():
            times = []
            for path in paths:
                at = iso(feeds.START + 86400 * 10 * DAYS_A_MILLION + time.time() - started)
                due = int(2000 * (time.time() - started))
                run.stdin.writelines(f'{{"id":"live{n}","created_at":"{at}",{bodies[n]}\n' for n in range(sent, due))
                run.stdin.flush()
                sent = due
                times.append(seconds(lambda path=path: client.get(f"{url}/api/{path}").raise_for_status()))
            report(f"API calls of the {name}, 95th percentile", f"{1000 * np.percentile(times, 95):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    posts = feeds.posts(feeds.texts(parser.parse_args().data, MILLION), MILLION)
    bodies = [json.dumps({"author": post["author"], "text": post["text"]}, ensure_ascii=False)[1:] for post in posts]
    with tempfile.TemporaryDirectory() as name:
        db, path = Path(name) / "scale.db", Path(name) / "feed.jsonl"
        for millions in (range(1), range(1, 10), range(10, 19), range(19, 20)):
            for number in millions:
                write_million(path, bodies, number)
            took, peak = load(path, db)
            report(
                f"Millions {millions.start + 1} to {millions.stop}",
                f"{len(millions) * MILLION / took:,.0f} posts a second, {peak:.0f} MB at most",
            )
            if millions.stop == 10:
                queries(db)
                dashboard(db, bodies)
        report("Store", f"{db.stat().st_size / (20 * MILLION):.0f} bytes a post")


if __name__ == "__main__":
    main()
