"""Mood alerts through the whole product, beside VADER with river's drift detectors, on feeds of real tweets."""

import argparse
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
from river import drift
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from analyzers.building.corpora import sentiment_set
from benchmarks import feeds
from benchmarks.sentiment import vader_label
from benchmarks.timing import heading, report
from streamer import Monitor
from tests.support import DAY, HOUR, MINUTE, iso

WARM_UP, PATIENCE, SHIFT = 14 * DAY, 2 * DAY, 0.35
# Each takes a strictness, and is tried from the first of its list until it is as quiet as moodwatch should be.
RIVALS = {
    "ADWIN": (lambda strictness: drift.ADWIN(delta=np.exp(-strictness)), np.geomspace(6.2, 200, 16)),
    "Page-Hinkley": (lambda strictness: drift.PageHinkley(threshold=strictness, delta=0.1), np.geomspace(50, 1000, 16)),
}


def simulated(pools, seed, days, onset=np.inf, shift=0.0):
    """Two posts a minute with a daily swing and a wander in mood, and bursts of copies, as (time, text)."""
    rng = np.random.default_rng(seed)
    times = np.sort(rng.uniform(0, days * DAY, rng.poisson(3.6 * days * DAY / MINUTE)))
    times = times[rng.random(len(times)) < (1 - 0.8 * np.cos(2 * np.pi * times / DAY)) / 1.8]
    wander = np.interp(times, np.arange(0, days * DAY, 4 * HOUR), rng.normal(0, 0.035, 6 * days))
    moods = 0.1 * np.sin(2 * np.pi * (times / DAY + rng.random())) + wander + shift * (times >= onset)
    draws = rng.random(len(times))
    labels = np.where(draws < 0.3, 1, np.where(draws < 0.65 + moods / 2, 2, 0))
    texts = [f"{pools[label][rng.integers(len(pools[label]))]} {number}" for number, label in enumerate(labels)]
    originals = np.repeat(np.arange(len(times)), rng.zipf(2.6, len(times)).clip(max=300) - 1)
    copies = zip(
        times[originals] + rng.exponential(20 * MINUTE, len(originals)), map(texts.__getitem__, originals), strict=True
    )
    return sorted(post for post in [*zip(times, texts, strict=True), *copies] if post[0] < days * DAY)


def our_alarms(posts):
    records = (
        {"id": f"p{number}", "created_at": iso(feeds.START + at), "text": text}
        for number, (at, text) in enumerate(posts)
    )
    with tempfile.TemporaryDirectory() as folder, Monitor(Path(folder) / "feed.db", create=True) as monitor:
        monitor.run(feeds.write(Path(folder) / "feed.jsonl", records))
        return [alert.detected_at.timestamp() - feeds.START for alert in monitor.alerts() if alert.kind == "mood"]


def their_alarms(make_detector, label_of, posts):
    """Those within an hour count once."""
    detector, alarms = make_detector(), [-HOUR]
    for at, text in posts:
        detector.update(label_of(text.rpartition(" ")[0]) - 1)
        if detector.drift_detected and at >= alarms[-1] + HOUR:
            alarms.append(at)
    return alarms


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--months", type=int, default=8)
    parser.add_argument("--shifts", type=int, default=30)
    args = parser.parse_args()
    texts, labels = sentiment_set(args.data, "tweeteval", "test")
    pools = [
        [text for text, label in zip(texts, labels, strict=True) if label == wanted and not text.startswith("RT")]
        for wanted in range(3)
    ]
    label_of = cache(partial(vader_label, SentimentIntensityAnalyzer()))
    quiet = [simulated(pools, [0, month], 44) for month in range(args.months)]
    onsets = WARM_UP + np.arange(args.shifts) / args.shifts * DAY
    shifted = [simulated(pools, [1, trial], 17, onset, SHIFT * (-1) ** trial) for trial, onset in enumerate(onsets)]

    def noise(alarms_in):
        return np.mean([sum(at >= WARM_UP for at in alarms_in(posts)) for posts in quiet])

    def delay(alarms_in):
        delays = [
            min([PATIENCE, *(at - onset for at in alarms_in(posts) if at > onset)])
            for posts, onset in zip(shifted, onsets, strict=True)
        ]
        return f"{np.median(delays) / MINUTE:.0f} min"

    heading("Detector", "False alarms a month", "Median delay")
    report("moodwatch, at its defaults", f"{noise(our_alarms):.1f}", delay(our_alarms))
    report("VADER with ADWIN, at its defaults", f"{noise(partial(their_alarms, drift.ADWIN, label_of)):.0f}", "")
    for name, (make, strictnesses) in RIVALS.items():
        trials = (partial(their_alarms, partial(make, strictness), label_of) for strictness in strictnesses)
        tuned = next(alarms_in for alarms_in in trials if noise(alarms_in) <= 1)
        report(f"VADER with {name}, tuned on these feeds", f"{noise(tuned):.1f}", delay(tuned))


if __name__ == "__main__":
    main()
