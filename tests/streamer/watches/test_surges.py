"""Volume on thin and bursty watches, and watches seen against the rest of the feed."""

import pytest

from streamer import Watch
from tests.support import DAY, HOUR, START, feed, post, step

MONTH = feed(30 * 24, 5)


def surges(store, watch="all"):
    return [alert for alert in store.alerts(watch=watch) if alert.measure == "volume"]


def burst(day, hours, rate, topic=""):
    return feed(hours, rate, start=START + int(day * DAY), topic=topic, seed=1)


def days_of(alerts):
    return [int(alert.detected_at.timestamp() - START) // DAY for alert in alerts]


def test_a_burst_does_not_hide_the_next(store):
    store.add_watches(Watch("tram", "tram"))
    bursts = burst(15, 5, 40, "tram") + burst(19, 5, 40, "tram") + burst(23, 5, 6, "tram")
    store.load(MONTH + feed(30 * 24, 0.2, topic="tram") + bursts)
    assert days_of(surges(store, "tram")) == [15, 19, 23]
    assert [alert.severity for alert in surges(store, "tram")] == ["medium", "medium", "low"]


@pytest.mark.parametrize("day", [2, 25])
def test_a_word_that_nobody_has_used_takes_off(store, day):
    store.add_watches(Watch("recall", "salmonella"))
    store.load([*MONTH, post("one salmonella joke", START + DAY), *burst(day, 6, 30, "salmonella")])
    (alert,) = surges(store, "recall")
    assert 0 < alert.detected_at.timestamp() - START - day * DAY < HOUR


@pytest.mark.parametrize(
    "nth",
    [
        lambda n: post(f"$TRAM $BUS $TAXI $BOAT top picks {n}", author=f"bot{n}"),
        lambda n: post(f"$TRAM is up {n}", author="loud"),
    ],
    ids=["lists of tickers", "one author"],
)
def test_a_few_posts_that_are_no_new_speakers_are_no_surge(store, nth):
    store.add_watches(Watch("tram", "$TRAM"))
    store.load(MONTH + [nth(n) | {"created_at": START + 20 * DAY + 60 * n} for n in range(25)])
    assert surges(store, "tram") == []


def test_speakers_count_in_any_language(store):
    store.add_watches(Watch("tram", "tranvía"))
    texts = [f"El tranvía de la línea {n} llega tarde otra vez esta mañana" for n in range(25)]
    store.load(
        MONTH + [post(text, START + 20 * DAY + 60 * n, author=f"a{n}", lang="es") for n, text in enumerate(texts)]
    )
    assert days_of(surges(store, "tram")) == [20]


def test_a_lasting_rise_is_one_alert(store):
    store.load(MONTH + burst(14.5, 15 * 24, 15))
    assert [alert.state for alert in surges(store)] == ["new normal"]


def test_a_weekly_burst_is_learnt_in_two_weeks(store):
    store.load(feed(35 * 24, 5) + [one for week in range(5) for one in burst(4.8 + 7 * week, 2, 100)])
    assert days_of(surges(store)) == [4, 11]


def test_the_end_of_an_outage_is_no_surge(store):
    store.add_watches(Watch("bus", "bus"), Watch("ana", "author:ana"))
    posts = feed(10 * 24, 8) + feed(6 * 24, 8, start=START + 40 * DAY)
    store.load([one | {"author": "ana"} if n % 3 == 0 else one for n, one in enumerate(posts)])
    assert [(alert.watch, alert.kind) for alert in store.alerts()] == [("all", "silence")]


@pytest.mark.parametrize(
    ("posts", "kind"),
    [(feed(120, 60) + burst(4.5, 6, 240), "volume"), (feed(130, 240, step(100, -0.6)), "mood")],
    ids=["volume", "mood"],
)
def test_a_watch_that_only_follows_the_feed_is_no_news(store, posts, kind):
    store.add_watches(Watch("bus", "bus"), Watch("nearly all", "stop"))
    store.load(posts)
    assert sorted((alert.watch, alert.kind) for alert in store.alerts()) == [("all", kind), ("nearly all", kind)]


def test_a_watch_that_outruns_the_feed_is_news(store):
    store.add_watches(Watch("tram", "tram"))
    store.load(feed(120, 60) + feed(120, 3, topic="tram") + burst(4.5, 6, 120) + burst(4.5, 6, 60, "tram"))
    assert days_of(surges(store, "tram")) == [4]


def test_days_pruned_before_a_watch_was_added_are_not_its_baseline(store):
    store.load(MONTH)
    store.prune("2025-03-22")
    store.add_watches(Watch("stops", "stop"), Watch("bus", "bus OR train"))
    store.load(burst(30, 24, 5))
    assert store.alerts() == []
    assert store.preview("stop").posts_a_day == pytest.approx(120, rel=0.1)


def test_the_preview_gives_the_rate_over_the_feed_not_over_the_matches(store):
    store.load(MONTH + [post(f"tram {n}", START + 9 * DAY + n) for n in range(60)])
    assert store.preview("tram").posts_a_day == pytest.approx(2, rel=0.01)
