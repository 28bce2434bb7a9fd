"""Reads texts, with or without labels, from any file that `run` can read."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from analyzers.arrays import Array
from analyzers.errors import MoodwatchError
from analyzers.series.columns import LABELS, UNRATED
from analyzers.text.characters import composed
from streamer.ingest.formats.columns import mapped
from streamer.ingest.formats.dates import UnreadDates
from streamer.ingest.formats.decoder import Decoder
from streamer.ingest.formats.names import usual_names
from streamer.ingest.formats.paths import value_at
from streamer.ingest.formats.payloads import parse
from streamer.ingest.formats.records import ReadOptions
from streamer.ingest.framing.files import read_records
from streamer.model.events import Labelled, Post, SourceBatch

_WORDS = {"neg": 0, "-": 0, "bad": 0, "neu": 1, "neut": 1, "pos": 2, "+": 2, "good": 2} | {
    label: number for number, label in enumerate(LABELS[:UNRATED])
}
# The usual ways to number classes; the first that covers the file's numbers is taken.
_NUMBERINGS = [
    {0: 0, 1: 2},
    {1: 0, 2: 2},
    {-1: 0, 0: 1, 1: 2},
    {0: 0, 1: 1, 2: 2},
    {1: 0, 2: 1, 3: 2},
    {0: 0, 2: 1, 4: 2},
    {1: 0, 2: 0, 3: 1, 4: 2, 5: 2},
]

log = logging.getLogger(__name__)


def _batches(path: str, options: ReadOptions) -> Iterator[tuple[list[Post], list[tuple[int, Any]]]]:
    """Posts, and the position and record of each."""
    decoder = Decoder(path, options, quiet=True, dates=(dates := UnreadDates()), whole=True)
    with nullcontext(sys.stdin.buffer) if path == "-" else Path(path).open("rb") as stream:
        try:
            for records in read_records(stream, path, options):
                decoder.decode(records, batch := SourceBatch())
                dates.take()
                if batch.rejects:
                    raise MoodwatchError(f"line {batch.rejects[0].position}: {batch.rejects[0].reason}")
                yield list(batch.posts), decoder.origins
        except MoodwatchError as error:
            raise MoodwatchError(f"{path}: {error}") from None


def read_texts(path: str, options: ReadOptions) -> Iterator[list[Post]]:
    """A post for each record, in order. One with no text is an empty post, so that rows stay in line."""
    return (posts for posts, _ in _batches(path, options))


def read_labelled(path: str, options: ReadOptions) -> Labelled:
    texts, values = list[str](), list[tuple[int, str]]()
    for posts, origins in _batches(path, options):
        for post, (position, raw) in zip(posts, origins, strict=True):
            if post.text and (label := _label_of(raw if isinstance(raw, dict) else parse(raw), path, options)):
                texts.append(composed(post.text))
                values.append((position, label))
    labels = _numbered(values, path)
    if len(found := set(labels.tolist())) < 2:
        raise MoodwatchError(
            f"{path} has {f'only {LABELS[found.pop()]}' if found else 'no labelled'} posts; "
            "at least two classes are needed"
        )
    return Labelled(texts, labels)


def _label_of(record: dict[str, Any], path: str, options: ReadOptions) -> str:
    if not (column := _label_column(tuple(record), options.fields.get("label"))):
        raise MoodwatchError(
            f"{path} has no label column among {', '.join(record):.200}; name it with --field label=NAME"
        )
    value = value_at(record, column)
    return "" if value is None else str(value).strip().lower()


@lru_cache(maxsize=100)
def _label_column(names: tuple[str, ...], given: str | None) -> str | None:
    if given:
        return mapped(names, {"label": given}).get("label")
    likely = [name for name in names if name.lower().endswith(("sentiment", "label"))]
    return next(iter(usual_names("label", names) + likely), None)


def _numbered(values: list[tuple[int, str]], path: str) -> Array:
    distinct, classes = {value for _, value in values}, dict(_WORDS)
    numbers = {value: int(value.partition(".")[0]) for value in distinct if re.fullmatch(r"[-+]?\d(\.0+)?", value)}
    if numbers and (numbering := next((one for one in _NUMBERINGS if set(numbers.values()) <= one.keys()), None)):
        classes |= {value: numbering[number] for value, number in numbers.items()}
        log.info("%s: taking %s", path, ", ".join(f"{value} as {LABELS[classes[value]]}" for value in sorted(numbers)))
    if unknown := next(((position, value) for position, value in values if value not in classes), None):
        raise MoodwatchError(
            f"{path}, line {unknown[0]}: the label {unknown[1]!r:.40} is not negative, neutral or positive"
        )
    return np.array([classes[value] for _, value in values], np.int64)
