"""Builds the alphabet and the word model."""

import unicodedata
from collections import Counter

import numpy as np
import regex
import wordfreq

from analyzers import models
from analyzers.text import characters
from analyzers.text.tokenizer import alphabet
from analyzers.text.words import EVIDENCE_UNIT, LANGUAGES

_CLASSES = {  # later patterns win
    characters.LOWER: r"\p{L}",
    characters.UPPER: r"[\p{Lu}\p{Lt}]",
    characters.DIGIT: r"\p{Nd}",
    characters.UNSPACED: r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー](?<=\p{L})",
    characters.PICTURE: r"[\p{Extended_Pictographic}♡☆★](?<![©®™‼⁉])",
    characters.FLAG_HALF: r"\p{Regional_Indicator}",
    characters.MARK: r"[\p{M}\p{Emoji_Modifier}\p{Cf}]",
    characters.JOINER: "\u200d",
}
_INVISIBLE = r"[\p{Emoji_Modifier}\p{Cf}\p{Variation_Selector}]"
_PLAIN_SIGNS = str.maketrans("‘’ʼ`´“”„‐‑ς", "'''''\"\"\"--σ")
_WORDFREQ_NAMES = {"hr": "sh", "no": "nb", "tl": "fil"}
_UNKNOWN_FREQUENCY = 1e-6
_ENGLISH_WORDS, _FOREIGN_WORDS = 130_000, 4_000


def build_alphabet() -> None:
    chars = "".join(map(chr, range(0x20000)))
    classes = np.full(len(chars), characters.PUNCTUATION, np.uint8)
    for number, pattern in _CLASSES.items():
        classes[[match.start() for match in regex.finditer(pattern, chars)]] = number
    classes[[ord(char) for char in chars if char.isspace()]] = characters.SPACE
    classes[ord("ʼ")] = characters.PUNCTUATION
    folded = np.array([ord(_fold(char)) for char in chars], np.int32)
    folded[[match.start() for match in regex.finditer(_INVISIBLE, chars)]] = characters.INVISIBLE
    folded[0xD800:0xE000] = 0xFFFD
    models.save("alphabet", classes=classes, shifts=folded - np.arange(len(chars), dtype=np.int32))


def _fold(char: str) -> str:
    """Lower case, with straight quotes, and plain letters for wide and fancy ones."""
    plain = unicodedata.normalize("NFKC", char)
    return (plain if len(plain) == 1 else char).lower()[0].translate(_PLAIN_SIGNS)


def build_words(texts: list[str]) -> None:
    """Mixes wordfreq's English with the words of our posts, which know more slang."""
    general = wordfreq.get_frequency_dict("en")
    prose = (regex.sub(r"[#@]\w+|https?:\S+", " ", text.lower()) for text in texts)
    counts = Counter(
        word for text in prose for word in regex.findall(r"\p{L}+", text.replace("'", "").replace("’", ""))
    )
    total = counts.total()
    words = {word for word in wordfreq.top_n_list("en", _ENGLISH_WORDS) if word.isalpha()}
    words |= {word for word, count in counts.items() if count > 2}
    english = {word: 0.7 * general.get(word, 0) + 0.3 * counts[word] / total for word in words}
    english |= dict.fromkeys(("n't", "'m", "'re", "'ve", "'ll"), 1e-3)

    others = [_WORDFREQ_NAMES.get(language, language) for language in LANGUAGES[1:]]
    words = {word for language in others for word in wordfreq.top_n_list(language, _FOREIGN_WORDS) if word.isalpha()}
    listed = sorted(words | english.keys())
    dictionaries = [english, *(wordfreq.get_frequency_dict(language, "small") for language in others)]
    frequencies = np.array([[dictionary.get(word, 0) for dictionary in dictionaries] for word in listed])
    models.save(
        "words",
        keys=alphabet().keys(listed),
        costs=(-np.log(frequencies[:, 0] + 1e-12)).round(1).astype("f2"),
        evidence=(np.log1p(frequencies / _UNKNOWN_FREQUENCY) / EVIDENCE_UNIT).round().astype(np.uint8),
    )
