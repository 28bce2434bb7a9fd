"""Whole runs from files."""

import csv
import json
import os
import time
from datetime import datetime
from functools import partial

from pyarrow import Table, parquet

from benchmarks import feeds
from benchmarks.speed.peers import usual_file_run
from benchmarks.timing import command, heading, report, seconds, shown
from streamer import Monitor
from tests.support import feed, step


def fresh(folder):
    os.sync()  # so that no run pays for writing out its source
    return folder / f"{time.time_ns()}.db"


def runs(data, folder, count):
    heading("`run` from JSON Lines", "Time", "Posts a second", "Times the usual pipeline")

    def compare(name, posts, ours, usual):
        report(name, shown(ours), f"{round(posts / ours, -3):,.0f}", f"{usual / ours:.1f}")

    def run(source, *options):
        return command("run", source, "--db", fresh(folder), *options)

    texts = list(feeds.texts(data, count))
    source = feeds.write(folder / "plain.jsonl", feeds.posts(texts, count))
    usual = seconds(partial(usual_file_run, source, fresh(folder)))
    compare(f"{count:,} tweets", count, min(run(source) for _ in range(3)), usual)
    with Monitor(fresh(folder), create=True) as monitor:
        compare("The same, through `Monitor.run`", count, seconds(partial(monitor.run, source)), usual)
    with source.open("rb") as lines:
        compare("The same, from standard input", count, command("run", "-", "--db", fresh(folder), stdin=lines), usual)
    compare("The same, with 200 watches", count, run(source, *feeds.watches(texts[:300], 200)), usual)
    command("run", source, "--db", db := fresh(folder), "--model", "lexicon")
    compare("`rescore` of the same", count, command("rescore", "--model", "default", "--db", db), usual)
    source = feeds.write(folder / "random.jsonl", feeds.posts(texts, count, random_ids=True))
    compare("With random ids", count, run(source), seconds(partial(usual_file_run, source, fresh(folder))))
    for kind, some in feeds.of_each_kind(data, count // 4).items():
        source = feeds.write(folder / "kind.jsonl", feeds.posts(some, len(some)))
        compare(
            f"{len(some):,} {kind}", len(some), run(source), seconds(partial(usual_file_run, source, fresh(folder)))
        )
    report("One post", shown(run(feeds.write(folder / "one.jsonl", feeds.posts(texts[:1], 1)))), "", "")
    source, cold = feeds.write(folder / "first.jsonl", feed(50, mood=step(48))), {"NUMBA_CACHE_DIR": str(folder)}
    report(
        "The first run, which compiles",
        shown(command("run", source, "--db", fresh(folder), env=os.environ | cold)),
        "",
        "",
    )


def shaped(kind, post):
    """A post as a platform would write it."""
    at, text, author = datetime.fromisoformat(post["created_at"]), post["text"], post["author"]
    if kind == "Bluesky":
        commit = {
            "rev": "r",
            "operation": "create",
            "collection": "app.bsky.feed.post",
            "rkey": post["id"],
            "record": {"text": text, "createdAt": post["created_at"], "langs": ["en"]},
        }
        return {"did": f"did:plc:{author}", "time_us": int(at.timestamp() * 1e6), "kind": "commit", "commit": commit}
    if kind == "Mastodon":
        return {
            "id": post["id"],
            "uri": f"https://example.social/{post['id']}",
            "created_at": post["created_at"],
            "content": f"<p>{text}</p>",
            "account": {"acct": author},
        }
    if kind == "X v1.1":
        return {
            "id_str": post["id"],
            "created_at": f"{at:%a %b %d %H:%M:%S %z %Y}",
            "text": text,
            "user": {"screen_name": author},
        }
    if kind == "X v2":
        return {
            "data": post | {"author": None, "author_id": "7"},
            "includes": {"users": [{"id": "7", "username": author}]},
        }
    if kind == "Reddit":
        return {"id": post["id"], "created_utc": int(at.timestamp()), "author": author, "body": text}
    return {"schema": {"type": "struct"}, "payload": post}


def formats(data, folder, count):
    posts = list(feeds.posts(feeds.texts(data, count // 4), count // 4))
    sources = {
        kind: feeds.write(folder / kind, (shaped(kind, post) for post in posts))
        for kind in ("Bluesky", "Mastodon", "X v1.1", "X v2", "Reddit", "Connect")
    }
    sources |= {kind: folder / kind for kind in ("CSV", "JSON array", "Parquet")}
    with sources["CSV"].open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([list(posts[0]), *(post.values() for post in posts)])
    parquet.write_table(Table.from_pylist(posts), sources["Parquet"])
    sources["JSON array"].write_text(json.dumps(posts))
    source = feeds.write(folder / "plain", posts)
    plain = min(command("run", source, "--db", fresh(folder)) for _ in range(2))
    heading(f"`run` on {len(posts):,} posts", *sources)
    shares = (plain / command("run", source, "--db", fresh(folder)) for source in sources.values())
    report("Speed beside plain JSON Lines", *(f"{share:.0%}" for share in shares))
