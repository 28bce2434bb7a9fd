"""Reading a store, and looking after it."""

import random
from functools import partial

import httpx

from benchmarks import feeds
from benchmarks.speed import peers
from benchmarks.timing import command, heading, report, seconds, shown
from streamer import Monitor
from tests.support import site
from tests.support.postgres import Server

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
    (["mood", "stars:>3"], lambda store: store.mood("stars:>3"), "mood?query=stars:>3", None),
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
CARE = {
    "`export` to CSV": lambda stem: ["export", "--output", f"{stem}.csv"],
    "`export` to Parquet": lambda stem: ["export", "--output", f"{stem}.parquet"],
    "`watch add`": lambda _: ["watch", "add", "coffee", "coffee"],
    "`backup`": lambda stem: ["backup", f"{stem}.db"],
    "`forget`": lambda _: ["forget", "u77777"],
    "`rescore`": lambda _: ["rescore", "--model", "lexicon"],
    "`prune`, of half": lambda _: ["prune", "--before", "2025-01-08"],
}
SMALL = 10_000


def queries(data, folder, count):
    rng = random.Random(1)
    posts = [post | {"stars": rng.randint(1, 5)} for post in feeds.posts(feeds.texts(data, count), count)]
    source, db, small, usual = (
        feeds.write(folder / "feed.jsonl", posts),
        folder / "ours.db",
        folder / "small.db",
        folder / "usual.db",
    )
    command("run", source, "--db", db)
    command("run", feeds.write(folder / "small.jsonl", posts[:: count // SMALL]), "--db", small)
    del posts
    peers.usual_file_run(source, usual)
    with Server(durable=True) as server:
        command("backup", postgres := server.new_database(), "--db", db)
        columns = list(map(_query_times, (db, postgres, small)))
        names = f"SQLite, {count:,} posts", "PostgreSQL, the same", f"SQLite, {SMALL:,} posts"
        heading("Python; HTTP; whole command", *names, "SQL on the usual store")
        for (words, *_, sql), *cells in zip(QUERIES, *columns, strict=True):
            report(
                f"`{' '.join(words)}`", *cells, shown(seconds(partial(peers.usual_query, usual, sql), 2)) if sql else ""
            )
        heading("Whole command", *names)
        for name, words in CARE.items():
            report(
                name,
                *(
                    shown(command(*words(folder / str(number)), "--db", one))
                    for number, one in enumerate((db, postgres, small))
                ),
            )
    report("`inspect`", shown(command("inspect", source)), "", shown(command("inspect", folder / "small.jsonl")))


def _query_times(db):
    with Monitor(db) as store, site.serving(db) as url, httpx.Client(timeout=60) as client:
        return [
            "; ".join(
                map(
                    shown,
                    (
                        seconds(partial(method, store), 2),
                        seconds(lambda path=path: client.get(f"{url}/api/{path}").raise_for_status(), 2),
                        command(*words, "--db", db),
                    ),
                )
            )
            for words, method, path, _ in QUERIES
        ]
