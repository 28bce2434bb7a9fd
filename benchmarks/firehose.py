"""A feed shaped like the whole of Bluesky, from a local Jetstream: does a minute cost more as the store grows?"""

import argparse
import json
import random
import subprocess
import tempfile
import time
from contextlib import suppress
from itertools import count, cycle
from pathlib import Path

from websockets.exceptions import ConnectionClosed

from benchmarks import feeds
from benchmarks.timing import heading, megabytes, processor_seconds, report
from streamer import Monitor
from tests.support import COMMAND, iso
from tests.support.servers import websocket

POST, REPOST = "app.bsky.feed.post", "app.bsky.feed.repost"
SHARES = {"post": 0.4, "repost": 0.55, "delete": 0.049, "account": 0.001}
ACCOUNTS, REPORTED_MINUTES = 2_000_000, 5
# Scripts with no shipped model, as letters drawn at random.
SCRIPTS = {"ja": range(0x3041, 0x3094), "ko": range(0xAC00, 0xAE00), "ru": range(0x430, 0x450)}


def tagged_texts(data, rng):
    """Half are English, three tenths Spanish, and the rest in languages that are not scored."""
    english, spanish = feeds.texts(data, 2**40), feeds.texts(data, 2**40, names=("spanish",))
    for language in cycle([*["en"] * 10, *["es"] * 6, "ja", "ja", "ko", "ru"]):
        if letters := SCRIPTS.get(language):
            words = ("".join(map(chr, rng.choices(letters, k=rng.randint(2, 6)))) for _ in range(rng.randint(3, 15)))
            yield ("" if language == "ja" else " ").join(words), [language]
        else:
            yield next(english if language == "en" else spanish), [language]


def events(data):
    """Reposts and deletes are mostly of recent records, but reach back to the first."""
    rng, posts, records = random.Random(1), [], []
    texts = tagged_texts(data, rng)

    def earlier(addresses):
        return addresses[-int(len(addresses) ** rng.random())]

    for number in count():
        did, now = f"did:plc:{int(rng.random() ** 3 * ACCOUNTS) * 2654435761 % 16**24:024x}", time.time()
        (kind,) = rng.choices(list(SHARES), list(SHARES.values())) if posts else ["post"]
        if kind == "account":
            did = f"did:plc:{rng.randrange(ACCOUNTS) * 2654435761 % 16**24:024x}"
            event = {"kind": "account", "account": {"active": False, "status": "deleted"}}
        elif kind == "delete":
            did, collection, key = earlier(records)
            event = {"kind": "commit", "commit": {"operation": "delete", "collection": collection, "rkey": key}}
        else:
            address, record = (did, POST if kind == "post" else REPOST, f"3l{number:011x}"), {"createdAt": iso(now)}
            if kind == "post":
                record["text"], record["langs"] = next(texts)
                posts.append(address)
            else:
                record["subject"] = {"uri": "at://" + "/".join(earlier(posts))}
            records.append(address)
            commit = {"operation": "create", "collection": address[1], "rkey": address[2], "record": record}
            event = {"kind": "commit", "commit": commit}
        yield json.dumps({"did": did, "time_us": int(now * 1e6), **event})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--rate", type=int, default=1000, help="events a second")
    args = parser.parse_args()
    frames, sent = events(args.data), 0

    def stream(socket):
        nonlocal sent
        with suppress(ConnectionClosed):  # the run has ended
            while True:
                for _ in range(int(args.rate * (time.time() - started)) - sent):
                    socket.send(next(frames))
                    sent += 1
                time.sleep(0.01)

    next(frames)  # which loads the texts
    with tempfile.TemporaryDirectory() as folder, websocket(stream) as address:
        db, watches = Path(folder) / "firehose.db", feeds.watches(list(feeds.texts(args.data, 300)), 10)
        started, spent = time.time(), 0
        with (
            Monitor(db, create=True) as store,
            subprocess.Popen([*COMMAND, "run", f"bluesky://{address}", "--db", db, *watches]) as run,
        ):
            heading("Minutes", "Processor seconds a minute", "Memory", "Posts stored", "Alerts job behind by")
            for minute in range(REPORTED_MINUTES, args.minutes + 1, REPORTED_MINUTES):
                time.sleep(started + 60 * minute - time.time())
                before, spent, status = spent, processor_seconds(run), store.status()
                assert sent > 0.99 * args.rate * 60 * minute, "the run could not keep up"
                report(
                    f"{minute - REPORTED_MINUTES} to {minute}",
                    f"{(spent - before) / REPORTED_MINUTES:.1f}",
                    f"{megabytes(run, 'VmRSS'):.0f} MB",
                    f"{status.posts:,}",
                    f"{time.time() - status.watched_until.timestamp():.0f} s",
                )
            print(f"Peak {megabytes(run, 'VmHWM'):.0f} MB; {status.deleted:,} deleted; problems: {status.problems}")
            run.terminate()


if __name__ == "__main__":
    main()
