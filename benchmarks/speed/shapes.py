"""The shapes that real feeds have: long and thin, dense, with many watches, and with columns of their own."""

import gzip
import json
import random
from collections import Counter
from functools import partial
from itertools import islice

from benchmarks import feeds
from benchmarks.speed.files import fresh
from benchmarks.speed.peers import usual_file_run
from benchmarks.timing import command, cost, heading, report, seconds, shown


def shapes(data, folder, count):
    heading("Shape", "Time", "Peak memory", "Beside")
    for shape in (_thin, _dense, partial(_dense, rate=2000, minutes=60), _many_watches, _wide):
        shape(data, folder, count)


def _row(name, measured, beside):
    report(name, shown(measured[0]), f"{measured[1]:.0f} MB", beside)


def _thin(data, folder, count):
    (source := folder / "thin.jsonl").write_bytes(gzip.decompress((data / "feeds/stocks.jsonl.gz").read_bytes()))
    tickers = {json.loads(line)["ticker"] for line in (data / "feeds/stocks.news.jsonl").read_text().splitlines()}
    ours = cost("run", source, "--db", db := fresh(folder), *(f"--watch={name}=${name}" for name in tickers))
    usual = seconds(partial(usual_file_run, source, fresh(folder)))
    _row("27 months of stock posts, six watches", ours, f"{ours[0] / usual:.1f} times the usual pipeline's time")
    report(
        "Its `alerts`, the first time and the second",
        "; ".join(shown(command("alerts", "--db", db)) for _ in "12"),
        "",
        "",
    )


def _dense(data, folder, count, rate=200, minutes=300):
    texts, db = feeds.texts(data, 2**40), fresh(folder)

    def run(store, first_minute, length):
        size, start = 60 * length * rate, feeds.START + 60 * first_minute
        posts = feeds.posts(islice(texts, size), size, length / 1440, start=start)
        source = feeds.write(
            folder / f"dense{rate}-{first_minute}-{length}", (one | {"id": f"{start}-{one['id']}"} for one in posts)
        )
        return cost("run", source, "--db", store)

    first = run(fresh(folder), 0, 1)
    _row(f"{minutes} minutes at {rate:,} posts a second", run(db, 0, minutes), "")
    later = run(db, minutes, 1)
    _row("One more minute of it", later, f"{later[0] / first[0]:.1f} times the first minute's time")


def _many_watches(data, folder, count):
    texts = list(feeds.texts(data, count))
    uses = Counter(
        word for text in texts[:100_000] for word in text.lower().split() if word.isalpha() and word.isascii()
    )
    words = [word for word, _ in uses.most_common(2200)[202:]]
    watches = [f"--watch=w{number}={words[2 * number]} OR {words[2 * number + 1]}" for number in range(999)]
    source = feeds.write(folder / "month.jsonl", feeds.posts(texts, count, days=29))
    one, many = (cost("run", source, "--db", fresh(folder), *options) for options in ([], watches))
    _row(f"{count:,} posts of a month, 999 watches", many, f"{many[0] / one[0]:.1f} times the time of one watch")


def _wide(data, folder, count):
    rng = random.Random(1)
    posts = (
        post
        | {"country": f"c{rng.randrange(40)}", "product": f"p{rng.randrange(900)}"}
        | {"stars": rng.randint(1, 5), "likes": int(rng.paretovariate(1))}
        for post in feeds.posts(feeds.texts(data, count), count)
    )
    ours = cost("run", source := feeds.write(folder / "wide.jsonl", posts), "--db", fresh(folder))
    usual = seconds(partial(usual_file_run, source, fresh(folder)))
    _row(f"{count:,} posts with four more columns", ours, f"{usual / ours[0]:.1f} times the usual pipeline's speed")
