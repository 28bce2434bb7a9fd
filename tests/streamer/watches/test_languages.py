import random

import pytest

from tests.support import HOUR, START, feed, post

WORDS = {1: "maravilloso", 0: "abierto", -1: "horrible"}


def spanish(since, until, rate, mood):
    rng = random.Random(since)
    labels = rng.choices(list(WORDS), [0.35 + mood / 2, 0.3, 0.35 - mood / 2], k=(until - since) * rate)
    return [
        post(
            f"el mercado de la calle {rng.randrange(10**6)} es {WORDS[label]}", START + rng.uniform(since, until) * HOUR
        )
        for label in labels
    ]


def mood_alerts(store):
    return [alert.direction for alert in store.alerts() if alert.kind == "mood"]


@pytest.mark.parametrize("usual_rate", [0, 10], ids=["new", "known"])
def test_a_flood_in_a_gloomier_language_is_no_change_of_mood(store, usual_rate):
    store.load(feed(80, mood=lambda _: 0.4) + spanish(0, 72, usual_rate, -0.5) + spanish(72, 80, 400, -0.5))
    before, after = (store.mood(by="day")[day].mean for day in (0, -1))
    assert (before - after > 0.25, mood_alerts(store)) == (True, [])


def test_a_fall_within_one_language_is_still_found(store):
    store.load(feed(80) + spanish(0, 72, 100, 0.3) + spanish(72, 80, 100, -0.6))
    assert mood_alerts(store) == ["down"]
