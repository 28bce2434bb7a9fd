"""Names of people, places, organisations and products, each as one term."""

import re
from collections.abc import Sequence

_ODD_CASE = re.compile(r"[a-z]+[A-Z]|[A-Z]\w*[a-z][A-Z]|[A-Z]+\d+$")  # iPhone, JetBlue, A380
# N is a name word, C another capitalised word, d a number, and j a word that may join two names.
_NAME = re.compile(r"C?N(?:[NC]*j?N)*d?")


def find_names(words: Sequence[str], tags: Sequence[str]) -> list[tuple[int, int]]:
    """The first and last word of each name in a sentence."""

    if all(word.islower() or not word[0].isalpha() for word in words):
        return []

    def code(place: int, word: str, tag: str) -> str:
        if word.startswith(("@", "#")) or tag == "ADD":
            return "."
        if (tag.startswith("NNP") and not word.islower()) or _ODD_CASE.match(word):
            return "N"
        if place and word.istitle() and tag in ("JJ", "NN", "NNS"):
            return "C"
        return (
            "d"
            if tag == "CD" and word.isdecimal() and len(word) < 4
            else "j"
            if word in ("of", "&", "-", "de", "van")
            else "."
        )

    codes = "".join(code(place, *pair) for place, pair in enumerate(zip(words, tags, strict=True)))
    return [(found.start(), found.end() - 1) for found in _NAME.finditer(codes)]
