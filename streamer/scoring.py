"""Scores texts with the chosen models, and says why."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from analyzers import models as shipped
from analyzers.analysis import Analysis, Analyzer, Model, Reader
from analyzers.learning.saved import load_model
from analyzers.sentiment.blend import Blend, shipped_bayes
from analyzers.sentiment.lexicon import LexiconModel
from analyzers.series.marks import LABELS, SCORE_UNIT, UNRATED
from analyzers.text.language import CODES, ENGLISH
from streamer.own_words import read_own_words
from streamer.rows import Explanation, Score

BUILT_IN: dict[str, Callable[[], Model]] = {"default": Blend.load, "lexicon": LexiconModel, "nb": shipped_bayes}


class Scorer:
    """Scores texts without a store.

    `models` are `default`, `lexicon`, `nb` or files from `train`. Each takes the posts of its own
    language, and English stays with the default unless one of them is English. `lexicon` is a file
    or a mapping of your own words and phrases, with valences from -4 to 4.
    """

    def __init__(self, *models: str | Path, lexicon: str | Path | Mapping[str, float] | None = None) -> None:
        self._own_words = read_own_words(Path(lexicon)) if isinstance(lexicon, str | Path) else dict(lexicon or {})
        self._names: dict[str, str | Path] = {ENGLISH: "default"}
        by_language: dict[str, Model] = {}
        for name in models:
            language, model = (
                (ENGLISH, BUILT_IN[name]()) if isinstance(name, str) and name in BUILT_IN else load_model(Path(name))
            )
            by_language[language], self._names[language] = model, name
        if ENGLISH not in by_language:
            by_language[ENGLISH] = Blend.load()
        self.analyzer = Analyzer(by_language, Reader(self._own_words))

    @cached_property
    def description(self) -> str:
        """Differs whenever the scores could."""
        shipped_files = [shipped.FOLDER / name for name in ("blend.npz", "bayes.npz", "lexicon.npz", "rules.txt")]
        parts = []
        for language, name in sorted(self._names.items()):
            files = shipped_files if name in BUILT_IN else [Path(name)]
            parts.append(
                f"{language}: {Path(name).name} {zlib.crc32(b''.join(file.read_bytes() for file in files)):08x}"
            )
        own = f"own words {zlib.crc32(repr(sorted(self._own_words.items())).encode()):08x}"
        return ", ".join(parts + [own] * bool(self._own_words))

    def score(self, text: str) -> Score:
        return self.score_many([text])[0]

    def score_many(self, texts: Sequence[str], languages: Sequence[str] = ()) -> list[Score]:
        """One row for each text. `languages`, where not empty, are believed."""
        return scores_of(self.analyzer.analyze(texts, languages), texts)

    def explain(self, text: str, *, trees: bool = False) -> Explanation:
        return self.explain_many([text], trees=trees)[0]

    def explain_many(
        self, texts: Sequence[str], languages: Sequence[str] = (), *, trees: bool = False
    ) -> list[Explanation]:
        from streamer.explaining import explanations

        analysis = self.analyzer.analyze(texts, languages)
        return explanations(self.analyzer, analysis, scores_of(analysis, texts), trees=trees)


def scores_of(analysis: Analysis, texts: Sequence[str]) -> list[Score]:
    columns = analysis.labels, analysis.scores, analysis.languages, analysis.probabilities
    return list(map(_score, texts, *map(np.ndarray.tolist, columns)))


def _score(text: str, label: int, score: int, language: int, chances: list[int]) -> Score:
    if label == UNRATED:
        return Score(LABELS[label], None, CODES[language], None, text)
    negative, neutral, positive = chances
    probabilities = {
        "negative": negative / SCORE_UNIT,
        "neutral": neutral / SCORE_UNIT,
        "positive": positive / SCORE_UNIT,
    }
    return Score(LABELS[label], score / SCORE_UNIT, CODES[language], probabilities, text)
