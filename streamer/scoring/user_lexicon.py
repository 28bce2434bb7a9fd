"""Reads the user's lexicon file: a word or phrase and its valence on each line."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path

from analyzers.errors import MoodwatchError
from streamer.transport.text import read_lines

STRONGEST = 4
NAMED_VALENCES = {"positive": 2.5, "negative": -2.5, "neutral": 0.0}
_NUMBER = r"[-+−]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+−]?\d{1,3})?"
_VALUE = "|".join([_NUMBER, *NAMED_VALENCES])
_WANTED = "a word or phrase and a valence from -4 to 4, as in 'sick, 3'"
# Whatever follows the valence, such as a note or VADER's other columns, is left aside.
_ENTRY = re.compile(rf'"?(.+?)"?\s*(?:[,;\t|=:]\s*"?({_VALUE})"?(?:[,;\t|].*)?| +({_VALUE}))', re.IGNORECASE)
_VALENCE_FIRST = re.compile(
    rf'"?({_VALUE})"?(?:\s*[,;\t|=:]\s*| +)(?:"([^"]+)"|([^,;\t|]+))(?:[,;\t|].*)?', re.IGNORECASE
)
_SUMMARY = re.compile(r"(grand |sub)?total:?|sum:?|average:?|mean:?|count:?", re.IGNORECASE)

Entry = tuple[str, float]
Lexicon = str | Path | Mapping[str, float] | None

log = logging.getLogger(__name__)


def valences_of(lexicon: Lexicon) -> dict[str, float]:
    """From a file or a mapping, or none for `none`."""
    if lexicon == "none":
        return {}
    if isinstance(lexicon, str | Path):
        return read_user_lexicon(Path(lexicon))
    return {words: float(valence) for words, valence in (lexicon or {}).items()}


def read_user_lexicon(path: Path) -> dict[str, float]:
    """Lines above the first entry that are none themselves are taken for a title or a header."""
    stripped = (line.strip().rstrip(",;\t ")[:300] for line in read_lines(path))
    lines = {
        number: text for number, text in enumerate(stripped, 1) if text and text != "#" and not text.startswith("# ")
    }
    readings = ({number: read(text) for number, text in lines.items()} for read in (_word_first, _valence_first))
    entries = max(readings, key=lambda found: sum(bool(one and abs(one[1]) <= STRONGEST) for one in found.values()))
    _drop_summary(entries)
    valences: dict[str, float] = {}
    for number, entry in entries.items():
        if entry and abs(entry[1]) <= STRONGEST:
            valences[entry[0]] = entry[1]
        elif valences or (entry and abs(entry[1]) < 1000):
            raise MoodwatchError(f"{path}, line {number}: expected {_WANTED}, not {lines[number]!r:.60}")
        else:
            log.info("%s, line %d: taking %.60r for a heading", path, number, lines[number])
    if not valences:
        raise MoodwatchError(f"{path} has no entries; each line needs {_WANTED}")
    return valences


def _word_first(line: str) -> Entry | None:
    return (found[1].strip(), _valence(found[2] or found[3])) if (found := _ENTRY.fullmatch(line)) else None


def _valence_first(line: str) -> Entry | None:
    return ((found[2] or found[3]).strip(), _valence(found[1])) if (found := _VALENCE_FIRST.fullmatch(line)) else None


def _drop_summary(entries: dict[int, Entry | None]) -> None:
    """A spreadsheet's last row may sum the others. `total` and `mean` are words too, so the figure must bear it out."""
    *others, last = [*entries.values()] or [None]
    if last and _SUMMARY.fullmatch(last[0]) and (values := [entry[1] for entry in others if entry]):
        figures = (
            (sum(values), len(values))
            if "total" in last[0].lower()
            else (sum(values), sum(values) / len(values), len(values))
        )
        if abs(last[1]) > STRONGEST or any(abs(last[1] - figure) < 0.051 for figure in figures):
            entries.popitem()


def _valence(text: str) -> float:
    return NAMED_VALENCES[text.lower()] if text.isalpha() else float(text.replace(",", ".").replace("−", "-"))
