"""Reads records of no known platform, from the columns that were chosen."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from analyzers.text.language import as_hint
from streamer.ingest.formats.columns import Choice
from streamer.ingest.formats.dates import DateReader
from streamer.ingest.formats.errors import BadRecordError, BlankTextError
from streamer.ingest.formats.fields import typed
from streamer.ingest.formats.names import plain, usual_names
from streamer.ingest.formats.paths import Record, getter, value_at, without
from streamer.ingest.formats.records import Row
from streamer.ingest.formats.values import PLACEHOLDERS
from streamer.model.events import Post
from streamer.model.mending import mended

NO_REPOST = PLACEHOLDERS | {"0", "false", "False", "FALSE"}
# What Reddit leaves of a text or an author, which shows up in tables of any origin.
_REMOVED = re.compile(r"\[ ?(?:(?:deleted|removed)(?: by (?:user|moderators?))? ?\]|removed by reddit.*)", re.I | re.S)
_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")  # what a spreadsheet makes of a long number


def is_removed(text: str) -> bool:
    return text[:1] == "[" and bool(_REMOVED.fullmatch(text.strip()))


def label_of(value: object) -> str:
    """An id or a name, which may be a number, or an object that has one."""
    if isinstance(value, dict):
        names = [name for name in value if plain(name) == "name"]
        named = usual_names("author", value) or names or usual_names("id", value) or list(value)
        return label_of(value[named[0]]) if named else ""
    if isinstance(value, list):
        return label_of(value[0]) if value else ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return "" if value is None or value is False else str(value)


def _text_of(value: object, path: str) -> str:
    """Rich text is a list of pieces, some of them objects with a text."""
    if isinstance(value, list):
        pieces = [piece.get("text") if isinstance(piece, dict) else piece for piece in value]
        if all(isinstance(piece, str) for piece in pieces):
            return "".join(pieces)  # type: ignore[arg-type]
    if value is not None and type(value) not in (str, int, float):
        raise BadRecordError(f"{path} is not text")
    return label_of(value)


def _text_getter(choice: Choice, names: Sequence[str]) -> Callable[[Record], Any]:
    if len(paths := choice.paths["text"]) == 1 and not (choice.tool and choice.tool.title):
        own, whole = getter(paths[0], names), choice.whole_text
        return (
            (lambda record: own(record) if str(record[whole] or "NA") in PLACEHOLDERS else record[whole])
            if whole
            else own
        )
    absent = PLACEHOLDERS.union(choice.tool.no_titles if choice.tool else ())

    def joined(record: Record) -> str:
        parts = [part for path in paths if (part := _text_of(value_at(record, path), path)) and part not in absent]
        return "\n".join([part for part in parts if not is_removed(part)] or parts[:1])

    return joined


def _time_reader(choice: Choice, names: Sequence[str], dates: DateReader) -> Callable[[Record], int]:
    """A date may have its time of day and its zone in columns of their own."""
    date_of, *rest = (getter(path, names) for path in choice.paths["created_at"])

    def read(record: Record) -> int:
        date = date_of(record)
        return dates.seconds(" ".join([str(date), *(str(part(record) or "") for part in rest)]) if date else date)

    own = read if rest else lambda record: dates.seconds(date_of(record))

    def read_or_spare(record: Record) -> int:
        spare = next(filter(None, (value_at(record, path) for path in choice.spare_times)), None)
        try:
            return own(record) or dates.seconds(spare)
        except BadRecordError:
            if spare is None:
                raise
            return dates.seconds(spare)

    return read_or_spare if choice.spare_times else own


def field_reader(
    choice: Choice, first: Record, dates: DateReader, *, whole: bool = False
) -> Callable[[Record], Post | None]:
    """For records with the names of the `first`.

    With `whole`, all but the text and id are fields as well, and every record gives a post.
    """
    names, paths, tool = tuple(first), choice.paths, choice.tool
    text_of, time_of = (
        _text_getter(choice, names),
        _time_reader(choice, names, dates) if "created_at" in paths else None,
    )
    id_of, author_of, language_of, repost_of, url_of = (
        getter(paths[field][0], names) if field in paths else None
        for field in ("id", "author", "language", "repost_of", "url")
    )
    taken = ("text", "id") if whole else ("text", "id", "created_at", "author", "language", "repost_of")
    used = [path for field in taken for path in paths.get(field, ())] + [choice.whole_text] * bool(choice.whole_text)
    # An author may be an object, whose other values are of use.
    others = [name for name in names if name not in used or isinstance(first[name], dict)]
    nested, is_table = [path.split(".") for path in used if path not in names], isinstance(first, Row)
    skips = list(tool.skips.items()) if tool and not whole else []

    def read(record: Record) -> Post | None:
        if skips and any(record.get(name) == value for name, value in skips):
            return None
        text = text_of(record)
        if type(text) is not str:
            text = _text_of(text, paths["text"][0])
        if not (text := mended(text)) or text.isspace() or (is_table and text in PLACEHOLDERS):
            if not whole:
                raise BlankTextError("no text")
            text = ""
        elif text[0] == "[" and is_removed(text) and not whole:
            return None
        post = Post(text)
        if id_of:
            value = id_of(record)
            value = (value if type(value) is str else label_of(value)).strip()
            if value.endswith(".0") and value[:-2].isdecimal():  # a column with a gap, saved by pandas
                value = value[:-2]
            post.id = "" if value in PLACEHOLDERS or ("+" in value and _ROUNDED_ID.fullmatch(value)) else value
        if time_of:
            post.created_at = time_of(record)
        if author_of:
            value = author_of(record)
            value = (value if type(value) is str else label_of(value)).strip()
            post.author = (
                "" if value in PLACEHOLDERS or is_removed(value) else value if value.isascii() else mended(value)
            )
        if language_of:
            value = label_of(language_of(record))
            post.language = as_hint(value) if tool and tool.hints_at_language else value
        if repost_of:
            value = label_of(repost_of(record)).strip()
            post.repost_of = "" if value in NO_REPOST else value
        if others:
            post.fields = {name: typed(record[name]) if is_table else record[name] for name in others}
            for steps in nested:
                post.fields = without(post.fields, steps)
        if url_of and not whole and type(url := url_of(record)) is str and url.startswith(("https://", "http://")):
            post.url, path = url, paths["url"][0]
            post.fields = without(post.fields, [path] if path in names else path.split("."))
        return post

    return read
