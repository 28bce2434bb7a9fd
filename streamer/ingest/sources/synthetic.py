"""The demo's feed: an invented town, with cycles to find and an app update that goes wrong. No post is real."""

import random
import time as clock
from collections.abc import Callable, Iterator
from math import cos, exp, tau
from threading import Event

import numpy as np

from analyzers.series.columns import DAY, HOUR
from analyzers.series.periods import FULL_MOON, LUNAR, YEARLY
from streamer.ingest.formats import native
from streamer.ingest.formats.records import Records
from streamer.ingest.sources.pushed import PushedSource
from streamer.model.events import Cursor, Post

LIVE_ADDRESS = "demo://town"
DAYS, BUSY_DAYS = 3 * 365 + 30, 21
QUIET_POSTS, BUSY_POSTS = 60, 2400  # a day
TROUBLE_HOURS = 20  # before the end

THINGS = [
    "app",
    "bus",
    "coffee",
    "library",
    "market",
    "park",
    "lunch",
    "concert",
    "museum",
    "train",
    "bakery",
    "match",
    "playlist",
    "garden",
    "cinema",
    "pool",
    "podcast",
    "harbour walk",
    "new bridge",
]
WHENS = [
    "today",
    "this morning",
    "tonight",
    "as usual",
    "this time",
    "for once",
    "again",
    "lately",
    "right now",
    "so far",
    "yesterday",
    "this week",
    "",
]
OPENINGS = ["", "", "", "", "Honestly,", "Well,", "Just saying:", "Right,", "So,", "Anyway,", "Actually,", "Now then,"]
GOOD = [
    "the {} was wonderful",
    "really enjoyed the {}",
    "the {} is so good",
    "I love the {}",
    "the {} made me happy",
    "great job with the {}",
    "the {} is not bad at all 😊",
]
PLAIN = [
    "heading to the {}",
    "has anyone tried the {}",
    "reading about the {}",
    "the {} is on my list",
    "meeting a friend about the {}",
    "there is a notice about the {}",
]
BAD = [
    "the {} was disappointing",
    "the {} is awful",
    "not happy with the {}",
    "the {} was a mess 😡",
    "so tired of the {}",
]
TROUBLE = [
    "the app crashes at login since the update",
    "login is broken after the update, terrible",
    "cannot pay, the app keeps crashing 😡",
    "the update ruined the app",
    "locked out by this useless login screen",
    "worst update ever, my tickets vanished",
]


def _bump(day: float, peak: float, period: float, width: float) -> float:
    return exp(-0.5 * (((day - peak + period / 2) % period - period / 2) / width) ** 2)


# Topics, and their share of the posts on a given day.
TOPICS: dict[str, Callable[[float], float]] = {
    "full moon": lambda day: 0.005 + 0.1 * _bump(day, FULL_MOON, LUNAR.days, 1.8),
    "ice cream": lambda day: 0.01 + 0.1 * _bump(day, 196, YEARLY.days, 45),
    "pub quiz": lambda day: 0.005 + 0.08 * (int(day) % 7 == 0),
}


def post_at(time: int, rng: random.Random, *, trouble: bool) -> Post:
    thing = next((topic for topic, share in TOPICS.items() if rng.random() < share(time / DAY)), None) or rng.choice(
        THINGS
    )
    templates = TROUBLE if trouble and rng.random() < 0.3 else rng.choices([GOOD, PLAIN, BAD], [0.42, 0.4, 0.18])[0]
    words = " ".join(filter(None, [rng.choice(OPENINGS), rng.choice(templates).format(thing), rng.choice(WHENS)]))
    ending, mention = rng.choice(["", ".", "!"]), f" @resident{rng.randrange(900)}"
    text = f"{words[0].upper()}{words[1:]}{ending}{mention if rng.random() < 0.6 else ''}"
    return Post(text, f"synthetic:{time}:{rng.getrandbits(32):08x}", time, f"synthetic{rng.randrange(5000)}")


def arrivals(start: int, end: int, posts_a_day: Callable[[int], float]) -> Iterator[int]:
    """Seeded times of posts, in order. Afternoons are three times as busy as nights."""
    rng = np.random.default_rng(1)
    for hour in range(start, end, HOUR):
        expected = posts_a_day(hour) / 24 * (1 - 0.5 * cos(tau * (hour / DAY - 0.15)))
        yield from sorted((hour + rng.integers(HOUR, size=rng.poisson(expected))).tolist())


def history(end: int) -> Iterator[Post]:
    def posts_a_day(hour: int) -> float:
        # The feed grows into its busy weeks gently, so that the growth is no surge.
        return max(QUIET_POSTS, BUSY_POSTS * exp(min((hour - end) / DAY + BUSY_DAYS, 0) / 12))

    rng = random.Random(1)
    for time in arrivals(end - DAYS * DAY, end, posts_a_day):
        yield post_at(time, rng, trouble=time >= end - TROUBLE_HOURS * HOUR)


class LiveSource(PushedSource):
    """The town goes on posting, and the app stays broken."""

    def receive(self, cursor: Cursor, stop: Event) -> Iterator[Records]:
        rng, position = random.Random(), cursor.position
        while not stop.wait(rng.expovariate(1.5 * BUSY_POSTS / DAY)):
            position += 1
            yield Records([native.encode(post_at(int(clock.time()), rng, trouble=True))], [position])
