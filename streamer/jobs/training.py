"""Trains and evaluates models on a file of labelled posts."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from analyzers.analysis import Annotator
from analyzers.errors import MoodwatchError, UsageError
from analyzers.learning import DEFAULT_FEATURES, LEARNER_NAMES
from analyzers.learning.saved import read_header, save_model
from streamer.ingest.formats.records import ReadOptions, ReadSettings
from streamer.ingest.labelled import read_labelled
from streamer.rows import Evaluation
from streamer.scoring.scorer import BUILT_IN
from streamer.scoring.user_lexicon import Lexicon, valences_of

if TYPE_CHECKING:
    from streamer.scoring.training import Trainer

log = logging.getLogger(__name__)


def train(
    file: str | Path,
    output: str | Path,
    *,
    learner: str = "maxent",
    language: str | None = None,
    features: int = DEFAULT_FEATURES,
    lexicon: Lexicon = None,
    **reading: Unpack[ReadSettings],
) -> None:
    """Writes a model to `output`, for `Scorer` to use. The learner `adapt` corrects the default English model.

    `language` is by default the commonest among the posts, and `features` is how many chi-square keeps.
    """
    output = Path(output)
    _check_learners([learner])
    if output.is_file() and output.stat().st_size and not read_header(output):
        raise UsageError(f"the output would overwrite {output}, which is not a model")
    trainer = _trainer(file, language, features, lexicon, reading)
    save_model(output, trainer.train(learner), trainer.language, trainer.fingerprint)
    log.info("wrote a model for %s posts; use it with --model %s", trainer.language, output)


def evaluate(
    file: str | Path,
    *models: str | Path,
    learners: Sequence[str] = (),
    folds: int | None = None,
    language: str | None = None,
    features: int = DEFAULT_FEATURES,
    lexicon: Lexicon = None,
    **reading: Unpack[ReadSettings],
) -> list[Evaluation]:
    """Compares models and learners; with neither, the built-in models.

    A learner is judged on a fifth of the posts that is held out from it, or by cross-validation with `folds`.
    """
    _check_learners(learners)
    names = list(map(str, models if models or learners else BUILT_IN))
    return _trainer(file, language, features, lexicon, reading).evaluate(names, learners, folds)


def _check_learners(names: Sequence[str]) -> None:
    if unknown := set(names) - set(LEARNER_NAMES):
        raise UsageError(f"there is no learner {min(unknown)}; they are {', '.join(LEARNER_NAMES)}")


def _trainer(
    file: str | Path, language: str | None, features: int, lexicon: Lexicon, reading: ReadSettings
) -> "Trainer":
    try:
        from streamer.scoring.training import Trainer
    except ImportError:
        raise MoodwatchError('training needs scikit-learn; install moodwatch with its "train" extra') from None
    return Trainer(
        read_labelled(str(file), ReadOptions.of(reading)), language, Annotator(valences_of(lexicon)), features
    )
