import random

import pytest

from streamer import Watch
from streamer.store import watches
from tests.support import START, THINGS, post

TEXTS = [
    "I use Node.js and C++",
    "It won’t load",
    "#IceCream time",
    "ice, cream and @Delta",
    "delays again",
    "Delayed. Ice cream helps",
    "Das ist heute wirklich nicht so schön",
    "今日は東京で",
]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        *(("node.js", [0]), ("c++", [0]), ("won't", [1]), ('"ice cream"', [2, 5]), ("ice cream", [2, 3, 5])),
        *(("icecream", [2]), ("#icecream", [2]), ("#ice", []), ("delta", [3]), ("@DELTA", [3]), ("delay*", [4, 5])),
        *(
            ("del* NOT @delta", [4, 5]),
            ("load OR ice NOT (time OR helps)", [1, 3]),
            ("author:@U1", [1]),
            ("lang:de", [6]),
            ("東京", [7]),
            ("SCHÖN", [6]),
        ),
    ],
)
def test_search_and_watches_match_the_same_posts(store, query, expected):
    store.add_watches(Watch("one", query))
    store.load([post(text, START + 60 * n, author=f"u{n}") for n, text in enumerate(TEXTS)])
    assert sorted(TEXTS.index(row.text) for row in store.posts(query)) == expected
    assert (
        watches.tally(store.db, "one", "u1" * query.startswith("author"), 0, 2**32)["minute"] - START // 60
    ).tolist() == expected


def test_search_agrees_with_reading_every_post(store):
    rng = random.Random(1)
    texts = [" ".join(rng.choices(THINGS, k=rng.randrange(1, 9))) for _ in range(5000)]
    store.load([post(text, START + n) for n, text in enumerate(texts)])
    for _ in range(25):
        phrase, word = " ".join(rng.choices(THINGS, k=rng.randrange(1, 4))), rng.choice(THINGS)
        assert [row.text for row in store.posts(f'"{phrase}" NOT {word}')][::-1] == [
            text for text in texts if phrase in text and word not in text
        ]
    assert [row.text for row in store.posts(limit=3, offset=2)] == texts[::-1][2:5]
