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


def of_each_kind(data, count):
    """Texts by their kind. The long posts are fewer, so as to hold as much text."""
    tweets = list(texts(data, count))
    return {
        "tweets": tweets,
        "long posts": [" ".join(tweets[first : first + 20]) for first in range(0, count, 20)],
        "emoji-heavy posts": [f"😍 {text} 😡👍🏽🎉🇫🇷" for text in tweets],
        "Spanish posts": list(texts(data, count, names=("spanish",))),
    }


def watches(texts, count):
    """Options for some watches, each of two words from the texts."""
    words = sorted({word for text in texts for word in text.lower().split() if word.isalpha() and len(word) > 4})
    return [f"--watch=w{number}={words[2 * number]} OR {words[2 * number + 1]}" for number in range(count)]
