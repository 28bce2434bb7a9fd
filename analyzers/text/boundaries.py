"""Where a token of social text ends. Each rule looks a bounded way ahead, so time is linear."""

import re
from typing import NamedTuple

import numpy as np

from analyzers import models
from analyzers.arrays import Array
from analyzers.compiled import step
from analyzers.hashing import find, table_of
from analyzers.text.characters import (
    DIGIT,
    FLAG_HALF,
    JOINER,
    LOWER,
    MARK,
    PICTURE,
    PUNCTUATION,
    SPACE,
    UNSPACED,
    UPPER,
    Alphabet,
    Characters,
    finished,
    key_of,
    with_letter,
)
from analyzers.text.tokens import EMOJI, EMOTICON, HASHTAG, LINK, MENTION, NUMBER, SIGN, UNKNOWN, WORD
from analyzers.text.words import WordModel

APOSTROPHE, AMPERSAND, AT, COLON, COMMA, DOT, HASH, HYPHEN, SLASH, UNDERSCORE = map(ord, "'&@:,.#-/_")
EXCLAMATION, QUESTION, CLOSING_BRACKET, QUOTE, ELLIPSIS = map(ord, '!?)"…')
UNFINISHED = -1  # in place of a kind: the start of a listed form


class Exceptions(NamedTuple):
    """`models/tokenizer.txt` as tables."""

    forms: Array
    form_kinds: Array
    splits: Array
    split_places: Array
    clitics: Array
    prefixes: Array
    extensions: Array
    units: Array
    needs_rules: Array  # by word: it may begin a listed form, or be split, or is unknown

    @classmethod
    def load(cls, alphabet: Alphabet, words: WordModel) -> "Exceptions":
        lists = models.word_lists("tokenizer")
        kinds = {"emoticons": EMOTICON, "whole": WORD, "signs": SIGN, "links": LINK}
        whole = {form: kind for name, kind in kinds.items() for form in lists[name]}
        forms = {form[:end]: UNFINISHED for form in whole for end in range(1, len(form))} | whole
        splits = [split.replace("|", "") for split in lists["splits"]]
        openings = [re.split(r"[\W_]", form)[0] for form in whole] + splits
        needs_rules = words.by_row(alphabet.keys(openings), 1, 0, "?")
        needs_rules[UNKNOWN] = True
        clitics, prefixes, extensions, units = (
            table_of(alphabet.keys(lists[name])) for name in ("clitics", "prefixes", "extensions", "units")
        )
        return cls(
            table_of(alphabet.keys(list(forms))),
            np.array(list(forms.values())),
            table_of(alphabet.keys(splits)),
            np.array([split.index("|") for split in lists["splits"]]),
            clitics,
            prefixes,
            extensions,
            units,
            needs_rules,
        )


@step
def _run_end(classes: Array, i: int, lowest: int, highest: int) -> int:
    while lowest <= classes[i] <= highest:
        i += 1
    return i


@step
def _listed_form(text: Characters, exceptions: Exceptions, start: int) -> tuple[int, int]:
    """The end and kind of the longest listed form here, or `start` if there is none."""
    end, kind, letters, i = start, SIGN, 0, start
    while True:
        letters = with_letter(letters, text.folded[i])
        row = find(exceptions.forms, finished(letters))
        if row < 0:
            return end, kind
        i += 1
        found = exceptions.form_kinds[row]
        while found == EMOTICON and text.folded[i] == text.folded[i - 1]:  # :))) and <333
            i += 1
        runs_into_word = text.classes[i] > MARK and (found == EMOTICON or text.classes[i - 1] > MARK)
        if found != UNFINISHED and not runs_into_word:
            end, kind = i, found


@step
def _link_end(text: Characters, i: int) -> int:
    """A link runs to the next space or emoji, less the punctuation of the sentence around it."""
    end = i
    while text.classes[i] != SPACE and text.classes[i] != PICTURE:
        i += 1
        if text.classes[i - 1] != PUNCTUATION or text.folded[i - 1] == SLASH:
            end = i
    return end


@step
def _handle_end(text: Characters, i: int) -> int:
    while text.classes[i] >= UNSPACED or text.folded[i] == UNDERSCORE:
        i += 1
    return i


@step
def _domain_end(text: Characters, i: int) -> int:
    """Past the dotted parts of a name such as ana.bsky.social."""
    while text.folded[i] == DOT and text.classes[i + 1] == LOWER:
        i = _handle_end(text, i + 1)
    return i


@step
def _emoji_end(text: Characters, start: int) -> int:
    i = start + 1
    if text.classes[start] == FLAG_HALF and text.classes[i] == FLAG_HALF:
        i += 1
    while JOINER <= text.classes[i] <= MARK:
        i += 2 if text.classes[i] == JOINER and text.classes[i + 1] == PICTURE else 1
    return i


@step
def _is_stop(char: int) -> bool:
    return char in (DOT, EXCLAMATION, QUESTION)


@step
def _sign_end(text: Characters, start: int) -> int:
    char, i = text.folded[start], start + 1
    while text.classes[i] == PUNCTUATION and (text.folded[i] == char or (_is_stop(char) and _is_stop(text.folded[i]))):
        i += 1
    return _run_end(text.classes, i, JOINER, MARK)


@step
def _joins(text: Characters, exceptions: Exceptions, start: int, i: int, end: int) -> bool:
    """Whether the sign at `i` holds the word before it and the letters up to `end` together."""
    sign = text.folded[i]
    if text.classes[i - 1] == DIGIT and text.classes[i + 1] == DIGIT:
        return sign in (DOT, COMMA, COLON, SLASH) or (sign == HYPHEN and end - i > 3)
    if sign == HYPHEN:
        return i - start < 6 and find(exceptions.prefixes, key_of(text.folded, start, i)) >= 0
    if sign == DOT:
        return find(exceptions.extensions, key_of(text.folded, i + 1, end)) >= 0
    if sign == APOSTROPHE:
        return find(exceptions.clitics, key_of(text.folded, i, end)) < 0
    return bool(sign == UNDERSCORE or (sign == AMPERSAND and text.classes[i + 1] == UPPER and end - i < 3))


@step
def _word(text: Characters, exceptions: Exceptions, start: int) -> tuple[int, int]:
    """The end and kind of a token that starts with a letter or digit."""
    i, dotted = _run_end(text.classes, start, JOINER, UPPER), False
    if text.classes[i] == PUNCTUATION:
        end, kind = _listed_form(text, exceptions, start)
        if end > i:
            return end, kind
    while text.classes[i] == PUNCTUATION and text.classes[i + 1] > MARK:
        end = _run_end(text.classes, i + 1, JOINER, UPPER)
        if text.folded[i] == APOSTROPHE and find(exceptions.clitics, key_of(text.folded, i - 1, end)) >= 0:
            return (end if i - 1 == start else i - 1), WORD  # n't takes its n along
        if (text.folded[i] == AT and _domain_end(text, end) > end) or (text.folded[i] == SLASH and dotted):
            return _link_end(text, i), LINK
        if not _joins(text, exceptions, start, i, end):
            break
        i, dotted = end, text.folded[i] == DOT and text.classes[i + 1] >= LOWER
    if text.classes[start] != DIGIT:
        row = find(exceptions.splits, key_of(text.folded, start, i))
        return (i if row < 0 else start + exceptions.split_places[row]), WORD
    letters = i
    while text.classes[letters - 1] >= LOWER:
        letters -= 1
    if letters == i or find(exceptions.units, key_of(text.folded, letters, i)) >= 0:
        return letters, NUMBER
    return i, WORD


@step
def _signed(text: Characters, exceptions: Exceptions, start: int) -> tuple[int, int]:
    """The end and kind of a token that starts with punctuation."""
    char, end = text.folded[start], start + 1
    if char in (HASH, AT):
        end = _handle_end(text, end)
    if char == HASH and end > _run_end(text.classes, start + 1, JOINER, DIGIT):
        return end, HASHTAG
    if char == AT and end > start + 1:
        end = _domain_end(text, end)
        if text.folded[end] == AT and text.classes[end + 1] > MARK:  # @ana@example.social
            end = _domain_end(text, _handle_end(text, end + 1))
        return end, MENTION
    if char == APOSTROPHE:
        end = _run_end(text.classes, end, JOINER, UPPER)
        if find(exceptions.clitics, key_of(text.folded, start, end)) >= 0:
            return end, WORD
    end, kind = _listed_form(text, exceptions, start)
    closes_aside = char == CLOSING_BRACKET and start > 0 and text.classes[start - 1] != SPACE  # "(so far):"
    return (end, kind) if end > start and not closes_aside else (_sign_end(text, start), SIGN)


@step
def token_at(text: Characters, exceptions: Exceptions, start: int) -> tuple[int, int]:
    """The end and kind of the token that starts here."""
    first = text.classes[start]
    if first > MARK:
        end, kind = _word(text, exceptions, start)
        return (_link_end(text, end) if kind == LINK else end), kind
    if first == PUNCTUATION:
        return _signed(text, exceptions, start)
    if first <= FLAG_HALF:
        return _emoji_end(text, start), EMOJI
    # Scripts written without spaces get a token a letter, which makes their words phrases to search for.
    return _run_end(text.classes, start + 1, JOINER, MARK), (WORD if first == UNSPACED else SIGN)
