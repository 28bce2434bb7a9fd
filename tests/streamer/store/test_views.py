import json
import re
from datetime import datetime
from pathlib import Path

import pytest

import streamer
from streamer import Watch
from tests.support import DAY, START, feed, post, step

POSTS = [one | {"stars": n % 5} for n, one in enumerate(feed(96, mood=step(80)))]


def moment(value):
    return value if isinstance(value, datetime) else datetime.fromisoformat(value)


def test_the_views_agree_with_the_commands(store):
    queries = {"all": "", "coffee": "coffee", "low": "stars:<2", "ana": "author:ana"}
    store.add_watches(*(Watch(name, query) for name, query in queries.items() if query))
    store.load([*POSTS, post("so good", START + DAY, author="ana", url="https://example.com/1")])
    store.forget(POSTS[0]["author"])
    for by in ("hour", "day"):
        for watch, query in queries.items():
            sql = f"SELECT start, posts, negative, neutral, positive, mean FROM mood_by_{by} WHERE watch = ? ORDER BY 1"
            rows = [
                (moment(start), *counts, pytest.approx(mean, abs=1e-4))
                for start, *counts, mean in store.db.rows(sql, watch)
            ]
            asked = [row for row in store.mood(query, by=by) if row.posts]
            assert (
                [(row.start, row.posts, row.negative, row.neutral, row.positive, row.mean) for row in asked]
                == rows
                != []
            )
    ((created_at, source, url, fields),) = store.db.rows(
        "SELECT created_at, source, url, fields FROM scored_posts WHERE author = 'ana'"
    )
    assert (moment(created_at).timestamp(), source, url) == (START + DAY, "feed0.jsonl", "https://example.com/1")
    assert fields in ("{}", {})
    assert (
        store.db.value("SELECT count(*) FROM scored_posts WHERE CAST(fields ->> 'stars' AS INTEGER) = 4")
        == len(POSTS) // 5
    )
    found = store.db.rows(
        "SELECT id, direction, state, detected_at FROM alert_history ORDER BY detected_seconds, watch"
    )
    assert (
        [(*row[:3], moment(row[3])) for row in found]
        == [(one.id, one.direction, one.state, one.detected_at) for one in store.alerts()]
        != []
    )


def test_a_range_of_time_is_read_without_a_scan(store):
    store.load(POSTS)
    is_postgres = "://" in store.address
    store.db.execute("ANALYZE")
    sql = f"SELECT text FROM scored_posts WHERE created_seconds >= {START} AND created_seconds < {START + 600}"
    plan = json.dumps(store.db.rows(f"EXPLAIN {'' if is_postgres else 'QUERY PLAN '}{sql}"))
    assert not re.search("SCAN posts|Seq Scan on posts", plan)
    assert len(store.db.rows(sql)) == len(list(store.posts(until="2025-03-01T00:10")))


def test_every_statement_names_its_columns():
    source = "".join(path.read_text() for path in Path(streamer.__file__).with_name("store").glob("*.py"))
    assert "INSERT INTO" in source
    assert re.findall(r"SELECT \*|INTO \S+ (?:VALUES|SELECT)", source) == []
