"""JSON that is not a record a line: arrays, indented objects, and the files of an X archive."""

import json
import re
from collections.abc import Iterator

from analyzers.errors import MoodwatchError
from streamer.ingest.formats.errors import BadRecordError
from streamer.ingest.formats.records import Records
from streamer.model.limits import LARGEST_RECORD

ARCHIVE_START = re.compile(r"\s*window\.YTD\.[\w.]+\s*=")
_BETWEEN_RECORDS = re.compile(r"[\s,;\[\]]*")
_FIRST_LIST = re.compile(r'"\s*:\s*\[(?=\s*\{)')
_STRUCTURE = re.compile(r'\\.?|["{}]', re.DOTALL)


class _ObjectEnd:
    """Finds where an object ends by its braces alone, over any number of blocks, so that a bad one can be skipped."""

    def __init__(self) -> None:
        self._depth, self._in_string, self._is_escaped = 0, False, False

    def find(self, text: str, start: int) -> int | None:
        start, self._is_escaped = start + self._is_escaped, False
        for found in _STRUCTURE.finditer(text, start):
            self._is_escaped = found[0] == "\\"
            self._in_string ^= found[0] == '"'
            if not self._in_string and found[0] in ("{", "}"):
                self._depth += 1 if found[0] == "{" else -1
                if not self._depth:
                    return found.end()
        return None


def document_records(blocks: Iterator[str]) -> Iterator[Records]:
    """Each object of the outermost arrays, numbered by the line that it starts on."""
    parser, text, line, is_unwrapped = json.JSONDecoder(strict=False), "", 1, False
    skipping: _ObjectEnd | None = None  # inside an object that is too large
    problem, is_closed = "", False
    for block in filter(None, blocks):
        text, values, lines = text + block, list[object](), list[int]()
        place = counted = archive.end() if line == 1 and (archive := ARCHIVE_START.match(text)) else 0
        if skipping:
            place, skipping = (end, None) if (end := skipping.find(text, 0)) else (len(text), skipping)
        while between := _BETWEEN_RECORDS.match(text, place):
            place, is_closed = between.end(), is_closed or (is_unwrapped and "]" in between[0])
            if place == len(text):
                break
            line, counted = line + text.count("\n", counted, place), place
            if is_closed:  # the rest of the wrapper
                yield Records(values, lines)
                return
            try:
                value, place = parser.raw_decode(text, place)
            except (ValueError, RecursionError) as error:
                problem = (
                    "nested too deeply"
                    if isinstance(error, RecursionError)
                    else getattr(error, "msg", "a number is too long")
                )
                is_large, is_object, scan = len(text) - place > LARGEST_RECORD, text[place] == "{", _ObjectEnd()
                end = scan.find(text, place) if is_object and (is_large or not _is_cut_short(error, text)) else None
                if not end and not is_large:
                    break  # it may be complete with the next block
                # One huge object is a wrapper, such as {"posts": [...]}.
                if (
                    line <= 2
                    and not is_unwrapped
                    and (inner := _FIRST_LIST.search(text, place, place + 10_000))
                    and not end
                ):
                    place, is_unwrapped = inner.end(), True
                    continue
                if not is_object:
                    yield Records(values, lines)
                    raise _not_json(line, problem) from None
                reason = (
                    f"not valid JSON ({problem})" if end else f"the record is larger than {LARGEST_RECORD >> 20} MiB"
                )
                value = BadRecordError(reason, text[place : end or place + 1000])
                place, skipping = (end, None) if end else (len(text), scan)
            values.append(_record(value))
            lines.append(line)
        line, text = line + text.count("\n", counted, place), text[place:]
        yield Records(values, lines)
    if text or skipping:
        raise _not_json(line, problem)


def _is_cut_short(error: Exception, text: str) -> bool:
    return isinstance(error, json.JSONDecodeError) and (error.pos >= len(text) or error.msg.startswith("Unterminated"))


def _not_json(line: int, problem: str) -> MoodwatchError:
    return MoodwatchError(f"the record at line {line} is not valid JSON ({problem}); those before it were read")


def _record(value: object) -> object:
    if isinstance(value, str):
        return {"text": value}
    return value if isinstance(value, dict | BadRecordError) else BadRecordError("not a JSON object", str(value))
