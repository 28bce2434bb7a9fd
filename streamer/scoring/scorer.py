"""Scores texts with the chosen models, and says why."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import repeat
from pathlib import Path

from analyzers import models as shipped
from analyzers.analysis import Analysis, Analyzer, Annotator, Model
from analyzers.errors import MoodwatchError
from analyzers.learning.saved import load_model
from analyzers.sentiment.blend import Blend, shipped_bayes
from analyzers.sentiment.lexicon import LexiconModel
from analyzers.series.columns import LABELS, SCORE_UNIT, UNRATED
from analyzers.text.characters import composed
from analyzers.text.language import CODES, ENGLISH
from streamer.model.batch_size import batch_slices
from streamer.rows import Explanation, Score
from streamer.scoring.user_lexicon import Lexicon, valences_of

BUILT_IN: dict[str, Callable[[], Model]] = {"default": Blend.load, "lexicon": LexiconModel, "nb": shipped_bayes}


def model_named(name: str | Path) -> tuple[str, Model]:
    """A built-in model or a file, with its language."""
    return (ENGLISH, BUILT_IN[name]()) if isinstance(name, str) and name in BUILT_IN else load_model(Path(name))


class Scorer:
    """Scores texts without a store.

    `models` are `default`, `lexicon`, `nb` or files from `train`. Each takes the posts of its own
    language, and English stays with the default unless one of them is English. `lexicon` is a file
    or a mapping of your own words and phrases, with valences from -4 to 4.
    """

    def __init__(self, *models: str | Path, lexicon: Lexicon = None) -> None:
        self._own_words = valences_of(lexicon)
        self._names: dict[str, str | Path] = {ENGLISH: "default"}
        by_language: dict[str, Model] = {}
        for name in models:
            language, model = model_named(name)
            by_language[language], self._names[language] = model, name
        if ENGLISH not in by_language:
            by_language[ENGLISH] = Blend.load()
        self.analyzer = Analyzer(by_language, Annotator(self._own_words))

    def __reduce__(self) -> tuple[Callable[..., "Scorer"], tuple[str | Path, ...]]:
        """A worker process loads the models anew."""
        return partial(Scorer, lexicon=self._own_words), tuple(self._names.values())

    @cached_property
    def description(self) -> str:
        """Names the models and the lexicon with their checksums, so it differs whenever the scores could."""
        shipped_files = [shipped.FOLDER / name for name in ("blend.npz", "bayes.npz", "lexicon.npz", "rules.txt")]
        parts = []
        for language, name in sorted(self._names.items()):
            files = shipped_files if name in BUILT_IN else [Path(name)]
            parts.append(
                f"{language}: {Path(name).name} {zlib.crc32(b''.join(file.read_bytes() for file in files)):08x}"
            )
        if self._own_words:
            parts.append(f"own words {zlib.crc32(repr(sorted(self._own_words.items())).encode()):08x}")
        return ", ".join(parts)

    def score(self, text: str) -> Score:
        """A text's label, score from -1 to 1, language and probabilities. It is `unrated` if no model reads it."""
        return scores_of(self.analyzer.analyze([composed(text)]), [text])[0]

    def score_many(self, texts: Iterable[str], languages: Sequence[str] = ()) -> list[Score]:
        """A row for each text, in order; quicker than `score` on each. A code in `languages` overrides detection."""
        rows = []
        for some, stated in _in_batches(texts, languages):
            rows += scores_of(self.analyzer.analyze(list(map(composed, some)), stated), some)
        return rows

    def explain(self, text: str, *, trees: bool = False) -> Explanation:
        """A text's score with its tokens, their weights, chunks and opinion targets; with `trees`, its parses too."""
        return self.explain_many([text], trees=trees)[0]

    def explain_many(
        self, texts: Iterable[str], languages: Sequence[str] = (), *, trees: bool = False
    ) -> list[Explanation]:
        """`explain` for each text, in order. A code in `languages` overrides detection."""
        from streamer.scoring.explaining import explanations

        rows = []
        for some, stated in _in_batches(texts, languages):
            analysis = self.analyzer.analyze(some, stated)
            rows += explanations(self.analyzer, analysis, scores_of(analysis, some), trees=trees)
        return rows


def _in_batches(texts: Iterable[str], languages: Sequence[str]) -> Iterator[tuple[list[str], list[str]]]:
    if isinstance(texts, str):
        raise MoodwatchError("give a list of texts; `score` and `explain` take a single one")
    listed, stated = list(texts), list(languages)
    if not all(map(isinstance, listed, repeat(str))):
        number = next(number for number, text in enumerate(listed) if not isinstance(text, str))
        raise MoodwatchError(f'text {number} is {listed[number]!r:.40}, not a string; give "" for a missing one')
    if stated and len(stated) != len(listed):
        raise MoodwatchError(f"there are {len(listed)} texts and {len(stated)} languages; give one for each, or none")
    return ((listed[part], stated[part]) for part in batch_slices(listed))


def scores_of(analysis: Analysis, texts: Sequence[str]) -> list[Score]:
    columns = analysis.labels.tolist(), analysis.scores.tolist(), analysis.languages.tolist()
    return list(map(_score, texts, *columns, *analysis.probabilities.T.tolist()))


def _score(text: str, label: int, score: int, language: int, negative: int, neutral: int, positive: int) -> Score:
    if label == UNRATED:
        return Score(LABELS[label], None, CODES[language], None, text)
    probabilities = {
        "negative": negative / SCORE_UNIT,
        "neutral": neutral / SCORE_UNIT,
        "positive": positive / SCORE_UNIT,
    }
    return Score(LABELS[label], score / SCORE_UNIT, CODES[language], probabilities, text)


@cache
def default_analyzer() -> Analyzer:
    return Scorer().analyzer
