"""A conditional random field for chunks: slower than the finite-state chunker, and more often right."""

from collections.abc import Sequence
from threading import Lock

import pycrfsuite

from analyzers import models

MODEL = models.FOLDER / "chunker.crfsuite"


def chunk_features(words: Sequence[str], tags: Sequence[str]) -> list[list[str]]:
    words, tags = ["^", *words, "$"], ["^", "^", *tags, "$", "$"]
    return [
        [
            f"w {word}",
            f"p {before} {tag}",
            f"n {after} {tag}",
            f"t {tag}",
            f"l {left} {tag}",
            f"r {tag} {right}",
            f"a {left} {tag} {right}",
            f"L {far_left} {left} {tag}",
            f"R {tag} {right} {far_right}",
        ]
        for before, word, after, far_left, left, tag, right, far_right in zip(
            words, words[1:], words[2:], tags, tags[1:], tags[2:], tags[3:], tags[4:], strict=False
        )
    ]


def spans_of(labels: Sequence[str]) -> list[tuple[str, int, int]]:
    """(type, first, last) from labels such as B-NP, I-NP and O."""
    spans: list[tuple[str, int, int]] = []
    for place, label in enumerate(labels):
        if label.startswith("I") and spans and spans[-1][::2] == (label[2:], place - 1):
            spans[-1] = (*spans[-1][:2], place)
        elif label != "O":
            spans.append((label[2:], place, place))
    return spans


class Chunker:
    def __init__(self) -> None:
        self._tagger, self._lock = pycrfsuite.Tagger(), Lock()
        self._tagger.open(str(MODEL))

    def chunks(self, words: Sequence[str], tags: Sequence[str]) -> list[tuple[str, int, int]]:
        """The words are in lower case."""
        with self._lock:
            return spans_of(self._tagger.tag(chunk_features(words, tags)))
