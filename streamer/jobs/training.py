"""Trains and evaluates models on a file of labelled posts, or on a store's corrections."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import numpy as np

from analyzers.analysis import Annotator
from analyzers.errors import MoodwatchError, UsageError
from analyzers.learning import DEFAULT_FEATURES, LEARNER_NAMES
from analyzers.learning.saved import read_header, save_model
from analyzers.text.language import ENGLISH
from streamer.ingest.formats.records import ReadOptions, ReadSettings
from streamer.ingest.labelled import read_labelled
from streamer.model.events import Labelled
from streamer.queries.scorers import stored_setup
from streamer.rows import Evaluation
from streamer.scoring.scorer import BUILT_IN
from streamer.scoring.user_lexicon import Lexicon, valences_of
from streamer.store import corrections
from streamer.store.database import Database

if TYPE_CHECKING:
    from streamer.scoring.training import Trainer

MOST_FOLDS = 5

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
    _check_output(output)
    _save(_trainer(read_labelled(str(file), ReadOptions.of(reading)), language, features, lexicon), learner, output)


def train_on_corrections(
    db: Database, output: Path, more: Labelled | None, features: int, lexicon: Lexicon
) -> list[Evaluation]:
    """Returns how the default model and the adapted one do by cross-validation, if there are enough for that."""
    _check_output(output)
    own = corrections.examples(db, ENGLISH)
    if not own.texts:
        raise MoodwatchError("no English post has been corrected; see `moodwatch posts --sort unsure` and `correct`")
    examples = Labelled(own.texts + more.texts, np.append(own.labels, more.labels)) if more else own
    if len(set(examples.labels.tolist())) < 2:
        raise MoodwatchError(
            "the corrections all have one label; confirm some posts of another with `moodwatch correct`"
        )
    trainer = _trainer(examples, ENGLISH, features, dict(stored_setup(db).with_given(lexicon=lexicon).own_words))
    _save(trainer, "adapt", output)
    counts = np.bincount(examples.labels)
    if (folds := min(counts[counts > 0].min(), MOST_FOLDS)) < 2:
        log.warning("a label has only one correction, so none can be held out to judge the model by")
        return []
    return trainer.evaluate(["default"], ["adapt"], int(folds))


def _check_output(output: Path) -> None:
    if output.is_file() and output.stat().st_size and not read_header(output):
        raise UsageError(f"the output would overwrite {output}, which is not a model")


def _save(trainer: "Trainer", learner: str, output: Path) -> None:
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
    examples = read_labelled(str(file), ReadOptions.of(reading))
    return _trainer(examples, language, features, lexicon).evaluate(names, learners, folds)


def _check_learners(names: Sequence[str]) -> None:
    if unknown := set(names) - set(LEARNER_NAMES):
        raise UsageError(f"there is no learner {min(unknown)}; they are {', '.join(LEARNER_NAMES)}")


def _trainer(examples: Labelled, language: str | None, features: int, lexicon: Lexicon) -> "Trainer":
    try:
        from streamer.scoring.training import Trainer
    except ImportError:
        raise MoodwatchError('training needs scikit-learn; install moodwatch with its "train" extra') from None
    return Trainer(examples, language, Annotator(valences_of(lexicon)), features)
