"""Each post's language. Naive Bayes over words settles the plain cases; CLD2 reads the letter n-grams of the rest."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
import pycld2

from analyzers import models
from analyzers.arrays import Array
from analyzers.compiled import kernel
from analyzers.text.characters import INVISIBLE
from analyzers.text.tokens import CAPITALISED, WORD, Batch
from analyzers.text.words import EVIDENCE_UNIT, LANGUAGES

ENGLISH, UNDETERMINED = "en", "und"
PLAIN_MARGIN = 2.5  # log odds over the next language
PLAIN_FIT = 2.5  # mean evidence of a word; with less, the language may be one that the word model lacks
ENGLISH_HEAD_START = 4.0  # names and slang fit every language about as badly
LAST_LATIN = 0x24F
ISO_639_1 = {"iw": "he", "jw": "jv", "in": "id", "un": UNDETERMINED, "xx": UNDETERMINED}  # where CLD2 differs

NO_WORDS = -1
_CODES = np.array([*LANGUAGES, UNDETERMINED])
_GUESS = np.dtype([("language", np.int8), ("doubtful", bool), ("latin", bool)])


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


def identify(batch: Batch, stated: Sequence[str] = ()) -> tuple[Array, Array]:
    """Each post's language, and whether it goes to the English model. What the source `stated` is believed."""
    guesses = np.zeros(len(batch.starts), _GUESS)
    _guess(batch, *_evidence(), guesses, np.empty(len(LANGUAGES), np.int32))
    numbers, doubtful = guesses["language"], guesses["doubtful"]
    languages, english = _CODES[numbers], numbers <= 0  # emoji and emoticons mean the same everywhere
    if any(stated):
        codes = np.array([language_code(tag) for tag in stated], languages.dtype)
        is_stated = codes != UNDETERMINED
        languages[is_stated], english[is_stated], doubtful[is_stated] = (
            codes[is_stated],
            codes[is_stated] == ENGLISH,
            False,
        )
    if len(doubted := np.flatnonzero(doubtful)):
        doubts = zip(
            _words_only(batch, doubted), languages[doubted].tolist(), guesses["latin"][doubted].tolist(), strict=True
        )
        languages[doubted] = [_by_letters(*doubt) for doubt in doubts]
        english[doubted] = languages[doubted] == ENGLISH
    return languages, english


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
                for i in range(tokens.start[number], tokens.end[number]):
                    letters[length], length = (
                        batch.characters.folded[i],
                        length + (batch.characters.folded[i] != INVISIBLE),
                    )
                previous_end = tokens.end[number]
        letters[length], length = ord("\n"), length + 1
    return length


@kernel
def _guess(batch: Batch, evidence: Array, leads: Array, guesses: Array, sums: Array) -> None:
    """Most posts are English even if each word is set against its own likeliest other language."""
    tokens = batch.tokens
    for post in range(len(guesses)):
        lead = 0
        for i in range(batch.starts[post], batch.ends[post]):
            lead += leads[tokens.word[i]] * (tokens.kind[i] == WORD)
        if lead * EVIDENCE_UNIT >= PLAIN_MARGIN:
            continue
        sums[:] = 0
        count, names, script = 0, 0, 0
        for i in range(batch.starts[post], batch.ends[post]):
            if tokens.kind[i] == WORD:
                count, names = count + 1, names + (tokens.casing[i] == CAPITALISED)
                script += (tokens.end[i] - tokens.start[i]) * (
                    1 if batch.characters.folded[tokens.start[i]] <= LAST_LATIN else -2
                )
                for language in range(len(LANGUAGES)):
                    sums[language] += evidence[tokens.word[i], language]
        best, top, second = 0, sums[0] * EVIDENCE_UNIT + ENGLISH_HEAD_START, 0.0
        for language in range(1, len(LANGUAGES)):
            total = sums[language] * EVIDENCE_UNIT
            best, top, second = (language, total, top) if total > top else (best, top, max(second, total))
        guess, is_plain = guesses[post], top - second >= PLAIN_MARGIN and top >= PLAIN_FIT * (count - names)
        guess.language, guess.latin = best if count else NO_WORDS, script > 0
        guess.doubtful = count > 0 and not (guess.latin and is_plain)
