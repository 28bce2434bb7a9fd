"""Reads the user's lexicon file: a word or phrase and its valence on each line."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path

from analyzers.errors import MoodwatchError
from streamer.transport.text import read_lines

STRONGEST = 4
NAMED_VALENCES = {"positive": 2.5, "negative": -2.5, "neutral": 0.0}
_NUMBER = r"[-+−]?(?:\d+(?:[.,]\d*)?|\.\d+)"
_VALUE = "|".join([_NUMBER, *NAMED_VALENCES])
_WANTED = "a word or phrase and a valence from -4 to 4, as in 'sick, 3'"
# Whatever follows the valence, such as a note or VADER's other columns, is left aside.
_ENTRY = re.compile(rf'"?(.+?)"?\s*(?:[,;\t|=:]\s*"?({_VALUE})"?(?:[,;\t|].*)?| +({_VALUE}))', re.IGNORECASE)

Lexicon = str | Path | Mapping[str, float] | None

log = logging.getLogger(__name__)


def valences_of(lexicon: Lexicon) -> dict[str, float]:
    """From a file or a mapping."""
    return read_user_lexicon(Path(lexicon)) if isinstance(lexicon, str | Path) else dict(lexicon or {})


def read_user_lexicon(path: Path) -> dict[str, float]:
    """Lines above the first entry that are none themselves are taken for a title or a header."""
    valences: dict[str, float] = {}
    for number, line in enumerate(read_lines(path), 1):
        text = line.strip().rstrip(",;\t ")
        if not text or text.startswith("# ") or text == "#":
            continue
        entry = _ENTRY.fullmatch(text[:300])
        valence = _valence(entry[2] or entry[3]) if entry else None
        if entry and valence is not None and abs(valence) <= STRONGEST:
            valences[entry[1].strip()] = valence
        elif valences or (valence is not None and abs(valence) < 1000):
            raise MoodwatchError(f"{path}, line {number}: expected {_WANTED}, not {text!r:.60}")
        else:
            log.info("%s, line %d: taking %.60r for a heading", path, number, text)
    if not valences:
        raise MoodwatchError(f"{path} has no entries; each line needs {_WANTED}")
    return valences


def _valence(text: str) -> float:
    return NAMED_VALENCES[text.lower()] if text.isalpha() else float(text.replace(",", ".").replace("−", "-"))
