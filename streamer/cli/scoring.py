"""The commands that need no store: score, explain, train and evaluate."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from analyzers.errors import MoodwatchError
from streamer.cli import options
from streamer.cli.output import cell, show, table
from streamer.output.safety import printable

if TYPE_CHECKING:
    from streamer.rows import Explanation, Token
    from streamer.scoring.training import Evaluation, Trainer

LEARNERS = ["maxent", "nb", "bernoulli", "knn", "tree", "gzip"]
NOTABLE_WEIGHT = 0.15
TEXTS_AT_ONCE = 2000

log = logging.getLogger(__name__)

texts = options.together(
    click.argument("texts", nargs=-1),
    click.option("--input", "source", metavar="FILE", help="Take the texts from a file, or from - for standard input."),
    options.models,
    options.layout,
    options.output,
    options.configurable,
)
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


def _batches(
    texts: tuple[str, ...], source: str | None, layout: dict[str, Any]
) -> Iterator[tuple[list[str], list[str]]]:
    """Texts, and the languages that their records state."""
    if bool(texts) == bool(source):
        raise click.UsageError("give either some texts or --input FILE")
    if not source:
        yield list(texts), []
        return
    from streamer.scoring.labelled import read_texts

    for posts in read_texts(source, options.read_options(**layout)):
        for first in range(0, len(posts), TEXTS_AT_ONCE):
            some = posts[first : first + TEXTS_AT_ONCE]
            yield [post.text for post in some], [post.language for post in some]


@click.command()
@texts
def score(
    texts: tuple[str, ...],
    source: str | None,
    model: tuple[str, ...],
    lexicon: str | None,
    style: str | None,
    **layout: Any,
) -> None:
    """Score texts: one row for each, in order.

    \b
    Example: moodwatch score "Love the new app" "Not good at all"
    """
    from streamer.rows import Score

    scorer = options.scorer(model, lexicon)
    show(
        (row for batch in _batches(texts, source, layout) for row in scorer.score_many(*batch)),
        Score,
        style,
        "label score language text",
    )


def _coloured(token: "Token") -> str:
    """Blue and yellow, which all eyes tell apart."""
    strength = abs(token.weight)
    return click.style(
        printable(token.text),
        fg=None if strength < NOTABLE_WEIGHT else "bright_blue" if token.weight > 0 else "yellow",
        bold=strength > 1,
    )


def _draw(tree: str) -> None:
    """A phrase a line, indented by its depth."""
    depth = 0
    for label, word, closing in re.findall(r"\((\S+) ([^()]*)(\)*)", tree):
        click.echo(click.style("│ " * depth + label, dim=True) + f" {printable(word)}")
        depth += 1 - len(closing)


def _print_explanations(rows: "list[Explanation]") -> None:
    for number, row in enumerate(rows):
        alone = "".join(f", {name} alone {value:+.2f}" for name, value in row.parts.items())
        click.echo(
            "\n" * bool(number)
            + click.style(f"{row.label} {cell('score', row.score)}", bold=True)
            + f" ({row.language}{alone})"
        )
        for sentence in row.sentences:
            click.echo("\n" + " ".join(map(_coloured, sentence.tokens)))
            if sentence.chunks:
                click.secho(printable(" ".join(f"[{chunk.type} {chunk.text}]" for chunk in sentence.chunks)), dim=True)
            lines = [
                {
                    "token": token.text,
                    "tag": token.tag,
                    "lemma": " ".join(token.words) or token.lemma,
                    "weight": token.weight,
                    "lexicon": token.lexicon or None,
                    "bayes": token.bayes or None,
                    "rules": token.rules,
                }
                for token in sentence.tokens
            ]
            table(lines, "token tag lemma weight lexicon bayes rules")
            if sentence.names:
                click.echo(f"names: {cell('', sentence.names)}")
            if sentence.tree:
                _draw(sentence.tree)
        if row.targets:
            click.echo()
            table(
                [{"target": one.text, "label": one.label, "words": one.words} for one in row.targets],
                "target label words",
            )


@click.command()
@click.option("--tree", is_flag=True, help="Also parse each sentence.")
@texts
def explain(
    tree: bool,
    texts: tuple[str, ...],
    source: str | None,
    model: tuple[str, ...],
    lexicon: str | None,
    style: str | None,
    **layout: Any,
) -> None:
    """Show how each text was read, and which words and rules made its score.

    \b
    Example: moodwatch explain "Love the screen, but the battery isn't great"
    """
    from streamer.rows import Explanation

    scorer = options.scorer(model, lexicon)
    show(
        (row for batch in _batches(texts, source, layout) for row in scorer.explain_many(*batch, trees=tree)),
        Explanation,
        style,
        _print_explanations,
    )


def _trainer(file: str, language: str | None, features: int, lexicon: str | None, **layout: Any) -> "Trainer":
    from analyzers.analysis import Reader
    from streamer.scoring.labelled import read_labelled
    from streamer.scoring.own_words import read_own_words

    try:
        from streamer.scoring.training import Trainer
    except ImportError:
        raise MoodwatchError('training needs scikit-learn; install moodwatch with its "train" extra') from None
    return Trainer(
        read_labelled(file, options.read_options(**layout)),
        language,
        Reader(read_own_words(Path(lexicon)) if lexicon else None),
        features,
    )


@click.command()
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The model file to write."
)
@click.option("--learner", type=click.Choice(LEARNERS), help="How to learn from scratch.  [default: maxent]")
@click.option("--adapt", is_flag=True, help="Correct the default model, in place of starting from scratch.")
@examples
def train(output: Path, learner: str | None, adapt: bool, **given: Any) -> None:
    """Build a model from a CSV or JSON Lines file of texts and labels.

    \b
    Example: moodwatch train labelled.csv --adapt --output ours.model
    """
    from analyzers.learning.saved import save_model

    if adapt and learner:
        raise click.UsageError("--adapt has its own learner; leave out --learner")
    if output.exists() and given["file"] != "-" and output.samefile(given["file"]):
        raise click.UsageError("--output would overwrite the labelled file")
    trainer = _trainer(**given)
    save_model(output, trainer.train("adapt" if adapt else learner or "maxent"), trainer.language)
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
    type=click.Choice([*LEARNERS, "adapt"]),
    help="A learner to train and judge on held-out posts.",
)
@click.option("--folds", type=click.IntRange(2), help="Cross-validate learners, in place of holding out a fifth.")
@options.together(options.output, examples)
def evaluate(
    models: tuple[str, ...], learners: tuple[str, ...], folds: int | None, style: str | None, **given: Any
) -> None:
    """Compare models and learners on labelled posts. With neither, the three built-in models.

    \b
    Example: moodwatch evaluate labelled.csv --model default --learner maxent --folds 5
    """
    trainer = _trainer(**given)
    from streamer.scoring.training import Evaluation

    show(
        trainer.evaluate(models if models or learners else ("default", "lexicon", "nb"), learners, folds),
        Evaluation,
        style,
        _print_evaluations,
    )


COMMANDS = [score, explain, train, evaluate]
