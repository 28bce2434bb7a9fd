import gzip
import os

import pytest

from streamer import Monitor, Scorer
from streamer.store import terms
from tests.support import CASES, feed, post, step, write


@pytest.mark.parametrize("saved", sorted(CASES.glob("formats/*.db.gz")), ids=os.path.basename)
def test_a_store_of_each_released_format_opens_whole(saved, tmp_path, scorer):
    (tmp_path / "old.db").write_bytes(gzip.decompress(saved.read_bytes()))
    posts = feed(30, 20, step(24, -0.7))
    with Monitor(tmp_path / "old.db") as old:
        by_the_pool = [one["text"] for one in posts if "by the pool" in one["text"]]
        assert [row.text for row in old.posts('"by the pool"')][::-1] == by_the_pool != []
        counted = {name for _, day in terms.days(old.db, 0, 2**32) for name in day.names}
        assert "pool" in counted
        assert [row.id for row in old.posts(f"author:{posts[0]['author']}")] == [posts[0]["id"]]
        assert (sum(row.posts for row in old.mood()), [alert.kind for alert in old.alerts()]) == (len(posts), ["mood"])
        assert old.run(write(tmp_path / "again.jsonl", [*posts, post("new")]), scorer=scorer).posts == 1


@pytest.mark.parametrize("saved", sorted(CASES.glob("formats/*.model")), ids=os.path.basename)
def test_a_model_of_each_released_format_still_scores(saved):
    assert [row.label for row in Scorer(saved).score_many(["the bus is lovely", "the bus is awful"])] == [
        "positive",
        "negative",
    ]
