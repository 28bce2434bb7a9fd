"""Three workers suffer many faults while posts flow, and their store is compared with an undisturbed run's."""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from msgspec import json

from streamer import Monitor
from tests.support import feed, step, summary, write
from tests.support.broker import Broker
from tests.support.faults import Fleet
from tests.support.postgres import Server
from tests.support.topics import Topic

COMMON = ["freeze", "rebalance", "add_partitions", "restart_broker"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    args, posts = parser.parse_args(), feed(96, 600, step(80))
    with tempfile.TemporaryDirectory() as name, Broker(folder := Path(name)) as broker, Server() as postgres:
        with Monitor(folder / "clean.db", create=True) as clean:
            clean.run(write(folder / "feed.jsonl", posts))
            expected = summary(clean)
        trials = {
            "PostgreSQL": (postgres.new_database(), ["restart_postgres", *["kill"] * args.kills]),
            "SQLite": (str(folder / "shared.db"), ["fill_disk", "lock_sqlite", *["kill"] * (args.kills // 10)]),
        }
        for kind, (address, faults) in trials.items():
            with Monitor(address, create=True) as store:
                store.address = address
                sink = Topic(broker, 3)
                with Fleet(Topic(broker, 6), store, broker, postgres, 3, args.seed, ["--sink", sink.url]) as fleet:
                    fleet.suffer(COMMON + faults, posts)
                store.run(sink=sink.url)
                differences = [part for part, found in summary(store).items() if found != expected[part]]
                sent = sink.read()
                if dict(sent) != {post.id.encode(): json.encode(post) for post in store.posts()}:
                    differences.append("sink")
                print(
                    f"{kind}: {dict(Counter(COMMON + faults))}; "
                    f"{len(posts):,} posts, {store.status().duplicates} duplicates, "
                    f"{len(sent) - len(posts)} sent to the sink twice, "
                    "differences: "
                    f"{differences or 'none'}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
