"""Builds the letter trigram models. Each language takes its counts from the best of three sources that has it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import reduce
from importlib.resources import files
from pathlib import Path

import numpy as np
import regex
import wordfreq
from babel.messages.pofile import read_po

from analyzers import models
from analyzers.arrays import packed
from analyzers.text.characters import composed
from analyzers.text.letters import CODE_POINT_BITS, COST_UNIT, gram_key
from analyzers.text.tokenizer import fold

FROM_WORD_LISTS = (
    "en ar bg bn ca cs da de el es fa fi fr he hi hr hu id is it ja ko lt lv mk nl no pl pt ro ru sk sl sv ta tl tr "
    "uk ur vi zh"
).split()
FROM_PROFILES = "af cy et so sq sw".split()
FROM_TRANSLATIONS = "az be br eo eu ga gd gl kk ky mn mr ne sr tg tk tt ug uz".split()
# Scripts that are mostly used by one language, for which the letters alone are enough.
FROM_SCRIPTS = (
    "am:Ethiopic bo:Tibetan dv:Thaana gu:Gujarati hy:Armenian ka:Georgian km:Khmer kn:Kannada lo:Lao ml:Malayalam "
    "my:Myanmar or:Oriya pa:Gurmukhi si:Sinhala te:Telugu th:Thai"
).split()
WORDFREQ_NAMES = {"hr": "sh", "no": "nb", "tl": "fil"}
LISTED_WORDS, WORD_LIST_SIZE = 30_000, 200_000  # a word list counts as a text of this many words
SMOOTHING = 8  # a context must be seen this often to count as much as the shorter one
BACKOFF_SHARE = 0.02  # always goes to the shorter context, for names and loan words
UNSEEN_LETTER = 1e-7
KEPT_SHARE = 0.95  # of each language's uses of bigrams and trigrams; the rarest are left out
_WORD = regex.compile(r"[\p{L}\p{M}']+")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ー]")


def _grams(words: Iterable[tuple[str, float]]) -> dict[str, float]:
    counts = defaultdict[str, float](float)
    for word, uses in words:
        padded = word if _UNSPACED.search(word) else f" {word} "
        for length in (1,) if padded == word else (1, 2, 3):
            for start in range(padded != word and length == 1, len(padded) - length + 1):
                counts[padded[start : start + length]] += uses
    return counts


def _word_list(language: str) -> dict[str, float]:
    name = WORDFREQ_NAMES.get(language, language)
    frequencies = wordfreq.get_frequency_dict(name)
    words = (word for word in wordfreq.top_n_list(name, LISTED_WORDS) if _WORD.fullmatch(word))
    return _grams((fold(composed(word)), WORD_LIST_SIZE * frequencies[word]) for word in words)


def _profile(language: str) -> dict[str, float]:
    counts = defaultdict[str, float](float)
    for gram, uses in json.loads((files("langdetect") / "profiles" / language).read_bytes())["freq"].items():
        counts[gram.lower()] += uses
    counts[" "] = sum(uses for gram, uses in counts.items() if len(gram) == 2 and gram[1] == " ")
    return {gram: uses * WORD_LIST_SIZE / counts[" "] for gram, uses in counts.items()}


def _translations(language: str) -> dict[str, float]:
    words = Counter[str]()
    for path in Path(str(files("django"))).glob(f"contrib/*/locale/{language}/LC_MESSAGES/*.po"):
        with path.open("rb") as file:
            for message in read_po(file):
                if message.id and isinstance(message.string, str):
                    english = set(_WORD.findall(fold(str(message.id))))  # placeholders and names
                    words.update(set(_WORD.findall(fold(composed(message.string)))) - english)
    return _grams(words.items())


def _script(name: str) -> dict[str, float]:
    letters = regex.findall(rf"\p{{{name}}}", "".join(map(chr, range(0x2000))))
    return dict.fromkeys(letters, 1.0) | {" ": len(letters) / 5}


def _commonest(counts: dict[str, float], length: int) -> list[str]:
    grams = sorted((gram for gram in counts if len(gram) == length), key=lambda gram: (-counts[gram], gram))
    shares = np.cumsum([0, *(counts[gram] for gram in grams)])
    return grams[: shares.searchsorted(shares[-1] * (KEPT_SHARE if length > 1 else 0.9995))]


def _costs(counts: dict[str, float], grams: list[str]) -> list[float]:
    """Each order is interpolated with the one below it."""
    contexts = defaultdict[str, float](float)
    for gram, uses in counts.items():
        contexts[gram[:-1]] += uses

    def chance(gram: str) -> float:
        if len(gram) == 1:
            return counts.get(gram, 0) / contexts[""] + UNSEEN_LETTER
        seen = contexts[gram[:-1]]
        pruned = max(counts.get(gram[:-1], 0) - seen, 0)  # a profile leaves out its rare n-grams
        weight = SMOOTHING + BACKOFF_SHARE * seen + pruned
        return (counts.get(gram, 0) + weight * chance(gram[1:])) / (seen + weight)

    return [-np.log(chance(gram)) / COST_UNIT for gram in grams]


def build_letters() -> None:
    counts = {language: _word_list(language) for language in FROM_WORD_LISTS}
    counts |= {language: _profile(language) for language in FROM_PROFILES}
    counts |= {language: _translations(language) for language in FROM_TRANSLATIONS}
    counts |= {entry[:2]: _script(entry[3:]) for entry in FROM_SCRIPTS}
    grams = sorted({gram for own in counts.values() for length in (1, 2, 3) for gram in _commonest(own, length)})
    keys = [
        gram_key(reduce(lambda so_far, char: so_far << CODE_POINT_BITS | ord(char), gram, 0), len(gram))
        for gram in grams
    ]
    costs = np.array([_costs(own, grams) for own in counts.values()]).T.round().clip(max=255)
    models.save("letters", languages=packed(counts), keys=np.array(keys), costs=costs.astype(np.uint8, order="C"))
