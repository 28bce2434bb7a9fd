"""How often cycles are found where there are none, how often planted ones are named, and how fast terms are scanned."""

import argparse
import itertools
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from analyzers.series.columns import DAY, HOUR, RATING
from analyzers.series.cycles import find_cycles, resampled
from analyzers.series.periods import LUNAR, MONTHLY, QUARTERLY, WEEKLY, YEARLY, other
from analyzers.vocabulary.counts import TermCounts
from streamer.store import mood, open_store, terms
from tests.support import COMMAND

FIRST_DAY = 18_000
NULLS = ("noise", "rare", "wander", "walk", "blip", "blips", "growth", "step", "fad", "spikes")
PLANTED = {
    "weekly": WEEKLY,
    "lunar": LUNAR,
    "monthly": MONTHLY,
    "quarterly": QUARTERLY,
    "yearly": YEARLY,
    "other": other(11.3),
}


def background(kind, rng, count):
    """An expected level with no cycle in it."""
    place, steps = np.arange(count), rng.normal(size=count)

    def blip():
        since = place - rng.integers(count)
        return rng.uniform(3, 60) * np.exp(-np.abs(since) / np.where(since < 0, 0.5, rng.uniform(0.5, 8)))

    shapes = {
        "noise": lambda: np.ones(count),
        "rare": lambda: np.full(count, 0.02),
        "wander": lambda: np.exp(0.1 * np.convolve(steps, 0.9 ** np.arange(50))[:count]),
        "walk": lambda: np.exp(steps.cumsum() / np.sqrt(count)),
        "blip": lambda: 1 + blip(),
        "blips": lambda: 1 + sum(blip() for _ in range(rng.integers(2, 7))),
        "growth": lambda: np.exp(rng.uniform(-4, 4) * place / count),
        "step": lambda: 1 + rng.uniform(1, 9) * (place > rng.integers(count)),
        "fad": lambda: 0.2 + 9 * np.exp(-0.5 * ((place / count - rng.random()) / rng.uniform(0.03, 0.2)) ** 2),
        "spikes": lambda: np.exp(0.5 * rng.standard_t(2.5, count).clip(-8, 12)),
    }
    return 20 * shapes[kind]()


def wave(period, times, rng):
    distance = (period.phases(times) - rng.random() + 0.5) % 1 - 0.5
    return 1 + rng.uniform(0.8, 3) * np.exp(-0.5 * (distance / rng.uniform(0.06, 0.2)) ** 2)


def cycles_in(times, values, rng):
    """With some steps missing, as in a real export."""
    kept = rng.random(len(times)) > rng.choice([0, 0.05])
    grids = resampled(times[kept], values[kept].astype(float))
    return sorted(cycle.period.name for grid in grids for cycle in find_cycles(*grid))


def scan_seconds(rng):
    """On a store that has only the rollups, in which every hundredth term is weekly."""
    names = ["".join(letters) for letters in itertools.product("bcdfghjklm", repeat=4)]
    with tempfile.TemporaryDirectory() as folder:
        with open_store(path := Path(folder) / "terms.db", create=True) as db, db.writing():
            for day in range(FIRST_DAY, FIRST_DAY + 1096):
                ratings, sums = np.zeros(9120, RATING), np.zeros((len(names), 2, 3), np.int64)
                ratings["time"] = day * DAY + np.arange(len(ratings)) % 24 * HOUR
                sums[:, 0, 0] = rng.poisson(5 + 10 * (day % 7 == 0) * (np.arange(len(names)) % 100 == 0))
                mood.add(db, ratings)
                terms.save_day(db, day * DAY, TermCounts(names, sums, rng.poisson(0.2, (2000, 24)), 0))
        started = time.perf_counter()
        found = subprocess.check_output([*COMMAND, "cycles", "--json", "--db", path], text=True)
        assert found.count("weekly") == 20
        return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    rng, false, right = np.random.default_rng(parser.parse_args().seed), Counter(), Counter()
    for number in range(1000):
        step, count = [(1, 120), (1, 400), (1, 800), (1, 1461), (7, 120), (7, 260), (MONTHLY.days, 150)][
            rng.integers(7)
        ]
        kind = NULLS[number % len(NULLS)]
        false.update(
            (kind, name)
            for name in cycles_in(FIRST_DAY + step * np.arange(count), rng.poisson(background(kind, rng, count)), rng)[
                :1
            ]
        )
    print(f"series with no cycle that were given one: {false.total()} of 1000 {dict(false)}")

    times = FIRST_DAY + np.arange(1100.0)
    mixes = [[name] for name in PLANTED] + [["weekly", "yearly"], ["lunar", "monthly"], ["lunar", "weekly", "yearly"]]
    for names in mixes:
        for kind in ("noise", "wander", "blips", "growth", "step") * 8:
            level = background(kind, rng, len(times)) * np.prod(
                [wave(PLANTED[name], times, rng) for name in names], axis=0
            )
            right[" and ".join(names)] += cycles_in(times, rng.poisson(level), rng) == names
    print(f"planted cycles wholly right, of 40 each: {dict(right)}")

    print(f"`cycles` over 10,000 terms of three years, whole command: {scan_seconds(rng):.1f} s")


if __name__ == "__main__":
    main()
