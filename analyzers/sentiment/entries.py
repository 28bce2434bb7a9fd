"""What the lexicon knows: published valences, our rules, names, and the user's own words, in one table."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from analyzers import models
from analyzers.arrays import Array
from analyzers.compiled import kernel, step
from analyzers.hashing import pair, table_of
from analyzers.syntax.tags import tag_bits
from analyzers.text.tokenizer import tokenize, word_model
from analyzers.text.tokens import HASHTAG, NO_SENSE, UNKNOWN, Batch, Tokens

ROLES = ("none opinion negator booster contrast concession face own name name_if_capitalised").split()
NONE, OPINION, NEGATOR, BOOSTER, CONTRAST, CONCESSION, FACE, OWN, NAME, NAME_IF_CAPITALISED = range(len(ROLES))
# Flags by word, which spare most words a look-up in the table.
IS_ENTRY, OPENS_PHRASE, SECOND_IN_PHRASE, IS_NAME, IS_NAME_IF_CAPITALISED = (1 << bit for bit in range(5))
ANY_TAG = -1
# Trained models have seen few emoji, and none of the user's meanings, so they read one of these in their place.
STAND_INS = {-4: "horrible", -3: "terrible", -2: "bad", -1: "poor", 1: "nice", 2: "good", 3: "great", 4: "amazing"}

ENTRY = np.dtype(
    [("tags", np.int64), ("sense", np.int32), ("value", np.float32), ("role", np.uint8), ("goes_on", bool)], align=True
)


class Entries(NamedTuple):
    table: Array
    rows: Array
    flags: Array  # by word
    word_keys: Array  # by word

    @classmethod
    def load(cls, own: Mapping[str, float], *, english: bool = True) -> "Entries":
        """Later entries override earlier ones, so the user's `own` win. Other languages have only those."""
        shipped = {name: values[: None if english else 0] for name, values in models.load("lexicon").items()}
        lists = models.word_lists("rules") if english else {}
        rules = [
            (entry.replace("_", " "), rule)
            for heading, entries in lists.items()
            for rule in [_rule(*heading.split())]
            for entry in entries
        ]
        rules += [(phrase, _rule("own", str(valence))) for phrase, valence in own.items()]
        batch, chains = _chained([phrase for phrase, _ in rules])
        is_opening = batch.tokens.kind != HASHTAG
        is_opening[batch.ends - 1] = False

        listed = np.zeros(len(shipped["keys"]), ENTRY)
        listed["tags"], listed["value"], listed["role"] = ANY_TAG, shipped["valences"], shipped["roles"]
        keys = np.concatenate([chains[is_opening], shipped["keys"], chains[batch.ends - 1]])
        rows = np.concatenate(
            [np.zeros(is_opening.sum(), ENTRY), listed, np.array([rule for _, rule in rules], ENTRY)], dtype=ENTRY
        )
        rows["goes_on"] = np.isin(keys, chains[is_opening])

        words = word_model()
        flag_of_role = np.array([0, *[IS_ENTRY] * (NAME - 1), IS_NAME, IS_NAME_IF_CAPITALISED])
        flags = words.by_row(keys, flag_of_role[rows["role"]] | OPENS_PHRASE * rows["goes_on"], 0, "u1")
        flags[batch.tokens.word[np.flatnonzero(is_opening) + 1]] |= SECOND_IN_PHRASE
        own_openings = batch.tokens.word[batch.starts[len(rules) - len(own) :]]
        if UNKNOWN in own_openings or any("#" in phrase for phrase in own):
            flags[UNKNOWN] |= IS_ENTRY
        return cls(table_of(keys), rows, flags, words.keys)


def _rule(role: str, value: str = "0", *tags: str) -> tuple[int, int, float, int, bool]:
    valence = float(value)
    strength = int(np.sign(valence) * min(np.ceil(abs(valence)), max(STAND_INS)))
    stand_in = {
        "own": STAND_INS.get(strength),
        "face": ":)" if valence > 0 else ":(" if valence > -3 else "terrible",
    }.get(role)
    sense = int(tokenize([stand_in]).tokens.word[0]) if stand_in else NO_SENSE
    return tag_bits(*tags) if tags else ANY_TAG, sense, valence, ROLES.index(role), False


@step
def word_key(word_keys: Array, tokens: Tokens, i: int) -> int:
    """The key of a token made regular, which for an unknown word is its own."""
    return int(word_keys[tokens.word[i]] if tokens.word[i] != UNKNOWN else tokens.key[i])


def _chained(phrases: list[str]) -> tuple[Batch, Array]:
    """For each token, the key of its phrase so far. A hashtag counts as its words."""
    batch = tokenize(phrases)
    keys = np.zeros(batch.size, np.int64)
    _chain(batch, word_model().keys, keys)
    return batch, keys


@kernel
def _chain(batch: Batch, word_keys: Array, keys: Array) -> None:
    for post in range(len(batch.starts)):
        key = 0
        for i in range(batch.starts[post], batch.ends[post]):
            if batch.tokens.kind[i] != HASHTAG:
                word = word_key(word_keys, batch.tokens, i)
                key = pair(key, word) if key else word
            keys[i] = key
