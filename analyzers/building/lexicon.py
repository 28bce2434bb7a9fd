"""Builds the lexicon: valences from VADER and AFINN, and names from how people capitalise."""

from collections import Counter, defaultdict
from importlib.resources import files
from typing import TYPE_CHECKING

import numpy as np
import wordfreq

from analyzers import models
from analyzers.sentiment.entries import NAME, NAME_IF_CAPITALISED, OPINION
from analyzers.text.tokenizer import tokenize, word_model
from analyzers.text.tokens import LOWER_CASE, WORD, Batch

if TYPE_CHECKING:
    from analyzers.building.teacher import Teacher

AFINN_SCALE = 0.8  # it runs to 5, VADER to 4


def published() -> dict[str, float]:
    """The mean of what the two lists say of each entry."""
    said = defaultdict(list)
    lists = (("vaderSentiment", "vader_lexicon.txt", 1.0), ("afinn", "data/AFINN-en-165.txt", AFINN_SCALE))
    for package, name, scale in lists:
        for line in files(package).joinpath(name).read_text(encoding="utf-8").splitlines():
            word, valence, *_ = line.split("\t")
            said[word.lower()].append(float(valence) * scale)
    return {word: float(np.mean(values)) for word, values in said.items()}


def _capitalised_shares(batch: Batch) -> dict[str, tuple[float, int]]:
    """For each word, how often it has a capital in running prose, and how often it stands there."""
    tokens = batch.tokens
    is_lower = (tokens.kind == WORD) & (tokens.casing == LOWER_CASE)
    in_prose = np.flatnonzero(np.roll(is_lower, 1) & (tokens.kind == WORD) & ~tokens.opens_sentence)
    uses = Counter(zip(batch.spellings(in_prose), is_lower[in_prose].tolist(), strict=True))
    totals = {word: uses[word, True] + uses[word, False] for word, _ in uses}
    return {word: (uses[word, False] / total, total) for word, total in totals.items()}


def _names(texts: list[str], teacher: "Teacher") -> dict[str, int]:
    """Our posts decide for the words that they have.

    For the rest, a name is cheaper for the teacher with its capital.
    """
    shares = _capitalised_shares(tokenize(texts))
    words = sorted(word for word in {*wordfreq.top_n_list("en", 60_000), *shares} if word.isalpha() and len(word) > 1)
    lower, upper = (
        teacher.tokenizer([" " + form(word) for word in words])["input_ids"] for form in (str.lower, str.title)
    )
    roles = {}
    for word, plain, capital in zip(words, lower, upper, strict=True):
        share, seen = shares.get(word, (0.0, 0))
        hint = 0.9 if len(capital) < len(plain) else 0.0 if len(capital) > len(plain) or len(plain) == 1 else 0.3
        share = (share * seen + 2 * hint) / (seen + 2)
        if share > 0.3:
            roles[word] = NAME if share > 0.6 else NAME_IF_CAPITALISED
    return roles


def build_lexicon(texts: list[str], teacher: "Teacher") -> None:
    valences = published()
    roles = _names(texts, teacher) | dict.fromkeys(valences, OPINION)
    batch = tokenize(list(roles))
    keys = batch.tokens.key[batch.starts]
    is_one_word = (batch.ends - batch.starts == 1) & (word_model().keys[batch.tokens.word[batch.starts]] == keys)
    columns = {
        "keys": keys,
        "roles": np.array(list(roles.values()), np.uint8),
        "valences": np.array([valences.get(word, 0) for word in roles], "f2"),
    }
    models.save("lexicon", **{name: values[is_one_word] for name, values in columns.items()})
