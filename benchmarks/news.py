"""Alerts on 27 months of real posts about six companies, against days of heavy trading in their shares."""

import argparse
import json
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from analyzers.series.columns import DAY, HOUR, MINUTE
from benchmarks.timing import heading, report
from streamer import Monitor, Watch

NEWS_TRADING, NEWS_POSTS = 2.5, 10  # a news day has this many times the usual trading, and this many posts


class HeavyDay(NamedTuple):
    """From noon of the trading day before it to noon of the day after."""

    ticker: str
    trading: float
    since: int
    until: int

    @classmethod
    def read(cls, line):
        row = json.loads(line)
        day = np.datetime64(row["day"])
        since, until = (
            int(date.astype("M8[s]").astype(int)) + 12 * HOUR for date in (np.busday_offset(day, -1), day + 1)
        )
        return cls(row["ticker"], row["trading"], since, until)

    def holds(self, times):
        return [time for time in times[self.ticker] if self.since <= time < self.until]


def three_times_the_usual(times):
    """The rule that people write first: a day with ten posts and thrice the rate of the four weeks before."""
    in_day = np.arange(1, len(times) + 1) - times.searchsorted(times - DAY)
    usual = (times.searchsorted(times - DAY) - times.searchsorted(times - 28 * DAY)) / 27
    alarms = [-np.inf]
    for time in times[(in_day >= np.maximum(10, 3 * usual)) & (times > times[0] + 14 * DAY)]:
        if time > alarms[-1] + 2 * DAY:
            alarms.append(time)
    return alarms[1:]


def first_of_each_incident(alerts):
    firsts = {}
    for alert in alerts:
        firsts.setdefault(alert.incident, alert.detected_at.timestamp())
    return list(firsts.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    feeds = parser.parse_args().data / "feeds"
    days = [HeavyDay.read(line) for line in (feeds / "stocks.news.jsonl").read_text(encoding="utf-8").splitlines()]
    tickers = sorted({day.ticker for day in days})
    with tempfile.TemporaryDirectory() as folder, Monitor(Path(folder) / "feed.db", create=True) as monitor:
        monitor.add_watches(*(Watch(ticker, f"${ticker}") for ticker in tickers))
        monitor.run(feeds / "stocks.jsonl.gz")
        posts = {one: np.sort([post.created_at.timestamp() for post in monitor.posts(f"${one}")]) for one in tickers}
        ours = {one: first_of_each_incident(monitor.alerts(watch=one)) for one in tickers}
    theirs = {one: three_times_the_usual(times) for one, times in posts.items()}
    news = [day for day in days if day.trading >= NEWS_TRADING and len(day.holds(posts)) >= NEWS_POSTS]

    heading("Detector", "Alerts", "Right", f"Of {len(news)} news days, caught", "F1")
    for name, alarms in {"moodwatch": ours, "Three times the usual rate": theirs}.items():
        count = sum(map(len, alarms.values()))
        precision = len({(day.ticker, time) for day in days for time in day.holds(alarms)}) / count
        recall = np.mean([bool(day.holds(alarms)) for day in news])
        report(
            name,
            str(count),
            f"{precision:.0%}",
            f"{recall:.0%}",
            f"{2 * precision * recall / (precision + recall):.2f}",
        )
    leads = [day.holds(theirs)[0] - day.holds(ours)[0] for day in news if day.holds(theirs) and day.holds(ours)]
    print(f"\nOn the days that both catch, moodwatch's median lead is {np.median(leads) / MINUTE:.0f} minutes.")


if __name__ == "__main__":
    main()
