"""How often cycles are found where there are none, how often planted ones are named, and how fast terms are scanned."""

import argparse
import time
from collections import Counter

import numpy as np

from analyzers.series.cycles import find_cycles, promise, resampled, tamed
from analyzers.series.lines import grid_of
from analyzers.series.periods import LUNAR, MONTHLY, WEEKLY, YEARLY, other

FIRST_DAY = 18_000
NULLS = ("noise", "rare", "wander", "walk", "blip", "blips", "growth", "step", "fad", "spikes")
PLANTED = {"weekly": WEEKLY, "lunar": LUNAR, "monthly": MONTHLY, "yearly": YEARLY, "other": other(11.3)}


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

    times, mixes = (
        FIRST_DAY + np.arange(1100.0),
        [[name] for name in PLANTED] + [["weekly", "yearly"], ["lunar", "monthly"], ["lunar", "weekly", "yearly"]],
    )
    for names in mixes:
        for kind in ("noise", "wander", "blips", "growth", "step") * 8:
            level = background(kind, rng, len(times)) * np.prod(
                [wave(PLANTED[name], times, rng) for name in names], axis=0
            )
            right[" and ".join(names)] += cycles_in(times, rng.poisson(level), rng) == names
    print(f"planted cycles wholly right, of 40 each: {dict(right)}")

    shares, known, started = rng.poisson(5, (10_000, 1096)).astype("f4"), np.ones(1096, bool), time.perf_counter()
    for part in np.array_split(shares, 10):
        promise(grid_of(times[:1096], tamed(part, known), known))
    print(f"first test of 10,000 terms over three years: {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    main()
