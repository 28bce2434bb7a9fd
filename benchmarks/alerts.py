"""False alarms and delay of the detectors at their defaults, on simulated feeds of many shapes."""

import argparse
from typing import NamedTuple

import numpy as np

from analyzers.series.columns import MINUTE, SCORE_UNIT, TALLY
from streamer.rows import EVERYTHING
from streamer.watches.history import History
from streamer.watches.series import series_of

DAY = 1440
START = 20_089 * DAY  # 2025-01-01, in minutes
WARM_UP = 14 * DAY


class Shape(NamedTuple):
    rate: float  # voices a minute
    drift: float = 0.017  # of the mean score, over about three hours
    swing: float = 0.055  # of the mean score, over a day
    weekend: float = 0.0  # how much better the mood is then; volume halves too
    growth: float = 0.0  # of volume over the whole run, with a slow drift in mood
    outages: int = 0
    shift: float = 0.2


SHAPES = {
    "5 posts a day": Shape(5 / DAY, shift=0.4),
    "150 a day": Shape(0.1),
    "2 a minute": Shape(2),
    "6 a minute": Shape(6),
    "100 a minute": Shape(100),
    "3,000 a minute": Shape(3000),
    "restless, 20 a minute": Shape(20, drift=0.04, swing=0.1, shift=0.3),
    "weekends, 2 a minute": Shape(2, weekend=0.1),
    "weekends, 200 a minute": Shape(200, weekend=0.15),
    "tenfold growth": Shape(1, growth=10),
    "outages": Shape(6, outages=6),
}


def simulate(shape, seed, days, shift=0.0, onset=0):
    """A tally by minute. Volume swings 9:1 over a day, and reposts come in heavy-tailed bursts."""
    rng, minutes = np.random.default_rng(seed), np.arange(days * DAY)
    angle, decay = 2 * np.pi * minutes / DAY, np.exp(-np.arange(900) / 180)
    is_weekend = (minutes + rng.integers(7 * DAY)) // DAY % 7 >= 5
    drift = np.convolve(rng.normal(size=len(minutes)), decay / np.linalg.norm(decay))[: len(minutes)]
    mood = shape.swing * np.sin(angle + rng.uniform(0, 7)) + shape.drift * drift + shape.weekend * is_weekend
    mood += 0.1 * bool(shape.growth) * minutes / len(minutes) + shift * (minutes >= onset)
    rate = shape.rate * (1 - 0.8 * np.cos(angle)) * max(shape.growth, 1) ** (minutes / len(minutes))
    rate *= np.where(is_weekend & bool(shape.weekend), 0.5, 1)
    for start in rng.integers(len(minutes), size=shape.outages):
        rate[start : start + rng.integers(60, 2 * DAY)] = 0
    voices = rng.poisson(rate)
    good = rng.binomial(voices, (0.35 + mood / 1.4).clip(0, 1))
    bad = rng.binomial(voices - good, ((0.35 - mood / 1.4) / (0.65 - mood / 1.4)).clip(0, 1))
    rows = np.zeros(len(minutes), TALLY)
    rows["minute"], rows["posts"], rows["speakers"], rows["voices"] = START + minutes, voices, voices, voices
    rows["score"], rows["square"] = 0.7 * SCORE_UNIT * (good - bad), (0.7 * SCORE_UNIT) ** 2 * (good + bad)
    origins = np.repeat(minutes, np.minimum(voices, 20))
    echoes = np.repeat(origins, np.minimum(rng.zipf(2.6, len(origins)) - 1, 300))
    echoes = echoes + rng.exponential(20, len(echoes)).astype(int)
    rows["posts"] += np.bincount(echoes, minlength=len(minutes))[: len(minutes)] * (rate > 0)
    return rows[rows["posts"] > 0]


def detect(tally, days, measure="mood"):
    """Changes after the warm-up."""
    history = History(tally, START * MINUTE, (START + days * DAY) * MINUTE)
    changes = series_of(EVERYTHING)[0].changes(measure, tally, history, [])
    return [change for change in changes if change.detected >= START + WARM_UP]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--months", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    print("| Feed | False mood alerts a month | Volume | Silence | Shift | Median delay | Alerts a shift |")
    print("|---|---|---|---|---|---|---|")
    for name, shape in SHAPES.items():
        quiet = [simulate(shape, [args.seed, month], 44) for month in range(args.months)]
        noise = [
            np.mean([len(detect(tally, 44, measure)) for tally in quiet]) for measure in ("mood", "volume", "silence")
        ]
        days, delays, counts = 19 if shape.rate > 0.01 else 40, [], []
        for trial in range(args.months):
            onset, shift = WARM_UP + 997 * trial % DAY, shape.shift * (-1) ** trial
            found = detect(simulate(shape._replace(outages=0), [args.seed, 1000 + trial], days, shift, onset), days)
            later = [change for change in found if change.detected > START + onset]
            delays.append(
                min(
                    (change.detected - START - onset for change in later if change.direction * shift > 0),
                    default=np.inf,
                )
            )
            counts.append(len(later))
        print(
            f"| {name} | {noise[0]:.2f} | {noise[1]:.2f} | {noise[2]:.2f} | {shape.shift} | "
            f"{np.median(delays):.0f} min | {np.mean(counts):.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
