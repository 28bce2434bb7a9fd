"""Each post's language. Naive Bayes over words settles the plain cases; CLD2 reads the letter n-grams of the rest."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pycld2

from analyzers.arrays import Array
from analyzers.compiled import kernel
from analyzers.hashing import find
from analyzers.text.tokenizer import word_model
from analyzers.text.tokens import CAPITALISED, WORD, Batch
from analyzers.text.words import EVIDENCE_UNIT, LANGUAGES, WordModel

ENGLISH, UNDETERMINED = "en", "und"
PLAIN_MARGIN = 2.5  # log odds over the next language
PLAIN_FIT = 2.5  # mean evidence of a word; with less, the language may be one that the word model lacks
ENGLISH_HEAD_START = 3.0  # names and slang fit every language about as badly
LAST_LATIN = 0x24F
ISO_639_1 = {"iw": "he", "jw": "jv", "in": "id", "un": UNDETERMINED, "xx": UNDETERMINED}  # where CLD2 differs

_CODES = np.array(LANGUAGES)
_GUESS = np.dtype([("words", np.int32), ("language", np.uint8), ("plain", bool), ("latin", bool)], align=True)


@lru_cache(maxsize=1024)
def language_code(stated: str) -> str:
    """An ISO 639-1 code for a tag such as `en-GB`, or `und`."""
    code = stated.strip().lower().replace("_", "-").partition("-")[0]
    return ISO_639_1.get(code, code) if len(code) == 2 and code.isascii() and code.isalpha() else UNDETERMINED


def identify(batch: Batch, stated: Sequence[str] = ()) -> tuple[Array, Array]:
    """Each post's language, and whether it has any words. What the source `stated` is believed."""
    guesses = np.empty(len(batch.starts), _GUESS)
    _guess(batch, word_model(), guesses, np.empty(len(LANGUAGES), np.int32))
    has_words = guesses["words"] > 0
    languages = np.where(has_words, _CODES[guesses["language"]], UNDETERMINED)
    doubtful = has_words & ~guesses["plain"]
    if any(stated):
        codes = np.array([language_code(tag) for tag in stated], languages.dtype)
        languages = np.where(codes == UNDETERMINED, languages, codes)
        doubtful &= codes == UNDETERMINED
    if len(doubted := np.flatnonzero(doubtful)):
        doubts = zip(
            _words_only(batch, doubted), languages[doubted].tolist(), guesses["latin"][doubted].tolist(), strict=True
        )
        languages[doubted] = [_by_letters(*doubt) for doubt in doubts]
    return languages, has_words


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
    return letters[:length].tobytes().decode("utf-32-le").split("\n")[:-1]


@kernel
def _copy_words(batch: Batch, letters: Array) -> int:
    length = 0
    for post in range(len(batch.starts)):
        previous_end = batch.tokens[batch.starts[post]].start
        for token in batch.tokens[batch.starts[post] : batch.ends[post]]:
            if token.kind == WORD:
                if token.start > previous_end:
                    letters[length], length = ord(" "), length + 1
                for i in range(token.start, token.end):
                    if batch.characters.folded[i]:
                        letters[length], length = batch.characters.folded[i], length + 1
                previous_end = token.end
        letters[length], length = ord("\n"), length + 1
    return length


@kernel
def _guess(batch: Batch, words: WordModel, guesses: Array, sums: Array) -> None:
    for post in range(len(guesses)):
        sums[:] = 0
        count, names, script = 0, 0, 0
        for token in batch.tokens[batch.starts[post] : batch.ends[post]]:
            if token.kind == WORD:
                count += 1
                names += token.casing == CAPITALISED
                script += (token.end - token.start) * (1 if batch.characters.folded[token.start] <= LAST_LATIN else -2)
                row = find(words.table, token.word)
                for language in range(len(LANGUAGES) if row >= 0 else 0):
                    sums[language] += words.evidence[row, language]
        best, top, second = 0, sums[0] * EVIDENCE_UNIT + ENGLISH_HEAD_START, 0.0
        for language in range(1, len(LANGUAGES)):
            total = sums[language] * EVIDENCE_UNIT
            best, top, second = (language, total, top) if total > top else (best, top, max(second, total))
        guess = guesses[post]
        guess.language, guess.words, guess.latin = best, count, script > 0
        guess.plain = script > 0 and top - second >= PLAIN_MARGIN and top >= PLAIN_FIT * (count - names)
