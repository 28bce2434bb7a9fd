"""The fast path: a block of flat records of one shape is read column by column.

It takes a block only if the general decoder would give the same posts, and otherwise leaves it all to that.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any

from msgspec import DecodeError, Meta, Raw, convert, defstruct, json

from analyzers.arrays import any_set
from analyzers.series.columns import DAY
from streamer.ingest.formats.columns import Choice
from streamer.ingest.formats.dates import LATEST, DateReader
from streamer.ingest.formats.errors import BadRecordError
from streamer.ingest.formats.fields import FieldChooser
from streamer.ingest.formats.generic import NO_REPOST, is_removed
from streamer.ingest.formats.records import Row
from streamer.ingest.formats.values import PLACEHOLDERS
from streamer.model.events import Posts, transposed
from streamer.model.limits import LARGEST_RECORD, LONGEST_ID, LONGEST_TEXT
from streamer.model.mending import all_mended

CONNECT_NAMES = ("schema", "payload")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_Moment = Annotated[datetime, Meta(tz=True)]
_Name = Annotated[str, Meta(max_length=LONGEST_ID // 3)]
_TYPES: dict[str, Any] = {
    "text": Annotated[str, Meta(min_length=1, max_length=LONGEST_TEXT)],
    "id": Annotated[_Name, Meta(min_length=1)] | Annotated[int, Meta(ge=1, le=2**63 - 1)],
    "created_at": str | int | float,
    "author": _Name,
    "language": str,
    "repost_of": _Name,
}
_NEEDED = ("text", "id", "created_at")


class Layout:
    """`roles` gives the column of each of a post's attributes, and the `others` are its fields."""

    def __init__(self, roles: Mapping[str, str], others: Sequence[str], *, is_own: bool = False) -> None:
        self._roles, self._others = roles, {f"field_{place}": name for place, name in enumerate(others)}
        types = _TYPES | {"created_at": _Moment} if is_own else _TYPES
        columns: list[Any] = [(role, types[role], *[""] * (is_own and role not in _NEEDED)) for role in roles]
        columns += [(name, Any) for name in self._others]
        self._row = defstruct("Row", columns, rename={**roles, **self._others}, forbid_unknown_fields=True, gc=False)
        envelope: Any = defstruct("Envelope", [("schema", Raw), ("payload", self._row)], forbid_unknown_fields=True)
        self._decode, self._decode_envelope = json.Decoder(self._row).decode, json.Decoder(envelope).decode

    @classmethod
    def of(cls, choice: Choice, names: Sequence[str]) -> "Layout | None":
        """None unless each attribute is one whole column."""
        roles = {role: paths[0] for role, paths in choice.paths.items() if len(paths) == 1 and paths[0] in names}
        is_simple = len(set(roles.values())) == len(choice.paths) and set(_NEEDED) <= roles.keys() <= _TYPES.keys()
        if not is_simple or choice.tool or choice.whole_text:
            return None
        with suppress(ValueError):  # msgspec takes no name with a quote or a backslash
            return cls(roles, [name for name in names if name not in roles.values()])
        return None

    def read(
        self, values: Sequence[Any], source: str, dates: DateReader, fields: FieldChooser, *, in_envelopes: bool = False
    ) -> Posts | None:
        with suppress(DecodeError, UnicodeError, TypeError, RecursionError, BadRecordError):
            if rows := self._rows(values, in_envelopes=in_envelopes):
                columns = transposed(rows, self._row)
                posts, is_table = _posts(columns, source, dates), isinstance(values[0], Row)
                if _is_clean(posts) and not (is_table and not PLACEHOLDERS.isdisjoint(posts.text)):
                    if others := {name: columns[own] for own, name in self._others.items()}:
                        posts.fields = fields.of_columns(others, is_table=is_table)
                    return posts
        return None

    def _rows(self, values: Sequence[Any], *, in_envelopes: bool) -> list[Any]:
        if values and isinstance(values[0], dict):
            return [] if in_envelopes else list(convert(values, list[self._row]))  # type: ignore[name-defined]
        if max(map(len, values), default=0) > LARGEST_RECORD:
            return []
        if in_envelopes:
            return [one.payload for one in map(self._decode_envelope, values)]
        return list(map(self._decode, values))


OWN_LAYOUT = Layout({role: role for role in _TYPES}, (), is_own=True)  # of the plain posts that `publish` writes


def _posts(columns: Mapping[str, list[Any]], source: str, dates: DateReader) -> Posts:
    count = len(texts := all_mended(columns["text"]))
    ids, times = [f"{name}" for name in columns["id"]], _seconds(columns["created_at"], dates)
    author, language, repost_of = (columns.get(role) or [""] * count for role in ("author", "language", "repost_of"))
    return Posts(
        *(texts, ids, times, author, language, repost_of),
        version=[0] * count,
        alias=[""] * count,
        url=[""] * count,
        fields=[None] * count,
        source=[source] * count,
        is_undated=[False] * count,
    )


def _seconds(times: list[Any], dates: DateReader) -> list[int]:
    try:
        moments = times if type(times[0]) is datetime else convert(times, list[_Moment])
    except DecodeError:
        return list(map(dates.seconds, times))
    return [(age := moment - _EPOCH).days * DAY + age.seconds for moment in moments]  # quicker than `timestamp`


def _is_clean(posts: Posts) -> bool:
    """Whether nothing in them needs cleaning, or is a reason to leave one out."""
    columns = [column for column in (posts.id, posts.author, posts.repost_of) if any_set(column)]
    ids = "".join(posts.id)
    letters = ids + "".join(map("".join, columns[1:]))
    return (
        min(posts.created_at) > 0
        and max(posts.created_at) <= LATEST
        and letters.isprintable()
        and (" " not in letters or all(column == list(map(str.strip, column)) for column in columns))
        and not ("+" in ids or ("." in ids and ".0" in ids) or "[" in letters)
        and (ids.encode().isdigit() or PLACEHOLDERS.isdisjoint(posts.id))
        and PLACEHOLDERS.isdisjoint(posts.author)
        and (not any_set(posts.repost_of) or NO_REPOST.isdisjoint(posts.repost_of))
        and (letters.isascii() or all_mended(posts.author) == posts.author)
        and all(posts.text)
        and not any(map(str.isspace, posts.text))
        and "\0" not in (texts := "\n".join(posts.text))
        and ("[" not in texts or not any(is_removed(text) for text in posts.text if "[" in text))
    )
