"""JSON that is not a record a line: arrays, indented objects, and the files of an X archive."""

import json
import re
from collections.abc import Generator, Iterator
from contextlib import suppress

from analyzers.errors import MoodwatchError
from streamer.ingest.formats.containers import Items, table_in, wrapped
from streamer.ingest.formats.errors import BadRecordError
from streamer.ingest.formats.names import WRAPPERS
from streamer.ingest.formats.records import Records
from streamer.model.limits import LARGEST_JSON_TABLE, LARGEST_RECORD

ARCHIVE_START = re.compile(r"\s*window\.YTD\.[\w.]+\s*=")
ROWS_AT_ONCE = 2000
_BETWEEN_RECORDS, _BETWEEN_ITEMS = re.compile(r"[\s,;\[\]]*"), re.compile(r"[\s,]*")
_LIST = re.compile(r'"([^"\\]{1,100})"\s*:\s*\[(?=\s*\{)')
_LONGEST_OPENING = 300  # characters of a list's name and bracket, with their indentation
_TABLE_START = re.compile(r'\{\s*"(?:columns"\s*:\s*\[|[^"]{0,200}"\s*:\s*\{)')
_STRUCTURE = re.compile(r'\\.?|["{}]', re.DOTALL)


class _ObjectEnd:
    """Finds where an object ends by its braces alone, over any number of blocks, so that a bad one can be skipped."""

    def __init__(self) -> None:
        self._depth, self._in_string, self._is_escaped = 0, False, False

    def find(self, text: str, start: int, end: int) -> int | None:
        if start < end:
            start, self._is_escaped = start + self._is_escaped, False
        for found in _STRUCTURE.finditer(text, start, end):
            self._is_escaped = found[0] == "\\"
            self._in_string ^= found[0] == '"'
            if not self._in_string and found[0] in ("{", "}"):
                self._depth += 1 if found[0] == "{" else -1
                if not self._depth:
                    return found.end()
        return None


def document_records(blocks: Iterator[str]) -> Iterator[Records]:
    """Each object of the outermost arrays, numbered by the line that it starts on."""
    return _Document(blocks).records()


class _Document:
    """Its steps are generators, since the records so far are handed on before each wait for another block."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks, self._parser = filter(None, blocks), json.JSONDecoder(strict=False)
        self._text, self._place, self._line = "", 0, 1
        self._values, self._lines = list[object](), list[int]()

    def records(self) -> Iterator[Records]:
        yield from self._read_on()
        if archive := ARCHIVE_START.match(self._text):
            self._move_to(archive.end())
        try:
            yield from self._objects(_BETWEEN_RECORDS)
        except MoodwatchError:
            yield self._taken()
            raise

    def _objects(self, between: re.Pattern[str]) -> Iterator[Records]:
        """To the end of the text, or of the list that they are in."""
        while found := between.match(self._text, self._place):
            self._move_to(found.end())
            if self._place == len(self._text):
                if not (yield from self._read_on()):
                    return
            elif self._text[self._place] == "]":
                return
            else:
                try:
                    value, end = self._parser.raw_decode(self._text, self._place)
                except (ValueError, RecursionError) as error:
                    yield from self._unparsed(error, may_be_wrapper=between is _BETWEEN_RECORDS)
                else:
                    self._add(value)
                    self._move_to(end)

    def _unparsed(self, error: Exception, *, may_be_wrapper: bool) -> Iterator[Records]:
        """What is here is unfinished, too large, or damaged."""
        text, place, line = self._text, self._place, self._line
        problem = (
            "nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", "a number is too long")
        )
        is_large, is_object = len(text) - place > LARGEST_RECORD, text[place] == "{"
        if (
            is_object
            and (is_large or not _is_cut_short(error, text))
            and (end := _ObjectEnd().find(text, place, len(text)))
        ):
            self._add(BadRecordError(f"not valid JSON ({problem})", text[place:end]))
            self._move_to(end)
        elif not (is_object if is_large else (yield from self._read_on())):
            raise _not_json(line, problem)
        elif is_large and may_be_wrapper and (name := _list_of_posts(text, place)):
            yield from self._lists(name)
        elif is_large:
            yield from self._whole(LARGEST_JSON_TABLE if may_be_wrapper and _TABLE_START.match(text, place) else 0)

    def _lists(self, name: str) -> Iterator[Records]:
        """Streams the items of all the lists with this name in one huge object."""
        opening, wrapper, line = re.compile(rf'"{re.escape(name)}"\s*:\s*\['), _ObjectEnd(), self._line
        while True:
            has_more = bool(opening.search(self._text, self._place)) or (yield from self._read_on())
            found = opening.search(self._text, self._place)
            passed = found.end() if found else max(len(self._text) - _LONGEST_OPENING * has_more, self._place)
            end = wrapper.find(self._text, self._place, passed)
            self._move_to(end or passed)
            if end:
                return
            if not has_more:
                raise _not_json(line, "it is cut short")
            if found:
                yield from self._objects(_BETWEEN_ITEMS)

    def _whole(self, most_characters: int) -> Iterator[Records]:
        """One huge object is read if it is a table, such as pandas saves by columns. If not, it is one reject."""
        ending, pieces, size, line = _ObjectEnd(), [self._text[self._place : self._place + 1000]], 0, self._line
        while True:
            end = ending.find(self._text, self._place, len(self._text))
            if (size := size + (end or len(self._text)) - self._place) <= most_characters:
                pieces.append(self._text[self._place : end])
            self._move_to(end or len(self._text))
            if end:
                break
            if not (yield from self._read_on()):
                raise _not_json(line, "it is cut short")
        rows = None
        with suppress(ValueError, RecursionError):
            value = self._parser.decode("".join(pieces[1:]) if size <= most_characters else "")
            rows = table_in(value) or wrapped(value)
        if not isinstance(rows, Items):
            limit = most_characters if size > most_characters > 0 else LARGEST_RECORD
            rows = Items([BadRecordError(f"the record is larger than {limit >> 20} MiB", pieces[0])])
        for first in range(0, len(rows), ROWS_AT_ONCE):
            yield Records(some := rows[first : first + ROWS_AT_ONCE], [line] * len(some))

    def _read_on(self) -> Generator[Records, None, bool]:
        """Whether there was another block."""
        yield self._taken()
        block = next(self._blocks, "")
        self._text, self._place = self._text[self._place :] + block, 0
        return bool(block)

    def _move_to(self, place: int) -> None:
        self._line, self._place = self._line + self._text.count("\n", self._place, place), place

    def _add(self, value: object) -> None:
        if isinstance(value, str):
            value = {"text": value}
        is_record = isinstance(value, dict | BadRecordError)
        self._values.append(value if is_record else BadRecordError("not a JSON object", str(value)))
        self._lines.append(self._line)

    def _taken(self) -> Records:
        records, self._values, self._lines = Records(self._values, self._lines), [], []
        return records


def _list_of_posts(text: str, start: int) -> str:
    """The likeliest name among the lists of objects that open in this text."""
    names = list(dict.fromkeys(_LIST.findall(text, start)))
    if names[:1] and names[0] in WRAPPERS and names[0] != "list":  # the others are within its posts
        return str(names[0])
    return next(
        (name for name in WRAPPERS if name in names), "" if _TABLE_START.match(text, start) else "".join(names[:1])
    )


def _is_cut_short(error: Exception, text: str) -> bool:
    return isinstance(error, json.JSONDecodeError) and (error.pos >= len(text) or error.msg.startswith("Unterminated"))


def _not_json(line: int, problem: str) -> MoodwatchError:
    return MoodwatchError(f"the record at line {line} is not valid JSON ({problem}); those before it were read")
