import random
from collections import Counter
from datetime import UTC, datetime
from statistics import mean

import pytest

from streamer import MoodwatchError, Watch
from tests.support import DAY, HOUR, START, ask, call, feed, iso, post, step

SUBJECTS = {
    "bags": "luggage suitcase baggage carousel",
    "food": "sandwich meal snack catering",
    "wifi": "wifi router login signal",
}


def about(subject, count, day, feeling="", seed=0, **fields):
    rng = random.Random(f"{subject}{day}{feeling}{seed}")
    return [
        post(
            "the {} and the {} at stop {} {}".format(
                *rng.sample(SUBJECTS[subject].split(), 2), rng.randrange(10**6), feeling
            ),
            START + day * DAY + number * (DAY - 1) // (count - 1),
            **fields,
        )
        for number in range(count)
    ]


@pytest.fixture
def shop(store):
    """Two days. On the second, complaints about bags double."""
    filler = [post(f"it is stop {n}", START + 431 * n, brand="Cedar") for n in range(400)]
    store.load(
        filler
        + [one for day in (0, 1) for one in about("food", 40, day, "was lovely", brand="Birch & Co")]
        + [one for day in (0, 1) for one in about("wifi", 30, day, brand="Cedar")]
        + about("bags", 30, 0, "was awful", brand="Alder")
        + about("bags", 60, 1, "was awful", brand="Alder")
    )
    return store


def test_themes_are_found_and_their_queries_give_exactly_their_posts(shop):
    bags, food, wifi = shop.themes("NOT is:repost OR nothing", since=iso(START + DAY))
    assert [
        set(theme.theme.replace(",", "").split()) <= set(SUBJECTS[name].split())
        for theme, name in zip((bags, food, wifi), SUBJECTS, strict=True)
    ] == [True] * 3
    assert [(theme.posts, theme.posts_change) for theme in (bags, food, wifi)] == [(60, 1), (40, 0), (30, 0)]
    for theme in (bags, food, wifi):
        found = list(shop.posts(theme.query, since=iso(START + DAY)))
        assert (len(found), mean(one.score for one in found)) == (theme.posts, pytest.approx(theme.mean, abs=1e-4))
        assert theme.examples[0] in found
    assert (shop.themes()[0].posts_change, shop.themes("nothing")) == (None, [])


def test_an_alert_names_the_themes_that_grew(store):
    usual = feed(50) + [one for day in (0, 1) for one in about("food", 200, day)]
    burst = [
        one | {"created_at": iso(START + 49 * HOUR + 9 * n)} for n, one in enumerate(about("bags", 380, 2, "was awful"))
    ]
    store.load(usual + burst)
    named = [alert.themes for alert in store.alerts()]
    assert {len(names) for names in named} == {1}
    assert {word for (name,) in named for word in name.split(", ")} <= set(SUBJECTS["bags"].split())


def test_a_field_and_its_queries_compare_alike(shop):
    rows = shop.compare(field="Brand", since=iso(START + DAY))
    assert [(row.name, row.posts, row.posts_change) for row in rows[1:]] == [("Alder", 60, 1), ("Birch & Co", 40, 0)]
    assert sum(row.share for row in rows) == pytest.approx(1, abs=1e-3)
    assert rows[1].low < rows[1].mean < rows[1].high < rows[2].low
    assert rows[1].words
    assert set(rows[1].words) <= set(SUBJECTS["bags"].split())
    again = shop.compare(*(row.query for row in rows), since=iso(START + DAY))
    assert [(row.posts, row.share, row.mean, row.low) for row in again] == [
        (row.posts, row.share, row.mean, row.low) for row in rows
    ]
    assert {row.name: row.posts for row in shop.compare("luggage OR meal", field="label")} == Counter(
        one.label for one in shop.posts("luggage OR meal")
    )
    with pytest.raises(MoodwatchError, match="the fields are brand"):
        shop.compare(field="brnad")


def test_a_comparison_over_time_agrees_with_mood_and_labels_days_in_their_zone(shop, tmp_path):
    asked = ("--by", "day", "--tz", "Europe/Paris", "--db", shop.address)
    rows, days = ask("compare", "luggage", "meal", *asked), ask("mood", "luggage", *asked)
    assert [(row["start"], row["posts"], row["mean"]) for row in rows[:3]] == [
        (day["start"], day["posts"], day["mean"]) for day in days
    ]
    assert rows[0]["start"] == "2025-02-28T23:00:00Z"
    for command in (("compare", "luggage", "meal"), ("mood",), ("trend", "meal")):
        shown = call(*command, *asked, "--plot", tmp_path / "chart.svg")
        assert ("2025-03-01 " in shown, "23:00" in shown) == (True, False)
    call("compare", "--field", "brand", "--plot", tmp_path / "chart.svg", "--db", shop.address)
    assert "Birch &amp; Co" in (tmp_path / "chart.svg").read_text()


def test_posts_in_each_order(store):
    records = [
        ("I love it", 2, "b"),
        ("I hate it", 10, "C"),
        ("It is Tuesday", None, "a"),
        ("我们今天去公园散步", 1, None),
    ]
    store.load([post(text, START + n, stars=stars, shop=shop) for n, (text, stars, shop) in enumerate(records)])
    store.load([post("I hate it!", START - n, repost_of="1") for n in (1, 2)])

    def order(sort, query="NOT is:repost", **more):
        return "".join(str(int(one.created_at.timestamp()) - START) for one in store.posts(query, sort=sort, **more))

    wanted = {
        "oldest": "0123",
        "negative": "1203",
        "positive": "0213",
        "stars": "1032",
        "stars:asc": "3012",
        "shop:asc": "2013",
    }
    assert {sort: order(sort) for sort in wanted} == wanted
    assert order("negative", limit=2, offset=1) == "20"
    assert [(one.text, one.copies) for one in store.posts(sort="reposted", limit=2)] == [
        ("I hate it", 3),
        (records[3][0], 1),
    ]
    assert order("newest", "", fold=True) == "3210"
    with pytest.raises(MoodwatchError, match="unsure, stars, shop"):
        order("start")


def test_authors_with_their_reach_and_those_who_move_together(store):
    ring = [
        post(f"buy product {n}", START + 5000 * n + 600 * k, author=name)
        for n in range(8)
        for k, name in enumerate(("r1", "r2"))
    ]
    timed = [post(f"{name} says {n}", START + 3000 * n + 77, author=name) for n in range(7) for name in ("t1", "t2")]
    own = [post(f"I love stop {n}", START + 1234 * n, author="Ana", followers=90 + n) for n in range(9)]
    store.load(
        [*feed(12), *ring, *timed, *own, post("RT @ana: I love stop 1", START + 5, author="bo"), post("nobody's")]
    )
    rows = store.authors(limit=5)
    assert (rows[0].author, rows[0].posts, rows[0].followers, rows[0].reposted, rows[0].mean > 0.5) == (
        "Ana",
        9,
        98,
        1,
        True,
    )
    assert {row.author: row.together for row in rows} == {
        "Ana": [],
        "r1": ["r2"],
        "r2": ["r1"],
        "t1": ["t2"],
        "t2": ["t1"],
    }
    assert store.authors("nothing") == []


def test_a_post_that_addresses_a_brand_is_about_it_under_all_its_names(store):
    store.add_watches(Watch("alder", "", names=("@alder", "Alder Airlines", "$ALD")))
    texts = [
        "@alder this is the worst trip of my life",
        "@alder thanks for nothing, I hate this",
        "@alder which gate is it",
        "I hate alder airlines so much",
        "$ALD is a terrible stock",
        "@alder I love you",
        "@birch awful time, terrible thing, worst way",
    ]
    store.load(map(post, texts))
    found = {row.term: (row.praised, row.blamed) for row in store.targets()}
    assert (found["@alder"], found["@birch"], {"time", "thing", "way", "ald"} & found.keys()) == ((1, 4), (0, 1), set())
    assert len(list(store.posts(store.watch("alder").query))) == 6


def test_mood_toward_a_brand_falls_when_the_posts_to_it_do(store):
    store.add_watches(Watch("alder", "@alder"))
    store.load(feed(52, mood=step(49, -0.7), topic="@alder"))
    assert [alert.mood_toward < -0.5 for alert in store.alerts(watch="alder")] == [True]


def test_a_report_says_what_changed_and_keeps_text_as_text(shop, tmp_path):
    attack = "awful awful terrible luggage <script>alert(1)</script> [x](https://example.com) | @here"
    shop.load([post(attack, START + DAY + 5, author="<b>ana</b>", private="a secret")])
    shop.add_watches(Watch("bags", "luggage OR suitcase"), Watch("food", "meal OR snack"))
    made = shop.report(since=iso(START + DAY), tz="America/New_York")
    assert (made.since, made.themes[0].posts_change > 1) == (datetime(2025, 3, 2, tzinfo=UTC), True)
    assert "Against the day before" in made.summary[1]
    assert "food had the best mood" in " ".join(made.summary)
    for name in ("week.html", "week.md"):
        call("report", "script", "--output", tmp_path / name, "--db", shop.address)
        page = (tmp_path / name).read_text(encoding="utf-8")
        assert ("alert(1)" in page, "<script>" in page, "<b>" in page, "secret" in page) == (True, False, False, False)
    assert ("[x](" in page, "@here" in page) == (False, False)
    assert shop.report("nothing").summary == ["No posts matched in this period."]
    with pytest.raises(MoodwatchError, match="its posts run from 2025-03-01"):
        shop.report(since="7d")
