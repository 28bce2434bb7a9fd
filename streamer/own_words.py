"""Reads the user's lexicon file: a word or phrase and its valence on each line."""

import re
from pathlib import Path

from analyzers.errors import MoodwatchError
from streamer.sources.lines import read_lines

STRONGEST = 4
NAMED_VALENCES = {"positive": 2.5, "negative": -2.5, "neutral": 0.0}
_NUMBER = r"[-+−]?(?:\d+(?:[.,]\d*)?|\.\d+)"
_ENTRY = re.compile(rf'"?(.+?)"?\s*[,;\t|=: ]\s*"?({_NUMBER}|{"|".join(NAMED_VALENCES)})"?', re.IGNORECASE)


def read_own_words(path: Path) -> dict[str, float]:
    """Lines above the first entry that are none themselves are taken for a title or a header."""
    valences: dict[str, float] = {}
    for number, line in enumerate(read_lines(path), 1):
        text = line.strip().rstrip(",;\t ")
        if not text or text.startswith("# ") or text == "#":
            continue
        entry = _ENTRY.fullmatch(text) if len(text) < 300 else None
        valence = _valence(entry[2]) if entry else None
        if entry and valence is not None and abs(valence) <= STRONGEST:
            valences[entry[1].strip()] = valence
        elif valences or (valence is not None and abs(valence) < 1000):
            raise MoodwatchError(
                f"{path}, line {number}: expected a word or phrase and a valence from -4 to 4, as in 'sick, 3', not {text!r:.60}"
            )
    if not valences:
        raise MoodwatchError(
            f"{path} has no entries; write a word or phrase and a valence from -4 to 4 on each line, as in 'sick, 3'"
        )
    return valences


def _valence(text: str) -> float:
    return NAMED_VALENCES[text.lower()] if text.isalpha() else float(text.replace(",", ".").replace("−", "-"))
