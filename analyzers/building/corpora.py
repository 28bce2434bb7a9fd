"""Readers for what the shipped models learn from: public data, and our own model-labelled examples."""

import gzip
import json
import zlib
from pathlib import Path
from typing import NamedTuple

LABELS = ("negative", "neutral", "positive")
LABELLED_SETS = ("tweeteval", "kaggle", "goemotions", "yelp", "dynasent")
EXAMPLES = Path(__file__).with_name("examples")
HELD_BACK_ONE_IN = 8


class Word(NamedTuple):
    text: str
    lemma: str
    tag: str


class Sentence(NamedTuple):
    text: str
    words: list[Word]


class Example(NamedTuple):
    kind: str  # its file's name, which for another language is its code
    text: str
    label: int


def examples(folder: str = "", *, held_back: bool = False) -> list[Example]:
    """Lines are held back in runs of six, since near misses of one post stand together."""
    found = []
    for path in sorted((EXAMPLES / folder).glob("*.tsv")):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines()):
            label, text = line.split("\t")
            if (zlib.crc32(f"{path.stem} {number // 6}".encode()) % HELD_BACK_ONE_IN == 0) == held_back:
                found.append(Example(path.stem, text, LABELS.index(label)))
    return found


def sentiment_set(data: Path, name: str, split: str = "train") -> tuple[list[str], list[int]]:
    """The texts of a set and their class numbers, -1 where there is no label."""
    with gzip.open(data / "sentiment" / f"{name}.{split}.jsonl.gz") as file:
        rows = [json.loads(line) for line in file]
    labels = [LABELS.index(row["label"]) if "label" in row else -1 for row in rows]
    return [row["text"] for row in rows], labels


def training_texts(data: Path) -> list[str]:
    """Every text that may be learned from, labelled or not."""
    names = (*LABELLED_SETS, "unlabelled")
    return [text for name in names for text in sentiment_set(data, name)[0]]


def treebank(data: Path) -> list[Sentence]:
    """The training sentences of the English Web Treebank."""
    text = gzip.decompress((data / "syntax" / "ewt.train.conllu.gz").read_bytes()).decode()
    sentences = []
    for block in text.strip().split("\n\n"):
        lines = block.split("\n")
        written = next(line.removeprefix("# text = ") for line in lines if line.startswith("# text = "))
        rows = (line.split("\t") for line in lines)
        sentences.append(Sentence(written, [Word(row[1], row[2], row[4]) for row in rows if row[0].isdigit()]))
    return sentences
