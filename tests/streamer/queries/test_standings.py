import pytest

from analyzers.search.query_parser import widened
from streamer import Watch
from tests.support import DAY, START, eventually, feed, following, iso, step, write


def test_only_a_watch_that_has_moved_stands_lower(store):
    store.add_watches(*(Watch(name, name) for name in ("ferry", "tram", "unused")))
    store.load(feed(120, 40, step(117, -0.7), topic="ferry") + feed(120, 40, topic="tram"))
    _, ferry, tram, unused = store.standings()
    assert [one.verdict for one in (ferry, tram, unused)] == ["lower", "usual", "unknown"]
    assert (iso(ferry.until.timestamp()), ferry.usual) == (iso(START + 5 * DAY), pytest.approx(0, abs=0.08))
    assert ferry.posts == store.search("ferry", since=ferry.since, until=ferry.until).total


def test_a_run_that_is_stopped_has_not_finished(store, tmp_path):
    assert store.status().feed.state == "unread"
    store.run(write(tmp_path / "feed.jsonl", feed(1)))
    assert store.status().feed.state == "finished"
    with following(store, "demo://town"):
        eventually(lambda: store.status().feed.state == "live")
    assert store.status().feed.state == "dead"


@pytest.mark.parametrize(
    ("query", "term", "wider"),
    [
        ("bag", "luggage", "bag OR luggage"),
        ("bag NOT plastic lang:en", "hand luggage", 'bag NOT plastic lang:en OR "hand luggage" NOT plastic lang:en'),
        ("(a OR b) NOT (c OR NOT d)", "e", "(a OR b) NOT (c OR NOT d) OR e NOT (c OR NOT d)"),
        ("a NOT c OR b NOT c", "e", "a NOT c OR b NOT c OR e NOT c"),
        ("author:ana OR bag", "case", "author:ana OR bag OR case"),
    ],
)
def test_widening_keeps_what_narrows_a_query(query, term, wider):
    assert widened(query, term) == wider
