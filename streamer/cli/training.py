"""The commands that learn from labelled posts: train and evaluate."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from analyzers.errors import MoodwatchError
from streamer.cli import options
from streamer.cli.output import show, table
from streamer.sinks.safety import printable

if TYPE_CHECKING:
    from streamer.scoring.training import Evaluation, Trainer

LEARNERS = ["maxent", "nb", "bernoulli", "knn", "tree", "gzip", "adapt"]

log = logging.getLogger(__name__)

examples = options.together(
    click.argument("file"),
    click.option("--language", metavar="CODE", help="The language of the posts. By default, the commonest among them."),
    click.option(
        "--features",
        type=click.IntRange(1),
        default=100_000,
        show_default=True,
        help="How many features chi-square keeps.",
    ),
    options.lexicon,
    options.layout,
    options.configurable,
)


def _trainer(file: str, language: str | None, features: int, lexicon: str | None, **layout: Any) -> "Trainer":
    from analyzers.analysis import Annotator
    from streamer.ingest.labelled import read_labelled
    from streamer.scoring.user_lexicon import read_user_lexicon

    try:
        from streamer.scoring.training import Trainer
    except ImportError:
        raise MoodwatchError('training needs scikit-learn; install moodwatch with its "train" extra') from None
    return Trainer(
        read_labelled(file, options.read_options(**layout)),
        language,
        Annotator(read_user_lexicon(Path(lexicon)) if lexicon else None),
        features,
    )


@click.command()
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The model file to write."
)
@click.option(
    "--learner", type=click.Choice(LEARNERS), help="How to learn. All but adapt start from scratch.  [default: maxent]"
)
@click.option("--adapt", is_flag=True, help="Correct the default model: short for --learner adapt.")
@examples
def train(output: Path, learner: str | None, adapt: bool, **given: Any) -> None:
    """Build a model from a CSV or JSON Lines file of texts and labels.

    \b
    Example: moodwatch train labelled.csv --adapt --output ours.model
    """
    from analyzers.learning.saved import read_header, save_model

    if adapt and learner not in (None, "adapt"):
        raise click.UsageError("--adapt has its own learner; leave out --learner")
    if output.is_file() and output.stat().st_size and not read_header(output):
        raise click.UsageError(f"--output would overwrite {output}, which is not a model")
    trainer = _trainer(**given)
    save_model(output, trainer.train("adapt" if adapt else learner or "maxent"), trainer.language, trainer.fingerprint)
    log.info("wrote a model for %s posts; use it with --model %s", trainer.language, output)


def _print_evaluations(rows: "list[Evaluation]") -> None:
    table(rows, "model posts accuracy macro_recall macro_f1 posts_a_second")
    for row in rows:
        click.secho(f"\n{printable(row.model)}", underline=True)
        lines = [
            {"truth": label, "precision": row.precision[label], "recall": row.recall[label], "f1": row.f1[label]}
            | {f"as_{name}": count for name, count in given.items()}
            for label, given in row.confusion.items()
        ]
        table(lines, " ".join(lines[0]))
    click.echo()
    table(
        [{"class": label, "most_telling_features": names} for label, names in rows[0].features.items()],
        "class most_telling_features",
    )


@click.command()
@click.option(
    "--model", "models", multiple=True, metavar="NAME|FILE", help="A model to judge: default, lexicon, nb or a file."
)
@click.option(
    "--learner",
    "learners",
    multiple=True,
    type=click.Choice(LEARNERS),
    help="A learner to train and judge on held-out posts.",
)
@click.option("--adapt", is_flag=True, help="Short for --learner adapt.")
@click.option("--folds", type=click.IntRange(2), help="Cross-validate learners, in place of holding out a fifth.")
@options.together(options.output, examples)
def evaluate(
    models: tuple[str, ...], learners: tuple[str, ...], adapt: bool, folds: int | None, style: str | None, **given: Any
) -> None:
    """Compare models and learners on labelled posts. With neither, the three built-in models.

    \b
    Example: moodwatch evaluate labelled.csv --model default --learner maxent --folds 5
    """
    trainer, learners = _trainer(**given), (*learners, "adapt") if adapt else learners
    from streamer.scoring.training import Evaluation

    show(
        trainer.evaluate(models if models or learners else ("default", "lexicon", "nb"), learners, folds),
        Evaluation,
        style,
        _print_evaluations,
    )


COMMANDS = [train, evaluate]
