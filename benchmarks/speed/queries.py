"""Reading a store, and looking after it."""

from functools import partial

import httpx

from benchmarks import feeds
from benchmarks.speed import peers
from benchmarks.timing import command, heading, report, seconds, shown
from streamer import Monitor
from tests.support import site

# The command's words, the method's call, the API's path, and the usual pipeline's SQL.
QUERIES = [
    (["status"], lambda store: store.status(), "status", None),
    (["mood", "--by", "hour"], lambda store: store.mood(by="hour"), "mood?by=hour", peers.MOOD),
    (
        ["mood", "love", "--by", "day"],
        lambda store: store.mood("love", by="day"),
        "mood?query=love&by=day",
        peers.TREND,
    ),
    (
        ["trend", "love", "--by", "day"],
        lambda store: store.trend("love", by="day"),
        "trend?term=love&by=day",
        peers.TREND,
    ),
    (
        ["posts", '"ice cream"'],
        lambda store: list(store.posts('"ice cream"', limit=20)),
        'posts?query="ice cream"&limit=20',
        peers.SEARCH,
    ),
    (["author", "u1"], lambda store: store.author("u1"), "author?name=u1", peers.AUTHOR),
    (["alerts"], lambda store: store.alerts(), "alerts", None),
    (["rising"], lambda store: store.rising(), "rising", None),
    (["cycles"], lambda store: store.cycles(), "cycles", None),
    (["phrases"], lambda store: store.phrases(), "phrases", None),
    (["targets", "love"], lambda store: store.targets("love"), "targets?query=love", None),
    (["themes"], lambda store: store.themes(), "themes", None),
    (["compare", "love", "hate"], lambda store: store.compare("love", "hate"), "compare?query=love&query=hate", None),
    (["authors"], lambda store: store.authors(), "authors", None),
    (["report"], lambda store: store.report(), "report", None),
    (["related", "coffee"], lambda store: store.related("coffee"), "related?term=coffee", None),
    (["watch", "preview", "coffee"], lambda store: store.preview("coffee"), "preview?query=coffee", None),
]


def queries(data, folder, count):
    source = feeds.write(folder / "feed.jsonl", feeds.posts(feeds.texts(data, count), count))
    db, usual = folder / "ours.db", folder / "usual.db"
    command("run", source, "--db", db)
    peers.usual_file_run(source, usual)
    heading(f"On {count:,} stored posts", "Python API", "HTTP", "Whole command", "SQL on the usual store")
    with Monitor(db) as store, site.serving(db) as url, httpx.Client(timeout=60) as client:
        for words, method, path, sql in QUERIES:
            report(
                f"`{' '.join(words)}`",
                shown(seconds(partial(method, store), 2)),
                shown(seconds(lambda path=path: client.get(f"{url}/api/{path}").raise_for_status(), 2)),
                shown(command(*words, "--db", db, tries=2)),
                shown(seconds(partial(peers.usual_query, usual, sql), 2)) if sql else "",
            )
    for words in (
        ["watch", "add", "coffee", "coffee"],
        ["backup", folder / "copy.db"],
        ["forget", "u77777"],
        ["rescore", "--model", "lexicon"],
        ["prune", "--before", "2025-01-08"],
    ):
        report(
            f"`{' '.join(words[:2]) if words[0] == 'watch' else words[0]}`",
            "",
            "",
            shown(command(*words, "--db", db)),
            "",
        )
