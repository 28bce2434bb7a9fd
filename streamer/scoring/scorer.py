"""Scores texts with the chosen models, and says why."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from pathlib import Path

import numpy as np

from analyzers.analysis import Analysis, Analyzer, Annotator, Model
from analyzers.arrays import Array
from analyzers.errors import MoodwatchError
from analyzers.learning.classifiers import Adapted
from analyzers.learning.saved import load_model
from analyzers.sentiment.blend import Blend, shipped_bayes
from analyzers.sentiment.lexicon import LexiconModel
from analyzers.sentiment.multilingual import RATED_LANGUAGES, shipped_multilingual
from analyzers.series.columns import LABELS, SCORE_UNIT, UNRATED
from analyzers.text.characters import composed
from analyzers.text.language import CODES, ENGLISH, NO_WORDS, NUMBERS
from streamer.model.batch_size import batch_slices
from streamer.rows import Explanation, Score
from streamer.scoring.hub import Budget, HubModel
from streamer.scoring.setup import ModelSource, Setup, shipped_checksum
from streamer.scoring.user_lexicon import Lexicon

BUILT_IN: dict[str, Callable[[], Model]] = {"default": Blend.load, "lexicon": LexiconModel, "nb": shipped_bayes}


def loaded(source: ModelSource) -> tuple[str, Model]:
    """A built-in model or a file, with its language."""
    return load_model(source.name, source.content) if source.content else (ENGLISH, BUILT_IN[source.name]())


def _description(source: ModelSource, model: Model) -> str:
    """With a checksum that differs whenever its scores could."""
    base = shipped_checksum() if not source.content or isinstance(model, Adapted) else 0
    return f"{source.name} {zlib.crc32(source.content, base):08x}"


class Scorer:
    """Scores texts without a store. `Monitor.scorer` gives the one that a store was scored with.

    `models` are `default`, `lexicon`, `nb`, files from `train`, or one Hugging Face classifier, as `hf:NAME` or a
    folder. Each takes the posts of its own language, and the shipped models take the rest. With `second_opinion`, the
    classifier gets only the posts that the fast model is unsure of. `lexicon` is a file or a mapping of your own words
    and phrases, with valences from -4 to 4.
    """

    def __init__(self, *models: str | Path, lexicon: Lexicon = None, second_opinion: bool = False) -> None:
        self._set_up(Setup().with_given(*models, lexicon=lexicon, second_opinion=second_opinion))
        self.load()

    @classmethod
    def of(cls, setup: Setup) -> "Scorer":
        """A Hugging Face model is not loaded until it is needed."""
        (scorer := cls.__new__(cls))._set_up(setup)
        return scorer

    def _set_up(self, setup: Setup) -> None:
        self.setup, self._hub_model = setup, None
        others = shipped_multilingual(), f"multilingual {shipped_checksum('multilingual.npz'):08x}"
        chosen: dict[str, tuple[Model, str]] = dict.fromkeys(RATED_LANGUAGES, others)
        for source in setup.models:
            if source.is_from_hub:
                self._hub_model = HubModel(source.name, second_opinion=setup.second_opinion)
            else:
                language, model = loaded(source)
                chosen[language] = model, _description(source, model)
        if ENGLISH not in chosen:
            chosen[ENGLISH] = Blend.load(), _description(ModelSource("default"), Blend.load())
        self._descriptions = {language: description for language, (_, description) in sorted(chosen.items())}
        self._own_words = f", own words {zlib.crc32(repr(sorted(setup.own_words)).encode()):08x}" * bool(
            setup.own_words
        )
        self.analyzer = Analyzer(
            {language: model for language, (model, _) in chosen.items()}, Annotator(dict(setup.own_words))
        )

    def load(self) -> None:
        """Raises now what the first text would."""
        if self._hub_model:
            self._hub_model.load()

    def __reduce__(self) -> tuple[Callable[[Setup], "Scorer"], tuple[Setup]]:
        """A worker process loads the models anew."""
        return Scorer.of, (self.setup,)

    @cached_property
    def description(self) -> str:
        """Names the models and the lexicon with their checksums, so it differs whenever the scores could."""
        languages: dict[str, list[str]] = {self._descriptions[ENGLISH]: []}
        for language, description in self._descriptions.items():
            languages.setdefault(description, []).append(language)
        if hub := self._hub_model:
            languages[hub.description + " as a second opinion" * self.setup.second_opinion] = hub.languages
        return (
            ", ".join(f"{' '.join(codes)}: {description}" for description, codes in languages.items()) + self._own_words
        )

    @cached_property
    def model_names(self) -> list[str]:
        """What a post can be scored by. English comes first, and any Hugging Face model last."""
        fast = dict.fromkeys([self._descriptions[ENGLISH], *self._descriptions.values()])
        return [name + self._own_words for name in fast] + ([self._hub_model.description] if self._hub_model else [])

    @cached_property
    def _model_by_language(self) -> Array:
        places = np.zeros(len(CODES), np.int64)
        for language, description in self._descriptions.items():
            places[NUMBERS[language]] = self.model_names.index(description + self._own_words)
        places[NO_WORDS] = 0
        return places

    def analyze(
        self, texts: Sequence[str], languages: Sequence[str] = (), budget: Budget | None = None
    ) -> tuple[Analysis, Array]:
        """Of texts whose accents are composed. Also gives each one's place in `model_names`."""
        analysis = self.analyzer.analyze(texts, languages)
        scored_by = self._model_by_language[analysis.languages]
        if self._hub_model:
            scored_by[self._hub_model.revise(analysis, texts, budget)] = len(self.model_names) - 1
        return analysis, scored_by

    def score(self, text: str) -> Score:
        """A text's label, score from -1 to 1, language and probabilities. It is `unrated` if no model reads it."""
        return scores_of(self.analyze([composed(text)])[0], [text])[0]

    def score_many(self, texts: Iterable[str], languages: Sequence[str] = ()) -> list[Score]:
        """A row for each text, in order; quicker than `score` on each. A code in `languages` overrides detection."""
        rows = []
        for some, stated in _in_batches(texts, languages):
            rows += scores_of(self.analyze(list(map(composed, some)), stated)[0], some)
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
            analysis, scored_by = self.analyze(whole := list(map(composed, some)), stated)
            found = explanations(self.analyzer, analysis, scores_of(analysis, whole), trees=trees)
            for row, text, place in zip(found, some, scored_by.tolist(), strict=True):
                row.text, row.scored_by = text, None if row.score is None else self.model_names[place]
            rows += found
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
