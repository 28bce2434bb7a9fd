import random
from collections import Counter

import numpy as np
import pytest

from streamer import Watch
from streamer.store import backlog, mood, watches
from streamer.watches import tallies
from tests.support import HOUR, START, post

WATCHES = [Watch("bus", "bus OR tram"), Watch("late", "late NOT tram"), Watch("ana", "author:u1")]
WORDS = [["bus", "tram", "cab"], ["is late", "is great"], list(map(str, range(120)))]


def repetitive(seed, count=1500):
    """Few texts and few authors over two blocks, with no two posts in one second."""
    rng = random.Random(seed)
    return [
        post(
            "RT @x: " * (rng.random() < 0.1) + " ".join(map(rng.choice, WORDS)),
            START + second,
            author=f"u{int(rng.random() ** 2 * 60)}",
        )
        for second in sorted(rng.sample(range(9 * HOUR), count))
    ]


def counted(monitor):
    keys = [("all", ""), ("bus", ""), ("late", ""), ("ana", "u1")]
    return [watches.tally(monitor.db, *key, 0, 2**32).tolist() for key in keys] + [
        np.column_stack(mood.watch_sums(monitor.db, watch.name, 0, 2**32)).tolist() for watch in WATCHES
    ]


@pytest.mark.parametrize("seed", range(2))
def test_tallies_are_the_same_in_any_slices_and_any_order_of_arrival(store, new_store, monkeypatch, seed):
    posts, other = repetitive(seed), new_store()
    store.add_watches(*WATCHES)
    store.load(posts)

    monkeypatch.setattr(tallies, "SLICE_HITS", 70)
    monkeypatch.setattr(tallies, "MOST_HITS_A_POST", 0.8)
    other.add_watches(*WATCHES)
    for part in (posts[:400], posts[450:1100], posts[1100:], posts[400:450]):
        other.load(part)
    assert counted(other) == counted(store)
    assert all(counted(store))


def test_speakers_and_voices_are_as_the_glossary_says(store):
    store.add_watches(WATCHES[0])
    store.load(posts := repetitive(2))
    uses, expected = Counter(), Counter()
    for one in sorted(store.posts("bus OR tram"), key=lambda one: one.created_at):
        expected["posts"] += 1
        if not one.repost_of:
            hour = int(one.created_at.timestamp()) // HOUR
            uses.update(keys := [(one.text, hour // 6), ("hour", one.author, hour), ("block", one.author, hour // 6)])
            expected["voices"] += uses[keys[0]] == 1 and uses[keys[1]] <= 3
            expected["speakers"] += uses[keys[0]] == 1 == uses[keys[2]]
    tally = watches.tally(store.db, "bus", "", 0, 2**32)
    assert {name: tally[name].sum() for name in expected} == expected
    assert expected["speakers"] < expected["voices"] < expected["posts"] < len(posts)


def test_a_period_that_changes_during_a_pass_stays_pending_from_that_change(store):
    db = store.db
    with db.writing():
        backlog.note(db, np.array([START + 10]))
    taken = backlog.take_up(db, "alerts")
    with db.writing():
        backlog.note(db, np.array([START + 900]))
        backlog.note(db, np.array([START + 700]))
        backlog.clear(db, "alerts", taken)
    assert backlog.pending(db, "alerts") == [(START, START + 700)]
