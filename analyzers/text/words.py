"""How common each word is, in English and in the other languages of the Latin alphabet."""

from typing import NamedTuple

from analyzers import models
from analyzers.arrays import Array
from analyzers.hashing import table_of

LANGUAGES = (
    *("en", "ca", "cs", "da", "de", "es", "fi", "fr", "hr", "hu", "id", "is", "it"),
    *("lt", "lv", "nl", "no", "pl", "pt", "ro", "sk", "sl", "sv", "tl", "tr", "vi"),
)
EVIDENCE_UNIT = 0.25


class WordModel(NamedTuple):
    table: Array
    costs: Array  # -log P(word) in English
    evidence: Array  # [word, language]: log of how much commoner it is than an unknown word, in EVIDENCE_UNITs

    @classmethod
    def load(cls) -> "WordModel":
        arrays = models.load("words")
        return cls(table_of(arrays["keys"]), arrays["costs"].astype("f4"), arrays["evidence"])
