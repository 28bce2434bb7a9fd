"""How a post names what it is about, other than by a noun: by addressing it, or by one of several names."""

import re
from collections.abc import Iterable, Sequence

_HANDLE = re.compile(r"(?<![\w@])@\w+")
_OPENING_HANDLES = re.compile(r"\W?(?:@\w+[\s,:]*)+")
_RETWEET = re.compile(r"RT @\w+:? ")


def addressees(text: str) -> list[str]:
    """The handles that it opens with, or else the only one that it has."""
    text = _RETWEET.sub("", text).lower()
    if opening := _OPENING_HANDLES.match(text):
        return _HANDLE.findall(opening[0])
    return handles if len(set(handles := _HANDLE.findall(text))) == 1 else []


def _plain(name: str) -> str:
    """As an aspect's term has it: in the singular, and a cashtag without its sign."""
    return " ".join(name.lower().strip('"').lstrip("$#").split()).removesuffix("s")


class Names:
    """Each thing goes by the first of its names."""

    def __init__(self, things: Iterable[Sequence[str]]) -> None:
        named = [(name, names[0]) for names in things for name in names]
        self._first = {_plain(name): first for name, first in named}
        self._spelled = {" ".join(name.lower().split()): first for name, first in named}
        self._pattern = re.compile(rf"(?<![\w@])(?:{'|'.join(map(re.escape, self._spelled))})(?!\w)")

    def of(self, term: str) -> str:
        return self._first.get(_plain(term), term) if self._first else term

    def within(self, text: str) -> set[str]:
        return {self._spelled[name] for name in self._pattern.findall(text.lower())} if self._spelled else set()
