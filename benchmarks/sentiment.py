"""The default models beside VADER: on English test sets, on our held-back examples, and in other languages."""

import argparse
import gzip
import json
from itertools import groupby
from pathlib import Path

from sklearn.metrics import accuracy_score, f1_score, recall_score
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from analyzers.building.corpora import LABELS, examples, sentiment_set
from benchmarks.timing import heading, report
from streamer import Scorer

SETS = ("tweeteval", "kaggle", "sentiment140", "vader", "youtube")
MACRO = {"labels": range(len(LABELS)), "average": "macro"}


def vader_label(vader, text):
    compound = vader.polarity_scores(text)["compound"]
    return 1 + (compound >= 0.05) - (compound <= -0.05)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, scorer, vader = parser.parse_args().data, Scorer(), SentimentIntensityAnalyzer()

    def compare(name, texts, wanted, measure, **settings):
        ours = [(*LABELS, "unrated").index(row.label) for row in scorer.score_many(texts)]
        theirs = [vader_label(vader, text) for text in texts]
        report(
            name, f"{len(texts):,}", *(f"{100 * measure(wanted, given, **settings):.1f}" for given in (ours, theirs))
        )

    heading("Macro-recall", "Posts", "moodwatch", "VADER")
    for name in SETS:
        compare(name, *sentiment_set(data, name, "test"), recall_score, **MACRO)

    heading("Accuracy, held back", "Posts", "moodwatch", "VADER")
    held_back = examples(held_back=True)
    for kind, some in [
        ("all", held_back),
        *((kind, list(some)) for kind, some in groupby(held_back, lambda one: one.kind)),
    ]:
        compare(kind, [one.text for one in some], [one.label for one in some], accuracy_score)

    heading("Macro-F1", "Posts", "moodwatch", "VADER")
    for path in sorted(data.glob("languages/*.jsonl.gz")):
        rows = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
        labels = [LABELS.index(row["label"]) for row in rows]
        compare(path.name[:2], [row["text"] for row in rows], labels, f1_score, **MACRO)


if __name__ == "__main__":
    main()
