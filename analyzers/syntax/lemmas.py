"""Dictionary forms: from the treebank where it has the word with that tag, else by stripping suffixes."""

from collections.abc import Mapping
from functools import cache

from analyzers import models
from analyzers.arrays import unpacked

_VERB_ENDINGS = ("", "e")
_PLURAL = {"ies": ("y", "ie"), "ves": ("ve", "f", "fe"), "es": ("e", ""), "s": ("",)}
_PAST = {"ied": ("y", "ie"), "ed": _VERB_ENDINGS}
# For each tag: its suffixes, and what may have stood in the place of each.
_SUFFIXES: dict[str, Mapping[str, tuple[str, ...]]] = {
    "NNS": _PLURAL,
    "NNPS": _PLURAL,
    "VBZ": _PLURAL,
    "VBD": _PAST,
    "VBN": _PAST,
    "VBG": {"ing": _VERB_ENDINGS},
    "JJR": {"ier": ("y",), "er": _VERB_ENDINGS},
    "JJS": {"iest": ("y",), "est": _VERB_ENDINGS},
}


@cache
def _dictionary() -> tuple[dict[tuple[str, str], str], dict[str, int]]:
    """Lemmas that the suffix rules get wrong, and the rank of each common word."""
    arrays = models.load("lemmas")
    rows = (line.split("\t") for line in unpacked(arrays["exceptions"]))
    ranks = {word: rank for rank, word in enumerate(unpacked(arrays["words"]))}
    return {(word, tag): lemma for word, tag, lemma in rows}, ranks


def stem(word: str, tag: str, ranks: dict[str, int]) -> str:
    """The commonest word that the tag's suffix could have been added to; failing that, the bare stem."""
    for suffix, endings in _SUFFIXES.get(tag, {}).items():
        root = word.removesuffix(suffix)
        if root != word and len(root) > 1:
            guesses = [root + ending for ending in endings] + [root[:-1]] * (root[-1] == root[-2] and suffix != "s")
            return min(guesses, key=lambda guess: ranks.get(guess, len(ranks)))
    return word


def lemma(word: str, tag: str) -> str:
    """The dictionary form of a lower-case word."""
    exceptions, ranks = _dictionary()
    return exceptions.get((word, tag)) or stem(word, tag, ranks)


def forms(word: str) -> list[str]:
    """The common words that share a lemma with this one under some tag: delay, delays, delayed, delaying."""
    exceptions, ranks = _dictionary()

    def lemmas(form: str) -> set[str]:
        return {form} | {found for tag in _SUFFIXES if (found := lemma(form, tag)) in ranks and len(found) > 2}

    roots = lemmas(word)
    openings = tuple(root[:-1] for root in roots)
    candidates = {form for form in ranks if form.startswith(openings)}
    candidates |= {form for (form, _), found in exceptions.items() if found in roots}
    return sorted({word} | {form for form in candidates if lemmas(form) & roots})
