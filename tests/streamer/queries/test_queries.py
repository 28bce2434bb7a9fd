import logging
import random
import re
from datetime import UTC, datetime

import numpy as np
import pytest

from analyzers.search.index import index_of
from analyzers.series.columns import RATING
from analyzers.text.tokenizer import tokenize
from analyzers.vocabulary import counts
from streamer import MoodwatchError, Watch
from streamer.ingest.formats import native
from streamer.ingest.sources import synthetic
from streamer.store import watches
from tests.support import DAY, HOUR, START, THINGS, ask, call, feed, iso, post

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


def test_a_post_at_noon_counts_once_in_the_later_range(store):
    store.load([post("noon", START + 12 * HOUR)])
    for hour, count in ((11, 0), (12, 1)):
        window = {"since": f"2025-03-01T{hour}:00", "until": f"2025-03-01T{hour + 1}:00"}
        assert (
            len(list(store.posts(**window)))
            == store.mood(by="hour", **window)[0].posts
            == store.trend("noon", by="hour", **window)[0].count
            == count
        )


def test_a_day_alone_is_the_same_as_within_its_week(store):
    store.load(feed(7 * 24, 10))
    assert (
        store.trend("coffee", by="day", since="2025-03-04", until="2025-03-05") == store.trend("coffee", by="day")[3:4]
    )


@pytest.mark.parametrize("zone", ["+02:00", "UTC+2", "Africa/Cairo"])
def test_a_zone_moves_the_day(store, zone):
    store.load([post("late", START + 3 * DAY + 23.5 * HOUR)])
    assert [(row.start, row.count) for row in store.trend("late", by="day", tz=zone)] == [
        (datetime(2025, 3, 4, 22, tzinfo=UTC), 1)
    ]


def test_days_follow_summer_time_and_half_hour_zones(store):
    store.load([post("tick", START + n * HOUR // 2) for n in range(48 * 32)])
    assert store.mood(by="day", tz="Europe/Paris", since="2025-03-30", until="2025-03-31")[0].posts == 46
    assert store.mood(by="day", tz="Asia/Kolkata")[0].posts == 37


def test_empty_periods_are_shown_and_partial_ones_marked(store):
    store.load([post("so good", START + HOUR), post("Das ist heute wirklich nicht so schön", START + 2 * DAY)])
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


def test_term_counts_stay_bounded_and_exact_on_an_endless_vocabulary(monkeypatch):
    monkeypatch.setattr(counts, "MOST_ROWS", 500)
    part = counts.Part(
        index_of(tokenize([f"common common rare{n}" for n in range(5000)])), np.zeros(5000, RATING), np.zeros(5000, int)
    )
    (day,) = counts.count_terms(lambda: [part], 1, [])
    assert (day.names[0], day.posts()[0], day.floor) == ("common", 5000, 1)
    assert len(day.names) < 500


def test_rising_allows_for_weekly_cycles_and_skips_fragments(store):
    quiz = [one for week in range(5) for one in feed(20, 4, start=START + (7 * week + 6) * DAY, topic="pub quiz at")]
    store.load(feed(35 * 24, 8) + quiz + feed(20, 4, start=START + 34 * DAY, topic="a power cut at"))
    (row,) = store.rising()
    assert (row.term, row.count) == ("power cut", store.trend("power cut", by="month")[-1].count)
    assert store.rising(since="2025-03-28", until="2025-03-29") == []
    assert "pub quiz" in [row.term for row in store.phrases()]
    assert store.continuations("pub")[0].term == "pub quiz"


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    (folder / "feed.jsonl").write_bytes(b"\n".join(map(native.encode, synthetic.history(START))))
    call("run", folder / "feed.jsonl", "--db", folder / "town.db")
    return folder / "town.db"


def test_cycles_are_found_asked_and_unasked(town):
    expected = {
        ("full moon", "lunar", "at full moon"),
        ("ice cream", "yearly", "July"),
        ("pub quiz", "weekly", "Thursdays"),
    }
    for terms in ([], ["full moon", "ice cream", "pub quiz", "coffee", "update", "nothing"]):
        rows = ask("cycles", *terms, "--db", town)
        assert {
            (row["term"], row["name"], re.sub("early |mid-|late ", "", row["peak"]))
            for row in rows[: None if terms else 3]
        } == expected
        assert all(row["next_peak"] >= "2025-03-01" for row in rows)


@pytest.mark.parametrize(
    "command", [["mood"], ["trend", "ice cream", "$x_$"], ["cycles", "full moon"]], ids=lambda command: command[0]
)
def test_plots(town, tmp_path, command):
    for name, start in (("chart.png", b"\x89PNG"), ("chart.svg", b"<?xml")):
        call(*command, "--db", town, "--plot", tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)


def test_a_daily_cycle_in_mood_and_a_note_on_short_history(store, caplog):
    store.load(feed(10 * 24, 30, lambda hour: 0.4 * np.cos(2 * np.pi * (hour - 15.5) / 24)))
    with caplog.at_level(logging.INFO, "streamer"):
        assert [(row.name, row.peak) for row in store.cycles(watch="all")] == [("daily", "around 15:00")]
    assert "too short" in caplog.text


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ",")])
def test_an_outside_series_as_google_trends_exports_it(tmp_path, separator, decimal):
    rng = random.Random(1)
    rows = [
        [
            f"{2010 + n // 12}-{n % 12 + 1:02}",
            f"{rng.uniform(60, 90):.1f}".replace(".", decimal) if n % 12 == 9 else "<1",
            str(rng.randrange(50)),
        ]
        for n in range(96)
    ]
    (path := tmp_path / "multiTimeline.csv").write_text(
        "Category: All\n\n" + "\n".join(map(separator.join, [["Month", "pumpkin: (US)", "sock: (US)"], *rows]))
    )
    assert [(row["term"], row["name"], row["peak"][-7:]) for row in ask("cycles", "--series", path)] == [
        ("pumpkin: (US)", "yearly", "October")
    ]


@pytest.mark.parametrize(
    "asked",
    [
        {"since": "soon"},
        {"tz": "Mars/Olympus"},
        {"since": "2025-03-02", "until": "2025-03-01"},
        {"by": "minute", "since": "1990"},
    ],
)
def test_a_bad_range_gets_a_message(store, asked):
    store.load([post("one")])
    with pytest.raises(MoodwatchError):
        store.mood(**asked)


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
    assert {row.term for row in store.related("coffee", limit=5)} < set(THINGS)
    with pytest.raises(MoodwatchError, match="does not use 'zebra'"):
        store.related("zebra")


def test_an_unnamed_cycle_is_reported_with_its_period(tmp_path):
    rng = random.Random(1)
    rows = [f"{iso(START + day * DAY)},{rng.randrange(10) + 30 * (day % 5 == 0)}" for day in range(200)]
    (path := tmp_path / "series.csv").write_text("\n".join(["day,visits", f"{iso(START - DAY)},n/a", *rows]))
    (row,) = ask("cycles", "--series", path)
    assert (row["term"], row["name"], round(row["period_days"])) == ("visits", "other", 5)


def test_a_series_with_no_usable_rows_names_the_cause(tmp_path):
    (tmp_path / "series.csv").write_text("day,visits\n1.7e9,4\n1/1/1,5\n")
    with pytest.raises(MoodwatchError, match="no column of"):
        call("cycles", "--series", tmp_path / "series.csv")
