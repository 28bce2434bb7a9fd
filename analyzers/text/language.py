"""Each post's language. Naive Bayes over words settles the plain cases; CLD2 reads the letter n-grams of the rest."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import product
from string import ascii_lowercase

import numpy as np
import pycld2

from analyzers import models
from analyzers.arrays import Array
from analyzers.compiled import between, fixed_kernel, kernel, step
from analyzers.text.characters import copy_visible
from analyzers.text.tokens import CAPITALISED, WORD, Batch
from analyzers.text.words import EVIDENCE_UNIT, LANGUAGES

ENGLISH, UNDETERMINED = "en", "und"
PLAIN_MARGIN = 2.5  # log odds over the next language
PLAIN_FIT = 2.5  # mean evidence of a word; with less, the language may be one that the word model lacks
ENGLISH_HEAD_START = 4.0  # names and slang fit every language about as badly
LAST_LATIN = 0x24F
ISO_639_1 = {"iw": "he", "jw": "jv", "in": "id", "un": UNDETERMINED, "xx": UNDETERMINED}  # where CLD2 differs


# A language is its number in this list. That of a post without words is -1, which also stands for `und`.
_PAIRS = map("".join, product(ascii_lowercase, repeat=2))
CODES = np.array([*dict.fromkeys([*LANGUAGES, *_PAIRS, UNDETERMINED])], object)
NUMBERS = {code: number for number, code in enumerate(CODES)}
NO_WORDS = -1
_DOUBT = np.dtype([("post", np.int32), ("latin", bool)])


@lru_cache(maxsize=1024)
def language_code(stated: str) -> str:
    """An ISO 639-1 code for a tag such as `en-GB`, or `und`."""
    code = stated.strip().lower().replace("_", "-").partition("-")[0]
    return ISO_639_1.get(code, code) if len(code) == 2 and code.isascii() and code.isalpha() else UNDETERMINED


@cache
def _evidence() -> tuple[Array, Array]:
    """By word: for each language, how much commoner it is there than an unknown word; and by how much English leads."""
    arrays = models.load("languages")
    return arrays["evidence"], arrays["leads"]


@lru_cache(maxsize=1024)
def _number(stated: str) -> int:
    return NUMBERS[language_code(stated)]


def language_numbers(stated: Sequence[str]) -> Array:
    return np.fromiter(map(_number, stated), np.int16, len(stated))


def reads_as_english(languages: Array) -> Array:
    """Posts without words do too, since emoji and emoticons mean the same everywhere."""
    return languages <= NUMBERS[ENGLISH]


def identify(batch: Batch, stated: Sequence[str] = ()) -> Array:
    """Each post's language. What the source `stated` is believed."""
    languages, doubts = np.empty(len(batch.starts), np.int16), np.empty(len(batch.starts), _DOUBT)
    doubts = doubts[: _guess(batch, *_evidence(), languages, doubts, np.empty(len(LANGUAGES), np.int32))]
    if any(stated):
        is_stated = (numbers := language_numbers(stated)) != NUMBERS[UNDETERMINED]
        languages[is_stated], doubts = numbers[is_stated], doubts[~is_stated[doubts["post"]]]
    if len(doubts):
        posts = doubts["post"]
        codes = map(_by_letters, _words_only(batch, posts), CODES[languages[posts]], doubts["latin"].tolist())
        languages[posts] = [NUMBERS[code] for code in codes]
    return languages


def _by_letters(words: str, by_words: str, latin: bool) -> str:
    try:
        reliable, length, guesses = pycld2.detect(words, isPlainText=True, bestEffort=not latin)
    except pycld2.error:  # it refuses code points that Unicode has not assigned
        return by_words if latin else UNDETERMINED
    code = language_code(guesses[0][1])
    # On a few words, CLD2 takes slang and names for all kinds of languages, and all kinds for English.
    believed = reliable and length > 24 and code not in (ENGLISH, UNDETERMINED)
    return code if believed or not latin else by_words


def _words_only(batch: Batch, posts: Array) -> list[str]:
    """The posts without their links, handles, hashtags and emoji."""
    letters = np.empty(len(batch.characters.folded), np.int32)
    length = _copy_words(batch.only(posts), letters)
    return str(letters[:length].tobytes(), "utf-32-le").split("\n")[:-1]


@kernel
def _copy_words(batch: Batch, letters: Array) -> int:
    tokens, length = batch.tokens, 0
    for post in range(len(batch.starts)):
        previous_end = tokens.start[batch.starts[post]]
        for number in range(batch.starts[post], batch.ends[post]):
            if tokens.kind[number] == WORD:
                letters[length], length = ord(" "), length + (tokens.start[number] > previous_end)
                length = copy_visible(
                    batch.characters.folded, tokens.start[number], tokens.end[number], letters, length
                )
                previous_end = tokens.end[number]
        letters[length], length = ord("\n"), length + 1
    return length


@step
def _is_plainly_english(batch: Batch, leads: Array, post: int) -> bool:
    """Most posts are, even if each word is set against its own likeliest other language."""
    lead = 0
    for i in between(batch.starts[post], batch.ends[post]):
        lead += leads[batch.tokens.word[i]] * (batch.tokens.kind[i] == WORD)
    return lead * EVIDENCE_UNIT >= PLAIN_MARGIN


@step
def _weigh_words(batch: Batch, evidence: Array, post: int, sums: Array) -> tuple[int, int, bool]:
    """Sums the evidence for each language. Returns the numbers of words and names, and if the script is Latin."""
    tokens, words, names, latin = batch.tokens, 0, 0, 0
    sums[:] = 0
    for i in between(batch.starts[post], batch.ends[post]):
        if tokens.kind[i] == WORD:
            words, names = words + 1, names + (tokens.casing[i] == CAPITALISED)
            is_latin = batch.characters.folded[tokens.start[i]] <= LAST_LATIN
            latin += (tokens.end[i] - tokens.start[i]) * (1 if is_latin else -2)
            for language in range(len(LANGUAGES)):
                sums[language] += evidence[tokens.word[i], language]
    return words, names, latin > 0


@fixed_kernel
def _guess(batch: Batch, evidence: Array, leads: Array, languages: Array, doubts: Array, sums: Array) -> int:
    """Returns how many guesses are in doubt."""
    count = 0
    for post in range(len(languages)):
        languages[post] = 0
        if _is_plainly_english(batch, leads, post):
            continue
        words, names, is_latin = _weigh_words(batch, evidence, post, sums)
        best, top, second = 0, sums[0] * EVIDENCE_UNIT + ENGLISH_HEAD_START, 0.0
        for language in range(1, len(LANGUAGES)):
            total = sums[language] * EVIDENCE_UNIT
            best, top, second = (language, total, top) if total > top else (best, top, max(second, total))
        languages[post] = best if words else NO_WORDS
        if words and not (is_latin and top - second >= PLAIN_MARGIN and top >= PLAIN_FIT * (words - names)):
            doubts[count].post, doubts[count].latin, count = post, is_latin, count + 1
    return count
