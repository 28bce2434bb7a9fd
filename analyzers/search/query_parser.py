"""Reads the query language.

query  = all {"OR" all}
all    = factor {["AND"] factor}
factor = "NOT" factor | "(" query ")" | "phrase" | word | prefix* | field
field  = NAME ":" (value | "value" | ("<" | "<=" | ">" | ">=") number)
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
from analyzers.search.fields import SOURCE, field_key, number_in, value_keys
from analyzers.search.query import (
    COMPARISONS,
    All,
    Any,
    Author,
    Field,
    Label,
    Language,
    Not,
    Phrases,
    Prefix,
    Query,
    Repost,
)
from analyzers.series.columns import LABELS, NO_AUTHOR
from analyzers.text.characters import composed
from analyzers.text.language import UNDETERMINED, language_code
from analyzers.text.tokenizer import alphabet, fold

LONGEST_QUERY, DEEPEST_QUERY = 4000, 32

BUILT_IN_FIELDS = ("author", "lang", "label", "source", "is")
OWN_FIELD_PREFIX = "fields."  # reaches a field of the user's that has a built-in one's name, or starts with a digit

_NAME = r"[^\W\d][\w.-]*:"
_PIECE = re.compile(rf'[()]|(?:{_NAME})?["“”][^"“”]*["“”]?|[^\s()"“”]+')
_FIELD = re.compile(rf"({_NAME})(?!//)(.+)|((?i:author|lang):)()", re.DOTALL)  # not a link, nor a word before a colon
_COMPARISON = re.compile("|".join(COMPARISONS))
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
    if hint := hint_for(text):
        _warn_once(hint)
    return _Parser(composed(text)).whole() if text.strip() else All([])


def without_authors(query: Query, names: Sequence[str]) -> Query:
    return All([query, Not(Any(list(map(Author, names, author_keys(names).tolist()))))]) if names else query


def with_fields_quoted(text: str) -> str:
    """A query from when only `author:` and `lang:` were fields, with the meaning that it had then."""

    def quoted(piece: re.Match[str]) -> str:
        if not _FIELD.fullmatch(piece[0]) or piece[0].lower().startswith(("author:", "lang:")):
            return piece[0]
        name, _, value = piece[0].partition(":")
        return f'"{name}:" {value}' if value[0] in _QUOTES else f'"{piece[0]}"'

    return _PIECE.sub(quoted, text)


def widened(text: str, term: str) -> str:
    """A query that also takes a term, under the conditions that narrow it: its NOTs and its outermost fields."""
    pieces, limits, depth = deque(_PIECE.findall(text)), [], 0
    has_alternatives = False
    while pieces:
        if (piece := pieces.popleft()) == "NOT":
            negated = [piece]
            while negated[-1] == "NOT" or negated.count("(") > negated.count(")"):
                negated.append(pieces.popleft())
            limits.append(" ".join(negated).replace("( ", "(").replace(" )", ")"))
        elif _FIELD.fullmatch(piece) and not depth:
            limits.append(piece)
        has_alternatives |= piece == "OR" and not depth
        depth += (piece == "(") - (piece == ")")
    limits = [limit for limit in dict.fromkeys(limits) if limit.startswith("NOT") or not has_alternatives]
    return " ".join([text.strip(), "OR", term if re.fullmatch(r"[#@]?[a-z]+", term) else f'"{term}"', *limits])


def hint_for(text: str) -> str | None:
    """What may not have been meant, in a query that is valid all the same."""
    has_or = "or" in _PIECE.findall(text)[1:-1]
    return 'the query asks for the word "or"; for either of two words, write OR' if has_or else None


@cache
def _warn_once(hint: str) -> None:
    logging.getLogger(__name__).warning(hint)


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
        if found := _FIELD.fullmatch(piece.text):
            return self.field(piece, (found[1] or found[3])[:-1].lower(), found[2] or "")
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

    def field(self, piece: _Piece, name: str, written: str) -> Query:
        value = self.unquoted(piece, written)
        if name == "author":
            author = value.removeprefix("@")
            return Author(author, int(author_keys([author])[0])) if author else self.fail(piece, "author: needs a name")
        if name == "lang":
            if (code := language_code(value)) == UNDETERMINED and value.lower() != UNDETERMINED:
                self.fail(piece, "lang: needs a two-letter code, such as lang:en")
            return Language(code)
        if name == "label":
            if value.lower() not in LABELS:
                self.fail(piece, f"label: is one of {', '.join(LABELS)}; for a column of yours, write fields.label:")
            return Label(LABELS.index(value.lower()))
        if name == "is":
            return Repost() if value.lower() == "repost" else self.fail(piece, "is: can only be is:repost")
        operator = found[0] if (found := _COMPARISON.match(written)) else ""
        number = number_in(value := value.removeprefix(operator))
        if not value.strip() or (operator not in ("", "=") and np.isnan(number)):
            self.fail(piece, f"{name}:{operator} needs a {'number' if operator else 'value'}")
        if written.endswith("*"):
            self.fail(piece, "a field matches its whole value, so it takes no *")
        key = SOURCE if name == "source" else field_key(name.removeprefix(OWN_FIELD_PREFIX))
        return Field(key, operator or "=", number, int(value_keys([value])[0]))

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
