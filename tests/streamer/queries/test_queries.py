import pytest

from analyzers.vocabulary import counts
from streamer import MoodwatchError, Watch
from streamer.store import terms
from tests.support import DAY, HOUR, START, THINGS, feed, post


def test_a_day_alone_is_the_same_as_within_its_week(store):
    store.load(feed(7 * 24, 10))
    assert store.trend("coffee", by="day", since="2025-03-04", until="2025-03-05") == [
        store.trend("coffee", by="day")[3]
    ]


def test_empty_periods_are_shown_and_partial_ones_marked(store):
    store.load([post("so good", START + HOUR), post("Het is vandaag echt niet zo mooi buiten", START + 2 * DAY)])
    assert [(row.posts, row.mean is None, row.partial) for row in store.mood(by="day")] == [
        (1, False, True),
        (0, True, False),
        (1, True, True),
    ]


def test_reposts_and_word_forms_on_request(store):
    store.load([post("delayed"), post("RT @ana: delayed"), post("delays, delays"), post("fine")])
    assert [
        (row.count, row.share)
        for options in ({}, {"reposts": False}, {"merge_forms": True})
        for row in store.trend("delayed", **options)
    ] == [(2, 0.5), (1, 1 / 3), (3, 0.75)]


def test_rising_allows_for_weekly_cycles_and_skips_fragments(store):
    quiz = [one for week in range(5) for one in feed(20, 4, start=START + (7 * week + 6) * DAY, topic="pub quiz at")]
    store.load(feed(35 * 24, 8) + quiz + feed(20, 4, start=START + 34 * DAY, topic="a power cut at"))
    (row,) = store.rising()
    assert (row.term, row.count) == ("power cut", store.trend("power cut", by="month")[-1].count)
    assert store.rising(since="2025-03-28", until="2025-03-29") == []
    assert "pub quiz" in [row.term for row in store.phrases()]
    assert store.continuations("pub")[0].term == "pub quiz"


def test_targets_merge_word_forms_and_alerts_name_them(store):
    store.add_watches(Watch("acme", "acme"))
    calm = [post(f"Acme is wonderful and order {n} came", START + 120 * n) for n in range(2000)]
    angry = [
        post(
            f"Acme is wonderful, but I hate the horrible {('battery', 'batteries')[n % 2]} in order {n}",
            START + 120 * (2000 + n),
        )
        for n in range(100)
    ]
    store.load(calm + angry)
    rows = {row.term: row for row in store.targets("hate")}
    assert (rows["battery"].blamed, rows["battery"].praised, rows["battery"].sampled, rows["acme"].blamed) == (
        100,
        0,
        1,
        0,
    )
    assert "horrible" in rows["battery"].words
    (alert,) = store.alerts(watch="acme")
    assert "battery" in [target.term for target in alert.targets]
    assert alert.after < 0 < alert.mood_toward


def test_related_words(store):
    store.load(feed(30))
    assert [row.term in THINGS for row in store.related("coffee", limit=5)] == [True] * 5
    with pytest.raises(MoodwatchError, match="does not use 'zebra'"):
        store.related("zebra")


def test_a_word_rises_in_an_old_thin_part_of_a_long_history(store, monkeypatch):
    monkeypatch.setattr(counts, "MOST_ROWS", 2000)
    store.load(feed(100 * 24, 1) + feed(24, 0.6, start=START + 70 * DAY, topic="alphabet"))
    assert store.rising(since="2025-05-10", until="2025-05-11")[0].term == "alphabet"
    assert {day.floor for _, day in terms.days(store.db, 0, 2**32)} == {0}
