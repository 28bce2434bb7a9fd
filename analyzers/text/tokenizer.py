"""Turns texts into a batch of tokens. Training, queries, `explain` and the stream all use this one.

A post is first cut into atoms: runs of letters and digits, and single signs. Most atoms are known
words with a space after them, and are tokens as they stand. Only the rest meet the rules.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import fixed_kernel, item_at, prefetch, step
from analyzers.hashing import find
from analyzers.text import hashtags
from analyzers.text.boundaries import Exceptions, token_at
from analyzers.text.characters import (
    DIGIT,
    INVISIBLE,
    LOWER,
    NEWLINE,
    PUNCTUATION,
    SPACE,
    UPPER,
    Alphabet,
    Characters,
    finished,
    key_of,
    with_letter,
)
from analyzers.text.hashtags import LONGEST_HASHTAG, split_hashtag
from analyzers.text.sentences import mark_sentences
from analyzers.text.tokens import (
    EMOTICON,
    HASHTAG,
    HASHTAG_WORD,
    NUMBER,
    SIGN,
    STRETCHED,
    WORD,
    Annotations,
    Batch,
    Tokens,
)
from analyzers.text.words import WordModel

_ATOM = np.dtype(
    [("key", np.int64), ("start", np.uint32), ("end", np.uint32), ("word", np.int32), ("is_token", bool)], align=True
)


@cache
def alphabet() -> Alphabet:
    return Alphabet.load()


@cache
def word_model() -> WordModel:
    return WordModel.load()


@cache
def exceptions() -> Exceptions:
    return Exceptions.load(alphabet(), word_model())


def fold(text: str) -> str:
    """A text as search sees it: lower case, with plain quotes."""
    return alphabet().read([text]).spelled(np.array([0]), np.array([len(text)]))[:-1]


def tokenize(texts: Sequence[str]) -> Batch:
    characters = alphabet().read(texts)
    room = len(characters.folded)  # for a token a character; memory costs only where it is used
    tokens, offsets = Tokens.empty(room), np.zeros(len(texts) + 1, np.int64)
    count = _cut(characters, exceptions(), word_model(), np.empty(room, _ATOM), tokens, offsets, *hashtags.scratch())
    tokens = tokens.first(count)
    return Batch(characters, tokens, Annotations.blank(tokens), offsets[:-1], offsets[1:])


@step
def _find_atoms(text: Characters, first: int, last: int, atoms: Array) -> int:
    """Without a branch: each character is written to the open atom, which is left behind once it is whole."""
    count, start, letters = 0, first, 0
    for i in range(first, last):
        letters = with_letter(letters, text.folded[i])
        atoms[count].key, atoms[count].start, atoms[count].end = letters, start, i + 1
        goes_on = (text.classes[i] >= DIGIT) & (text.classes[i + 1] >= DIGIT)
        count += ~goes_on & (text.classes[i] != SPACE) | (text.folded[i] == NEWLINE)
        start, letters = start if goes_on else i + 1, letters if goes_on else 0
    return count


@step
def _look_up(text: Characters, exceptions: Exceptions, words: WordModel, atoms: Array, count: int) -> None:
    for atom in atoms[:count]:  # apart from the rest, so that cache misses overlap
        atom.key = finished(atom.key)
        prefetch(words.table, atom.key & (len(words.table) - 1))
    for atom in atoms[:count]:
        atom.word = find(words.table, atom.key)
        first, after = text.classes[atom.start], text.classes[atom.end]
        is_word = (first >= LOWER) & ~item_at(exceptions.needs_rules, atom.word)
        stands_alone = (after == SPACE) | (is_word & (after == PUNCTUATION) & (text.classes[atom.end + 1] == SPACE))
        atom.is_token = (is_word | (first == PUNCTUATION)) & stands_alone


@step
def _place(text: Characters, tokens: Tokens, number: int, start: int, end: int, kind: int) -> None:
    has_capital = text.classes[start] == UPPER
    tokens.start[number] = start
    tokens.end[number] = end
    tokens.kind[number] = kind
    tokens.opens_sentence[number] = False
    tokens.casing[number] = has_capital + (has_capital & (text.classes[end - 1] == UPPER) & (end - start > 1))


@step
def _squeezed_key(folded: Array, start: int, end: int, longest_run: int) -> int:
    letters, run = 0, 0
    for i in range(start, end):
        run = run + 1 if i > start and folded[i] == folded[i - 1] else 1
        if run <= longest_run and folded[i] != INVISIBLE:
            letters = with_letter(letters, folded[i])
    return finished(letters)


@step
def _add(text: Characters, words: WordModel, tokens: Tokens, number: int, start: int, end: int, kind: int) -> None:
    """A token that the rules have found."""
    _place(text, tokens, number, start, end, kind)
    key = tokens.key[number] = key_of(text.folded, start, end)
    word = tokens.word[number] = kind if kind == NUMBER or kind >= HASHTAG else find(words.table, key)
    if word < 0:  # perhaps stretched: "goood" is likelier to be "good", and "sooo" to be "so"
        doubled = _squeezed_key(text.folded, start, end, 2)
        if doubled != key or kind == EMOTICON:
            double, single = find(words.table, doubled), find(words.table, _squeezed_key(text.folded, start, end, 1))
            is_single = double < 0 or (kind <= HASHTAG_WORD and item_at(words.costs, single) + 2 < words.costs[double])
            tokens.word[number] = single if is_single else double
            if kind <= HASHTAG_WORD:
                tokens.casing[number] = STRETCHED


@step
def _apply_rules(
    text: Characters,
    exceptions: Exceptions,
    words: WordModel,
    tokens: Tokens,
    count: int,
    start: int,
    costs: Array,
    cuts: Array,
) -> tuple[int, int]:
    """Adds the token that starts here, with its words if it is a hashtag. Returns the new count, and its end."""
    end, kind = token_at(text, exceptions, start)
    body, first, last = start + 1, start, end
    while first < end:
        if kind != HASHTAG_WORD or text.classes[first] != PUNCTUATION:
            _add(text, words, tokens, count, first, last, kind)
            count += 1
        if kind == HASHTAG and end - start <= LONGEST_HASHTAG:
            split_hashtag(text, words, body, end, costs, cuts)
            kind, last = HASHTAG_WORD, body
        first, last = last, body + cuts[last - body] if last < end else end
    return count, end


@fixed_kernel
def _cut(
    text: Characters,
    exceptions: Exceptions,
    words: WordModel,
    atoms: Array,
    tokens: Tokens,
    offsets: Array,
    costs: Array,
    cuts: Array,
) -> int:
    count = offsets[0]
    for post in range(len(offsets) - 1):
        done, line_start = text.offsets[post], count
        found = _find_atoms(text, done, text.offsets[post + 1], atoms)
        _look_up(text, exceptions, words, atoms, found)
        for atom in atoms[:found]:
            if atom.is_token & (atom.start >= done):
                kind = SIGN if text.classes[atom.start] == PUNCTUATION else WORD
                _place(text, tokens, count, atom.start, atom.end, kind)
                tokens.key[count], tokens.word[count], count = atom.key, atom.word, count + 1
            elif text.folded[atom.start] == NEWLINE:  # one ends every post
                tokens.opens_sentence[line_start], line_start = True, count
            else:
                done = max(done, atom.start)
                while done < atom.end:
                    count, done = _apply_rules(text, exceptions, words, tokens, count, done, costs, cuts)
        offsets[post + 1] = count
        mark_sentences(text.folded, tokens, offsets[post], count)
    return int(count)
