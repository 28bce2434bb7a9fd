"""Builds the alphabet and the word model."""

import unicodedata
from collections import Counter

import numpy as np
import regex
import wordfreq

from analyzers import models
from analyzers.building.letters import WORDFREQ_NAMES
from analyzers.text import characters, tokenizer
from analyzers.text.tokenizer import alphabet, tokenize
from analyzers.text.tokens import HASHTAG, HASHTAG_WORD, LINK, NUMBER
from analyzers.text.words import BEGINNING_BITS, EVIDENCE_UNIT, LANGUAGES, SPARE_ROWS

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


def _english(texts: list[str]) -> dict[str, float]:
    """Mixes wordfreq's English with the words of our posts, which know more slang."""
    general = wordfreq.get_frequency_dict("en")
    prose = (regex.sub(r"[#@]\w+|https?:\S+|['’]", "", text.lower()) for text in texts)
    counts = Counter(word for text in prose for word in regex.findall(r"\p{L}+", text))
    words = {word for word in wordfreq.top_n_list("en", _ENGLISH_WORDS) if word.isalpha()}
    words |= {word for word, count in counts.items() if count > 2}
    total = counts.total()
    return {word: 0.7 * general.get(word, 0) + 0.3 * counts[word] / total for word in words}


def _save_words(english: dict[str, float], more: set[str]) -> list[str]:
    """Stretched words are left out, so that the tokenizer makes them regular."""
    plain = (word for word in more | english.keys() if word and not regex.search(r"(.)\1\1", word))
    listed = sorted(plain, key=lambda word: (-english.get(word, 0), word))
    beginnings = alphabet().keys(sorted({word[:end] for word in english for end in range(1, len(word) + 1)}))
    bits = np.zeros(1 << BEGINNING_BITS, bool)
    bits[(beginnings >> 32) % len(bits)] = True
    listed = [f"kind {kind}" for kind in range(LINK + 1)] + listed
    costs = -np.log([english.get(word, 0) + 1e-20 for word in listed])
    models.save(
        "words",
        keys=alphabet().keys(listed),
        costs=costs.round(1).astype("f2"),
        beginnings=np.packbits(bits, bitorder="little"),
    )
    tokenizer.word_model.cache_clear()
    tokenizer.exceptions.cache_clear()
    return listed


def build_words(texts: list[str], entries: list[str]) -> None:
    """`entries` are texts whose every token some model will know."""
    english = _english(texts)
    others = [WORDFREQ_NAMES.get(language, language) for language in LANGUAGES[1:]]
    foreign = {word for language in others for word in wordfreq.top_n_list(language, _FOREIGN_WORDS) if word.isalpha()}
    _save_words(english, foreign)
    # With a tokenizer to find them, signs, emoji and contractions can join the words.
    found = Counter[str]()
    for batch, weight in ((tokenize(texts), 1), (tokenize(entries), 3)):
        kinds = batch.tokens.kind
        for word in batch.spellings((kinds < HASHTAG) & (kinds != NUMBER) & (kinds != HASHTAG_WORD)):
            found[word] += weight
    total = found.total()
    english |= {word: count / total for word, count in found.items() if count > 50 and word and not word.isalpha()}
    listed = _save_words(english, foreign | {word for word, count in found.items() if count > 2})

    dictionaries = [english, *(wordfreq.get_frequency_dict(language, "small") for language in others)]
    frequencies = np.array(
        [[dictionary.get(word, 0) for dictionary in dictionaries] for word in listed + [""] * SPARE_ROWS]
    )
    evidence = (np.log1p(frequencies / _UNKNOWN_FREQUENCY) / EVIDENCE_UNIT).round()
    leads = np.where(evidence.any(axis=1), evidence[:, 0] - evidence[:, 1:].max(axis=1), -1 / EVIDENCE_UNIT)
    models.save("languages", evidence=evidence.astype(np.uint8), leads=leads.astype(np.int8))
