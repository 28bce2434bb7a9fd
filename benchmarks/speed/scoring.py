"""Scoring without a store."""

import subprocess
import sys
from functools import partial

import httpx
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from analyzers.sentiment.aspects import find_aspects
from benchmarks import feeds
from benchmarks.timing import command, heading, report, seconds, shown
from streamer import Monitor, Scorer
from tests.support import site

VADER_COMMAND = (
    "import sys; from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer as Vader; vader = Vader()\n"
    "for line in sys.stdin: print(vader.polarity_scores(line))"
)


def each(work, texts):
    return lambda: list(map(work, texts))


def analysis(data, folder, count):
    heading("Analysis alone, one core", "A post", "VADER", "Times VADER")
    scorer, vader = Scorer(), SentimentIntensityAnalyzer().polarity_scores
    for kind, texts in feeds.of_each_kind(data, 20_000).items():
        ours, theirs = seconds(partial(scorer.analyzer.analyze, texts), 9), seconds(each(vader, texts), 3)
        report(kind.capitalize(), shown(ours / len(texts)), shown(theirs / len(texts)), f"{theirs / ours:.1f}")
    texts, analyzer = list(feeds.texts(data, 3000)), scorer.analyzer
    targets = seconds(lambda: find_aspects(analyzer.annotator.read(texts), texts, analyzer.models["en"]), 2)
    report("Opinion targets in tweets", shown(targets / len(texts)), "", "")


def interfaces(data, folder, count):
    heading("Scoring", "Python API", "HTTP", "Whole command", "VADER: in Python; as a script")
    scorer, vader, texts = Scorer(), SentimentIntensityAnalyzer().polarity_scores, list(feeds.texts(data, 100_000))
    Monitor(folder / "empty.db", create=True).close()
    with site.serving(folder / "empty.db") as url, httpx.Client(timeout=60) as client:

        def post(name, some):
            for first in range(0, len(some), 1000):
                client.post(f"{url}/api/{name}", json={"texts": some[first : first + 1000]}).raise_for_status()

        for name, size in (("score", 1), ("score", 100_000), ("explain", 1), ("explain", 1000)):
            some, tries = texts[:size], 20 if size == 1 else 2
            source = feeds.write(folder / "texts.jsonl", ({"text": text} for text in some))
            if size == 1:  # the mean over many texts, each in a call of its own
                ours, theirs = (seconds(each(one, texts[:1000]), 5) / 1000 for one in (getattr(scorer, name), vader))
            else:
                ours, theirs = seconds(partial(getattr(scorer, f"{name}_many"), some), 2), seconds(each(vader, some))
            script = partial(
                subprocess.run,
                [sys.executable, "-c", VADER_COMMAND],
                input="\n".join(some),
                text=True,
                capture_output=True,
                check=True,
            )
            report(
                f"`{name}`, {size:,} text{'s' if size > 1 else ''}",
                shown(ours),
                shown(seconds(partial(post, name, some), tries)),
                shown(command(name, *(some if size == 1 else ["--input", source]), "--json", tries=2)),
                f"{shown(theirs)}; {shown(seconds(script))}" if name == "score" else "",
            )
    report("`--help`", "", "", shown(command("--help", tries=3)), "")


def training(data, folder, count):
    heading("100,000 labelled posts", "Whole command", "scikit-learn's TF-IDF and logistic regression")
    rows = [row for row in Scorer().score_many(feeds.texts(data, 100_000)) if row.score is not None]
    source = feeds.write(folder / "labelled.jsonl", ({"text": row.text, "label": row.label} for row in rows))

    def usual_training():
        matrix = TfidfVectorizer(ngram_range=(1, 2), min_df=2).fit_transform(row.text for row in rows)
        LogisticRegression(class_weight="balanced").fit(matrix, [row.label for row in rows])

    report("`train`", shown(command("train", source, "-o", folder / "ours.model")), shown(seconds(usual_training)))
    report("`evaluate`", shown(command("evaluate", source)), "")
