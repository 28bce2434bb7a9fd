"""The commands that read texts: score and explain. They use a store only for its models and lexicon."""

import re
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from streamer.cli import options
from streamer.cli.output import cell, show, table
from streamer.sinks.safety import printable

if TYPE_CHECKING:
    from streamer.model.events import Posts
    from streamer.rows import Explanation, RecordScore, Token
    from streamer.scoring.scorer import Scorer

NOTABLE_WEIGHT = 0.15
TEXTS_AT_ONCE = 2000


texts = options.together(
    click.argument("texts", nargs=-1),
    click.option("--input", "source", metavar="FILE", help="Take the texts from a file, or from - for standard input."),
    options.models,
    options.reading_texts,
    options.output,
    options.store,
)


def _batches(texts: tuple[str, ...], source: str | None, reading: dict[str, Any]) -> "Iterator[Posts]":
    from streamer.model.events import Posts

    if bool(texts) == bool(source):
        raise click.UsageError("give either some texts or --input FILE")
    if not source:
        yield Posts(text=list(options.note_files(texts, "--input")))
        return
    from streamer.ingest.formats.records import ReadOptions
    from streamer.ingest.labelled import read_texts

    for posts in read_texts(source, ReadOptions.of(options.read_settings(**reading))):
        yield from (Posts.of(posts[first : first + TEXTS_AT_ONCE]) for first in range(0, len(posts), TEXTS_AT_ONCE))


def _record_scores(scorer: "Scorer", batches: "Iterator[Posts]") -> "Iterator[RecordScore]":
    from msgspec import structs

    from streamer.rows import RecordScore

    for posts in batches:
        for row, post_id, fields in zip(
            scorer.score_many(posts.text, posts.language), posts.id, posts.fields, strict=True
        ):
            yield RecordScore(*structs.astuple(row), post_id or None, fields or {})  # type: ignore[call-arg]


@click.command()
@texts
def score(
    texts: tuple[str, ...],
    source: str | None,
    model: tuple[str, ...],
    lexicon: str | None,
    style: str | None,
    db: str,
    **reading: Any,
) -> None:
    """Score texts: one row for each, in order. A file's rows keep their ids and other columns.

    \b
    Example: moodwatch score "Love the new app" "Not good at all"
    """
    from streamer.rows import RecordScore, Score
    from streamer.sinks.files import spooled_csv_lines

    scorer, batches = options.scorer(model, lexicon, db, needs_store=True), _batches(texts, source, reading)
    if not source:
        show(scorer.score_many(next(batches).text), Score, style, "label score language text")
    elif style == "csv":
        sys.stdout.writelines(spooled_csv_lines(_record_scores(scorer, batches), RecordScore, raw=options.is_raw()))
    else:
        show(_record_scores(scorer, batches), RecordScore, style, "label score language text")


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
        if number:
            click.echo()
        click.secho(f"{row.label} {cell('score', row.score)}", bold=True, nl=False)
        click.echo(f" ({row.language}{alone})")
        if row.scored_by and row.scored_by.startswith("hf:"):
            click.echo(f"Scored by {printable(row.scored_by)}. The weights below are those of the fast model.")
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
    db: str,
    **reading: Any,
) -> None:
    """Show how each text was read, and which words and rules made its score.

    \b
    Example: moodwatch explain "Love the screen, but the battery isn't great"
    """
    from streamer.rows import Explanation

    scorer = options.scorer(model, lexicon, db, needs_store=True)
    show(
        (
            row
            for batch in _batches(texts, source, reading)
            for row in scorer.explain_many(batch.text, batch.language, trees=tree)
        ),
        Explanation,
        style,
        _print_explanations,
    )


COMMANDS = [score, explain]
