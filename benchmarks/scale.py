"""A store of 20 million posts: memory and speed while it grows, and query times at 10 million."""

import argparse
import json
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import numpy as np

from benchmarks import feeds
from benchmarks.timing import command, cost, heading, report
from tests.support import background, iso, site

MILLION, DAYS_A_MILLION = 1_000_000, 3
TIME_PAGE = """async (path) => {
  const [{ go }, main] = [await import("/static/api.js"), document.querySelector("main")];
  const [old, started] = [main.firstChild, performance.now()];
  const until = async (holds) => {
    while (!holds()) await new Promise((resume) => setTimeout(resume, 5));
    return performance.now() - started;
  };
  go(`${path}${path.includes("?") ? "&" : "?"}visit=${started}`);
  return [await until(() => main.firstChild !== old), await until(() => !main.querySelector("[aria-busy]"))];
}"""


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
    """From a click until the page shows, and until its last part has, while 2,000 posts a second come in."""
    pages = ["/", "/?range=30d", "/alerts", "/watches", "/posts", "/posts?query=WORD", "/trends?terms=WORD"]
    pages += ["/compare?queries=WORD;the", "/authors?query=WORD", "/themes?query=WORD", "/report?query=WORD"]
    pages += ["/posts?query=WORD&sort=negative", "/author?name=uNUMBER", "/post?id=100000000000000000NUMBER"]
    words = ["warm", "love", "happy", "coffee", "sunday", "good"]
    with (
        site.serving(db) as url,
        background("run", "-", "--db", db, stdin=subprocess.PIPE) as run,
        site.browser() as browser,
        ThreadPoolExecutor(1) as thread,
    ):
        thread.submit(stream, run.stdin, bodies, stop := Event())
        (page := browser.new_page(timezone_id="Europe/Paris")).goto(url)
        heading("Page", "Shown", "Whole")
        for path in pages:
            # The first visit warms up.
            _, *times = (
                page.evaluate(TIME_PAGE, path.replace("WORD", word).replace("NUMBER", str(number)))
                for number, word in enumerate(words)
            )
            report(f"`{path}`", *(f"{middle:,.0f} ms" for middle in np.median(times, axis=0)))
        stop.set()


def stream(pipe, bodies, stop):
    started, sent = time.time(), 0
    while not stop.wait(0.1):
        at, due = (
            iso(feeds.START + 86400 * 10 * DAYS_A_MILLION + time.time() - started),
            int(2000 * (time.time() - started)),
        )
        pipe.writelines(f'{{"id":"live{started}-{n}","created_at":"{at}",{bodies[n]}\n' for n in range(sent, due))
        pipe.flush()
        sent = due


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
            took, peak = cost("run", path, "--db", db)
            path.unlink()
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
