"""What the lexicon knows: published valences, our rules, names, and the user's own words, in one table."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from analyzers import models
from analyzers.arrays import Array
from analyzers.compiled import kernel
from analyzers.hashing import pair, table_of
from analyzers.syntax.tags import tag_bits
from analyzers.text.tokenizer import alphabet, tokenize
from analyzers.text.tokens import HASHTAG, Batch

ROLES = ("none", "opinion", "negator", "booster", "contrast", "concession", "name", "name_if_capitalised", "own")
NONE, OPINION, NEGATOR, BOOSTER, CONTRAST, CONCESSION, NAME, NAME_IF_CAPITALISED, OWN = range(len(ROLES))
NO_SENSE = 0  # the sense of a name
ANY_TAG = -1
STRONGEST = 4
# Trained models have not seen the user's meaning of a word, so they read one of these in its place.
STAND_INS = {-4: "horrible", -3: "terrible", -2: "bad", -1: "poor", 1: "nice", 2: "good", 3: "great", 4: "amazing"}

ENTRY = np.dtype(
    [("tags", np.int64), ("sense", np.int64), ("value", np.float32), ("role", np.uint8), ("goes_on", bool)], align=True
)


class Entries(NamedTuple):
    table: Array
    rows: Array

    @classmethod
    def load(cls, own: Mapping[str, float]) -> "Entries":
        """Later entries override earlier ones, so the user's `own` valences win."""
        shipped = models.load("lexicon")
        rules = [
            (entry.replace("_", " "), _rule(*heading.split()))
            for heading, entries in models.word_lists("rules").items()
            for entry in entries
        ]
        rules += [(phrase, (ANY_TAG, _stand_in(valence), valence, OWN, False)) for phrase, valence in own.items()]
        phrase_keys, opening_keys = keys_of_phrases([phrase for phrase, _ in rules])

        listed = np.zeros(len(shipped["keys"]), ENTRY)
        listed["tags"], listed["value"], listed["role"] = ANY_TAG, shipped["valences"], shipped["roles"]
        keys = np.concatenate([opening_keys, shipped["keys"], phrase_keys])
        rows = np.concatenate(
            [np.zeros(len(opening_keys), ENTRY), listed, np.array([rule for _, rule in rules], ENTRY)], dtype=ENTRY
        )
        rows["goes_on"] = np.isin(keys, opening_keys)
        return cls(table_of(keys), rows)

    def only_own(self) -> "Entries":
        """For other languages, where an English word's twin may mean anything."""
        rows = self.rows.copy()
        rows["role"][rows["role"] != OWN] = NONE
        return Entries(self.table, rows)


def _rule(role: str, value: str = "0", *tags: str) -> tuple[int, int, float, int, bool]:
    return tag_bits(*tags) if tags else ANY_TAG, NO_SENSE, float(value), ROLES.index(role), False


def _stand_in(valence: float) -> int:
    strength = int(np.sign(valence) * min(np.ceil(abs(valence)), STRONGEST))
    return int(alphabet().keys([STAND_INS[strength]])[0]) if strength else NO_SENSE


def keys_of_phrases(phrases: list[str]) -> tuple[Array, Array]:
    """The key of each phrase, and the keys of their unfinished beginnings. A hashtag counts as its words."""
    batch = tokenize(phrases)
    keys = np.zeros(len(batch.tokens), np.int64)
    _chain(batch, keys)
    is_opening = batch.tokens["kind"] != HASHTAG
    is_opening[batch.ends - 1] = False
    return keys[batch.ends - 1], keys[is_opening]


@kernel
def _chain(batch: Batch, keys: Array) -> None:
    for post in range(len(batch.starts)):
        key = 0
        for number in range(batch.starts[post], batch.ends[post]):
            token = batch.tokens[number]
            if token.kind != HASHTAG:
                key = pair(key, token.word) if key else token.word
            keys[number] = key
