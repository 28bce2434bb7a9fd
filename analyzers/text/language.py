"""Each post's language. Naive Bayes over words settles the plain cases; letter trigrams settle the rest."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import product
from string import ascii_lowercase

import numpy as np

from analyzers import models
from analyzers.arrays import Array, any_set
from analyzers.compiled import fixed_kernel, item_at, place_in, step
from analyzers.text.letters import letter_costs, letter_model
from analyzers.text.tokens import CAPITALISED, WORD, Batch
from analyzers.text.words import EVIDENCE_UNIT, LANGUAGES

ENGLISH, UNDETERMINED = "en", "und"
PLAIN_MARGIN = 2.5  # log odds over the next language
PLAIN_FIT = 2.5  # mean evidence of a word; with less, the language may be one that the word model lacks
ENGLISH_HEAD_START = 4.0  # names and slang fit every language about as badly
# To overrule the words, letters must lead by this many nats, and this many more for each letter.
LETTER_MARGIN, LETTER_MARGIN_EACH, FEWEST_LETTERS = 10.0, 0.3, 18
HINT_MARK, HINT_MARGIN = "?", 3.0  # an unsure guess gives way to a hint whose letters cost at most this many nats more
LAST_LATIN = 0x24F
ISO_639_1 = {"iw": "he", "jw": "jv", "in": "id", "un": UNDETERMINED, "xx": UNDETERMINED}  # from older or special codes


# A language is its number in this list. That of a post without words is -1, which also stands for `und`.
_PAIRS = map("".join, product(ascii_lowercase, repeat=2))
CODES = np.array([*dict.fromkeys([*LANGUAGES, *_PAIRS, UNDETERMINED])], object)
NUMBERS = {code: number for number, code in enumerate(CODES)}
NO_WORDS = -1
_UNSURE = np.dtype([("post", np.int32), ("latin", bool)])


@lru_cache(maxsize=1024)
def language_code(stated: str) -> str:
    """An ISO 639-1 code for a tag such as `en-GB`, or `und`."""
    code = stated.strip().lower().replace("_", "-").partition("-")[0]
    return ISO_639_1.get(code, code) if len(code) == 2 and code.isascii() and code.isalpha() else UNDETERMINED


def as_hint(tag: str) -> str:
    """For a tag that may be an app's setting or a platform's guess. It counts only where the text leaves doubt."""
    return tag and tag + HINT_MARK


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
    """Each post's language. What the source `stated` is believed, unless it is only a hint."""
    languages, unsure = np.empty(len(batch.starts), np.int16), np.empty(len(batch.starts), _UNSURE)
    unsure = unsure[: _guess(batch, *_evidence(), languages, unsure, np.empty(len(LANGUAGES), np.int32))]
    if any_set(stated):
        is_stated = (numbers := language_numbers(stated)) != NUMBERS[UNDETERMINED]
        languages[is_stated], unsure = numbers[is_stated], unsure[~is_stated[unsure["post"]]]
    if len(unsure):
        posts = unsure["post"]
        hints = language_numbers([stated[post].removesuffix(HINT_MARK) if stated else "" for post in posts.tolist()])
        languages[posts] = _by_letters(batch.only(posts), languages[posts], unsure["latin"], hints)
    return languages


@cache
def _letter_languages() -> tuple[Array, Array]:
    """The number of each language of the letter model, and by number, each language's column in that model."""
    numbers = language_numbers(letter_model().languages)
    columns = np.full(len(CODES), -1)
    columns[numbers] = np.arange(len(numbers))
    return numbers, columns


def _by_letters(batch: Batch, by_words: Array, is_latin: Array, hints: Array) -> Array:
    """In Latin script, slang and names look like all kinds of languages, so letters must far outweigh the words."""
    (numbers, columns), (costs, letters) = _letter_languages(), letter_costs(batch)
    by_letters = np.where(letters > 0, numbers[costs.argmin(axis=1)], NUMBERS[UNDETERMINED])
    rows = np.arange(len(costs))
    lead = costs[rows, columns[by_words]] - costs.min(axis=1)
    is_clear = (letters >= FEWEST_LETTERS) & (lead > LETTER_MARGIN + LETTER_MARGIN_EACH * letters)
    guesses = np.where(~is_latin | (is_clear & (by_letters != NUMBERS[ENGLISH])), by_letters, by_words)
    is_near = costs[rows, columns[hints]] <= costs[rows, columns[guesses]] + HINT_MARGIN
    # Letters can say nothing about a language that they were not trained on.
    fits = np.where(columns[hints] < 0, guesses != NUMBERS[ENGLISH], is_near)
    return np.where(fits & (hints != NUMBERS[UNDETERMINED]), hints, guesses)


@step
def _is_plainly_english(batch: Batch, leads: Array, post: int) -> bool:
    """Most posts are, even if each word is set against its own likeliest other language."""
    lead = 0
    for i in range(batch.starts[post], batch.ends[post]):
        lead += item_at(leads, batch.tokens.word[i]) * (batch.tokens.kind[i] == WORD)
    return lead * EVIDENCE_UNIT >= PLAIN_MARGIN


@step
def _weigh_words(batch: Batch, evidence: Array, post: int, sums: Array) -> tuple[int, int, bool]:
    """Sums the evidence for each language. Returns the numbers of words and names, and if the script is Latin."""
    tokens, words, names, latin = batch.tokens, 0, 0, 0
    sums[:] = 0
    for i in range(batch.starts[post], batch.ends[post]):
        if tokens.kind[i] == WORD:
            words, names = words + 1, names + (tokens.casing[i] == CAPITALISED)
            is_latin = batch.characters.folded[tokens.start[i]] <= LAST_LATIN
            latin += (tokens.end[i] - tokens.start[i]) * (1 if is_latin else -2)
            row = place_in(evidence, tokens.word[i])
            for language in range(len(LANGUAGES)):
                sums[language] += evidence[row, language]
    return words, names, latin > 0


@fixed_kernel
def _guess(batch: Batch, evidence: Array, leads: Array, languages: Array, unsure: Array, sums: Array) -> int:
    """Returns how many guesses are unsure."""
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
            unsure[count].post, unsure[count].latin, count = post, is_latin, count + 1
    return count
