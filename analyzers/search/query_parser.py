"""Reads the query language.

query  = all {"OR" all}
all    = factor {["AND"] factor}
factor = "NOT" factor | "(" query ")" | "phrase" | word | prefix* | author:NAME | lang:CODE
"""

import logging
import re
from collections import deque
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, NoReturn

import numpy as np

from analyzers.arrays import Array
from analyzers.errors import UsageError
from analyzers.search.query import All, Any, Author, Language, Not, Phrases, Prefix, Query
from analyzers.series.columns import NO_AUTHOR
from analyzers.text.characters import composed
from analyzers.text.language import UNDETERMINED, language_code
from analyzers.text.tokenizer import alphabet, fold

LONGEST_QUERY, DEEPEST_QUERY = 4000, 32

_PIECE = re.compile(r'[()]|(?i:author:)?["“”][^"“”]*["“”]?|[^\s()"“”]+')
_QUOTES = '"“”'


class QueryError(UsageError):
    pass


class _Piece(NamedTuple):
    text: str  # empty at the end of the query
    place: int


def author_keys(names: Sequence[str]) -> Array:
    """Authors are the same whatever their letter case, and with or without an @."""
    if "@" in (letters := "".join(names)) or not letters.isascii():
        names = [composed(name).removeprefix("@") for name in names]
    characters = alphabet().read(names)
    return np.where(np.diff(characters.offsets) > 1, characters.keys(), NO_AUTHOR)


def parse(text: str) -> Query:
    """An empty query matches every post."""
    if len(text) > LONGEST_QUERY:
        raise QueryError(f"the query has {len(text):,} characters; the limit is {LONGEST_QUERY:,}")
    return _Parser(composed(text)).whole() if text.strip() else All([])


@cache
def _note_lower_case_or() -> None:
    logging.getLogger(__name__).warning('the query asks for the word "or"; for either of two words, write OR')


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.pieces = deque(
            [*(_Piece(found[0], found.start()) for found in _PIECE.finditer(text)), _Piece("", len(text))]
        )

    def whole(self) -> Query:
        query = self.any_of(depth=0)
        if self.pieces[0].text:
            self.fail(self.pieces[0], "this bracket closes nothing")
        return query

    def any_of(self, depth: int) -> Query:
        parts = [self.all_of(depth)]
        while self.takes("OR"):
            parts.append(self.all_of(depth))
        if len(phrases := [part for part in parts if isinstance(part, Phrases)]) > 1:  # one look at the index does
            others = [part for part in parts if not isinstance(part, Phrases)]
            parts = [Phrases.of(*(text for part in phrases for text in part.texts)), *others]
        return Any(parts) if len(parts) > 1 else parts[0]

    def all_of(self, depth: int) -> Query:
        parts = [self.factor(depth)]
        while self.takes("AND") or self.pieces[0].text not in ("OR", ")", ""):
            parts.append(self.factor(depth))
        return All(parts) if len(parts) > 1 else parts[0]

    def factor(self, depth: int) -> Query:
        piece = self.pieces[0]
        if depth > DEEPEST_QUERY:
            self.fail(piece, f"the query is nested more than {DEEPEST_QUERY} deep")
        if piece.text in ("AND", "OR", ")", ""):
            self.fail(piece, "a word or phrase is missing")
        self.pieces.popleft()
        if piece.text == "NOT":
            return Not(self.factor(depth + 1))
        if piece.text != "(":
            return self.condition(piece)
        query = self.any_of(depth + 1)
        if not self.takes(")"):
            self.fail(piece, "this bracket is never closed")
        return query

    def condition(self, piece: _Piece) -> Query:
        field, colon, value = piece.text.partition(":")
        if colon and field.lower() == "author":
            name = self.unquoted(piece, value).removeprefix("@")
            return Author(name, int(author_keys([name])[0])) if name else self.fail(piece, "author: needs a name")
        if colon and field.lower() == "lang":
            if (code := language_code(value)) == UNDETERMINED and value.lower() != UNDETERMINED:
                self.fail(piece, "lang: needs a two-letter code, such as lang:en")
            return Language(code)
        if piece.text == "or" and piece.place and self.pieces[0].text:
            _note_lower_case_or()
        if re.match(r"-\w", piece.text):
            self.fail(piece, "write NOT to leave a word out")
        if piece.text.endswith("*") and piece.text[0] not in _QUOTES:
            return self.prefix(piece)
        phrases = Phrases.of(self.unquoted(piece, piece.text))
        return (
            phrases
            if len(phrases.sequences.keys)
            else self.fail(piece, "links and empty phrases cannot be searched for")
        )

    def prefix(self, piece: _Piece) -> Prefix:
        if not re.fullmatch(r"[#@]?\w+\*", piece.text):
            self.fail(piece, "a * can only follow the first letters of one word")
        return Prefix(fold(piece.text[:-1]))

    def unquoted(self, piece: _Piece, text: str) -> str:
        if not text.startswith(tuple(_QUOTES)):
            return text
        if len(text) < 2 or text[-1] not in _QUOTES:
            self.fail(piece, "this quote is never closed")
        return text[1:-1]

    def takes(self, text: str) -> bool:
        return self.pieces[0].text == text and bool(self.pieces.popleft())

    def fail(self, piece: _Piece, problem: str) -> NoReturn:
        before, after = self.text[: piece.place][-30:], self.text[piece.place :][:30]
        raise QueryError(f"bad query at character {piece.place + 1}: {problem}: {before}▶{after}")
