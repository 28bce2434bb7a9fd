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


def document_records(blocks: Iterator[str]) -> Iterator[Records]:
    """Each object of the outermost arrays, numbered by the line that it starts on."""
    parser, text, line, is_unwrapped = json.JSONDecoder(strict=False), "", 1, False
    problem: Exception | None = None
    for block in blocks:
        text, values, lines = text + block, list[object](), list[int]()
        place = counted = archive.end() if line == 1 and (archive := ARCHIVE_START.match(text)) else 0
        while (place := _BETWEEN_RECORDS.match(text, place).end()) < len(text):  # type: ignore[union-attr]
            line, counted = line + text.count("\n", counted, place), place
            if is_unwrapped and text[place] != "{":  # the rest of the wrapper
                yield Records(values, lines)
                return
            try:
                value, place = parser.raw_decode(text, place)
            except (ValueError, RecursionError) as error:
                problem = error
                if len(text) - place <= LARGEST_RECORD:
                    break  # it may be complete with the next block
                # One huge object is a wrapper, such as {"posts": [...]}.
                if line > 2 or is_unwrapped or not (inner := _FIRST_LIST.search(text, place, place + 10_000)):
                    yield Records(values, lines)
                    raise MoodwatchError(
                        f"the record at line {line} is not valid JSON, or is larger than {LARGEST_RECORD >> 20} MiB"
                    ) from None
                place, is_unwrapped = inner.end(), True
            else:
                values.append(_record(value))
                lines.append(line)
        line, text = line + text.count("\n", counted, place), text[place:]
        yield Records(values, lines)
    if text:
        raise MoodwatchError(
            f"the record at line {line} is not valid JSON "
            f"({getattr(problem, 'msg', 'nested too deeply')}); those before it were read"
        )


def _record(value: object) -> object:
    if isinstance(value, str):
        return {"text": value}
    return value if isinstance(value, dict) else BadRecordError("not a JSON object", str(value))
