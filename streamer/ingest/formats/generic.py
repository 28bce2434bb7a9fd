"""Records of no known platform, read by their usual field names or by the user's mapping."""

import re
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from streamer.ingest.formats.dates import DateReader
from streamer.ingest.formats.errors import BadRecordError
from streamer.ingest.formats.fields import typed
from streamer.ingest.formats.records import Row
from streamer.model.events import Post

Record = dict[str, Any]

# Best first, as `plain` spells them.
USUAL_NAMES = {
    "text": (
        "text fulltext tweettext posttext messagetext commenttext reviewtext textoriginal textdisplay "
        "rawcontent tweetcontent postcontent body content message tweet comment review post caption "
        "sentence feedback tweets comments snippet"
    ),
    "id": "idstr id tweetid postid statusid commentid messageid reviewid uuid guid",
    "created_at": (
        "createdat created createdutc createdtime tweetcreated timestamp timestampms datetime date "
        "publishedat published postedat posted time ts"
    ),
    "author": (
        "author username screenname userscreenname authorname user handle authorid userid from sender account name"
    ),
    "language": "language lang languagecode",
    "repost_of": "repostof retweetof retweetedstatusid retweetid",
    "url": "url permalink tweeturl posturl",
    "label": "label sentiment polarity class",
}
_NAMES = {field: names.split() for field, names in USUAL_NAMES.items()}
_ABOUT_TIME = re.compile("date|time|created|posted|published|^when$|^day$")
_ABOUT_ANOTHER_TIME = re.compile(
    "update|edit|modif|user|author|account|join|zone|birth|times$|sentiment|candidate|validate"
)
# How exports write an empty cell.
PLACEHOLDERS = frozenset(("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N"))
NO_REPOST = PLACEHOLDERS | {"0", "false", "False", "FALSE"}
_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")  # what a spreadsheet makes of a long number


def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def match_fields(names: Sequence[str], mapping: Mapping[str, str]) -> dict[str, list[str]]:
    """Which of a record's names hold each field. A time may be split over two."""
    present = {plain(name): name for name in reversed(names)}
    found = {field: [present[name] for name in usual if name in present][:1] for field, usual in _NAMES.items()}
    if not found["created_at"]:
        found["created_at"] = [
            name for name in names if _ABOUT_TIME.search(plain(name)) and not _ABOUT_ANOTHER_TIME.search(plain(name))
        ][:1]
    elif found["created_at"] == [present.get("date")] and "time" in present:
        found["created_at"].append(present["time"])
    for field, path in mapping.items():
        if field in found:
            found[field] = (
                [present.get(plain(path), path)] if plain(path) in present or path.split(".")[0] in names else []
            )
    return {field: paths for field, paths in found.items() if paths}


def getter(paths: list[str], names: Sequence[str]) -> Callable[[Record], Any]:
    """Reads one field of records that have these names."""
    if len(paths) == 2:
        date, time = paths
        return lambda record: (
            record[date] if ":" in str(record[date]) else f"{record[date] or ''} {record[time] or ''}".strip()
        )
    if paths[0] in names:
        return itemgetter(paths[0])
    steps = paths[0].split(".")

    def follow(value: Any) -> Any:
        for name in steps:
            if isinstance(value, list) and name.isdecimal():
                value = value[int(name)] if int(name) < len(value) else None
            else:
                value = value.get(name) if isinstance(value, dict) else None
        return value

    return follow


def label_of(value: object) -> str:
    """An id or a name, which may be a number, or an object that has one."""
    if isinstance(value, dict):
        paths = match_fields(list(value), {})
        named = paths.get("author") or paths.get("id") or list(value)[:1]
        return label_of(value[named[0]]) if named else ""
    if isinstance(value, list):
        return label_of(value[0]) if value else ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return "" if value is None or value is False else str(value)


def _without(record: Any, steps: list[str]) -> Any:
    """A copy that lacks the value at a dotted path."""
    if not isinstance(record, dict) or steps[0] not in record:
        return record
    return record | {steps[0]: _without(record[steps[0]], steps[1:]) if steps[1:] else None}


def field_reader(
    paths: dict[str, list[str]], first: Record, dates: DateReader, *, whole: bool = False
) -> Callable[[Record], Post]:
    """For records with the names of the `first`. With `whole`, all but the text and id are fields as well."""
    names, attributes = tuple(first), ("text", "id", "created_at", "author", "language", "repost_of", "url")
    text_of, id_of, time_of, author_of, language_of, repost_of, url_of = (
        getter(paths[field], names) if field in paths else None for field in attributes
    )
    assert text_of
    used = [path for field in attributes[: 2 if whole else -1] for path in paths.get(field, ())]
    # An author may be an object, whose other values are of use.
    others = [name for name in names if name not in used or isinstance(first[name], dict)]
    nested, is_table = [path.split(".") for path in used if path not in names], isinstance(first, Row)

    def read(record: Record) -> Post:
        text = text_of(record)
        if type(text) is not str:
            if text is not None and type(text) not in (int, float):
                raise BadRecordError(f"{paths['text'][0]} is not text")
            text = label_of(text)
        if not text or text.isspace():
            raise BadRecordError("no text")
        post = Post(text)
        if id_of:
            value = id_of(record)
            value = (value if type(value) is str else label_of(value)).strip()
            if value.endswith(".0") and value[:-2].isdecimal():  # a column with a gap, saved by pandas
                value = value[:-2]
            post.id = "" if value in PLACEHOLDERS or ("+" in value and _ROUNDED_ID.fullmatch(value)) else value
        if time_of:
            post.created_at = dates.seconds(time_of(record))
        if author_of:
            value = author_of(record)
            value = (value if type(value) is str else label_of(value)).strip()
            post.author = "" if value in PLACEHOLDERS else value
        if language_of:
            post.language = label_of(language_of(record))
        if repost_of:
            value = label_of(repost_of(record)).strip()
            post.repost_of = "" if value in NO_REPOST else value
        if others:
            post.fields = {name: typed(record[name]) if is_table else record[name] for name in others}
            for steps in nested:
                post.fields = _without(post.fields, steps)
        if url_of and not whole and type(url := url_of(record)) is str and url.startswith(("https://", "http://")):
            post.url, path = url, paths["url"][0]
            post.fields = _without(post.fields, [path] if path in names else path.split("."))
        return post

    return read
