"""Macro-recall of the default model and of VADER on each three-class English test set."""

import argparse
from pathlib import Path

from sklearn.metrics import recall_score
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from analyzers.building.corpora import LABELS, sentiment_set
from benchmarks.timing import heading, report
from streamer import Scorer

SETS = ("tweeteval", "kaggle", "sentiment140", "vader", "youtube")


def vader_label(vader, text):
    compound = vader.polarity_scores(text)["compound"]
    return 1 + (compound >= 0.05) - (compound <= -0.05)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, scorer, vader = parser.parse_args().data, Scorer(), SentimentIntensityAnalyzer()
    heading("Set", "Posts", "moodwatch", "VADER")
    for name in SETS:
        texts, labels = sentiment_set(data, name, "test")
        ours = [(*LABELS, "unrated").index(row.label) for row in scorer.score_many(texts)]
        theirs = [vader_label(vader, text) for text in texts]
        recalls = (
            recall_score(labels, guesses, labels=range(len(LABELS)), average="macro") for guesses in (ours, theirs)
        )
        report(name, f"{len(texts):,}", *(f"{100 * recall:.1f}" for recall in recalls))


if __name__ == "__main__":
    main()
