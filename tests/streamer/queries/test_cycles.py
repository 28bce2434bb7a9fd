import logging
import random
import re

import numpy as np
import pytest

from streamer import MoodwatchError
from tests.support import DAY, START, ask, call, feed, iso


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
