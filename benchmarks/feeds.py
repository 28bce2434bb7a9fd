"""Feeds for timing: halves of real tweets joined at random, so that no text repeats."""

import gzip
import json
import random
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

START = 1_735_689_600  # 2025-01-01
ENGLISH = ("tweeteval", "kaggle", "unlabelled")


@cache
def _tweets(data, names):
    paths = [Path(data) / "sentiment" / f"{name}.train.jsonl.gz" for name in names]
    return [
        json.loads(line)["text"].split() for path in paths for line in gzip.decompress(path.read_bytes()).splitlines()
    ]


def texts(data, count, seed=7, names=ENGLISH):
    rng, tweets = random.Random(seed), _tweets(data, names)
    for _ in range(count):
        first, second = rng.choice(tweets), rng.choice(tweets)
        yield " ".join(first[: len(first) // 2 + 1] + second[len(second) // 2 :])


def posts(words, count, days=14, random_ids=False, start=START):
    rng = random.Random(count)
    for number, text in enumerate(words):
        yield {
            "id": f"{rng.getrandbits(96):024x}" if random_ids else str(10**18 + number * 4096 + rng.randrange(4096)),
            "created_at": f"{datetime.fromtimestamp(start + number * days * 86400 // count, UTC):%Y-%m-%dT%H:%M:%SZ}",
            "author": f"u{int(rng.random() ** 3 * 200_000)}",
            "text": text,
        }


def write(path, records):
    with Path(path).open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return path
