"""The commands that learn from labelled posts: train and evaluate."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from analyzers.learning import DEFAULT_FEATURES, LEARNER_NAMES
from streamer.cli import options
from streamer.cli.output import show, table
from streamer.sinks.safety import printable

if TYPE_CHECKING:
    from streamer.rows import Evaluation

examples = options.together(
    click.option("--language", metavar="CODE", help="The language of the posts. By default, the commonest among them."),
    click.option(
        "--features",
        type=click.IntRange(1),
        default=DEFAULT_FEATURES,
        show_default=True,
        help="How many features chi-square keeps.",
    ),
    options.lexicon,
    options.reading_texts,
)


@click.command()
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The model file to write."
)
@click.option(
    "--learner",
    type=click.Choice(LEARNER_NAMES),
    help="How to learn. All but adapt start from scratch.  [default: maxent]",
)
@click.option("--adapt", is_flag=True, help="Correct the default model: short for --learner adapt.")
@click.option("--corrections", is_flag=True, help="Adapt it to the store's corrected posts, and to any FILE too.")
@click.argument("file", required=False)
@options.together(examples, options.store)
def train(output: Path, learner: str | None, adapt: bool, corrections: bool, db: str, **given: Any) -> None:
    """Build a model from a file of texts and labels, or from the posts that you have corrected.

    \b
    Example: moodwatch train labelled.csv --adapt --output ours.model
    """
    from streamer import train

    if not corrections and not given["file"]:
        raise click.UsageError("name a file of labelled posts, or give --corrections")
    if (adapt or corrections) and learner not in (None, "adapt"):
        raise click.UsageError("--adapt has its own learner; leave out --learner")
    if corrections:
        if given.pop("language") not in (None, "en"):
            raise click.UsageError("only the English model can be adapted")
        if rows := options.monitor(db).train_on_corrections(output, **options.read_settings(**given)):
            click.echo("On corrections held out from training:")
            table(rows, "model posts accuracy macro_recall macro_f1")
        return
    train(output=output, learner="adapt" if adapt else learner or "maxent", **options.read_settings(**given))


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
    "--model",
    "models",
    multiple=True,
    metavar="NAME|FILE",
    help="A model to judge: default, lexicon, nb, a file, hf:NAME or a folder.",
)
@click.option(
    "--learner",
    "learners",
    multiple=True,
    type=click.Choice(LEARNER_NAMES),
    help="A learner to train and judge on held-out posts.",
)
@click.option("--adapt", is_flag=True, help="Short for --learner adapt.")
@click.option("--folds", type=click.IntRange(2), help="Cross-validate learners, in place of holding out a fifth.")
@click.argument("file")
@options.together(options.output, examples, options.configurable)
def evaluate(
    file: str,
    models: tuple[str, ...],
    learners: tuple[str, ...],
    adapt: bool,
    folds: int | None,
    style: str | None,
    **given: Any,
) -> None:
    """Compare models and learners on labelled posts. With neither, the three built-in models.

    \b
    Example: moodwatch evaluate labelled.csv --model default --learner maxent --folds 5
    """
    from streamer import evaluate
    from streamer.rows import Evaluation

    learners = (*learners, "adapt") if adapt else learners
    rows = evaluate(file, *models, learners=learners, folds=folds, **options.read_settings(**given))
    show(rows, Evaluation, style, _print_evaluations)


COMMANDS = [train, evaluate]
