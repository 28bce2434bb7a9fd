"""What a query means: a tree of conditions, each of which marks the posts of a segment that meet it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from analyzers.arrays import Array
from analyzers.search.fields import FieldColumn
from analyzers.search.index import PLACE_BITS, Index, prefix_range
from analyzers.search.sequences import Sequences

COMPARISONS = {"<=": np.less_equal, ">=": np.greater_equal, "<": np.less, ">": np.greater, "=": np.equal}


class Searchable(Protocol):
    @property
    def size(self) -> int: ...

    @property
    def identities(self) -> Array:
        """Each post's `author` key and `language`."""

    @property
    def ratings(self) -> Array:
        """Each post's `label`, and whether it is a `repost`."""

    def field(self, key: str) -> list[FieldColumn]:
        """The columns of the fields that a query spells so."""

    def index(self, key_ranges: list[tuple[int, int]]) -> Index:
        """At least the terms whose keys lie in the ranges, ends included."""


def _mask_of(posts: Searchable, postings: Array) -> Array:
    mask = np.zeros(posts.size, bool)
    mask[postings >> PLACE_BITS] = True
    return mask


@dataclass
class Phrases:
    """Any of some words or phrases."""

    texts: list[str]
    sequences: Sequences

    @classmethod
    def of(cls, *texts: str) -> "Phrases":
        return cls(list(texts), Sequences.of(texts))

    def matches(self, posts: Searchable) -> Array:
        index = posts.index([(key, key) for key in self.sequences.keys.tolist()])
        return _mask_of(posts, self.sequences.found_in(index)[1])


@dataclass
class Prefix:
    letters: str

    def matches(self, posts: Searchable) -> Array:
        index = posts.index([prefix_range(self.letters)])
        fits = np.array([name.startswith(self.letters) for name in index.spellings()], bool)
        return _mask_of(posts, index.postings[np.repeat(fits, index.counts)])


@dataclass
class Author:
    name: str
    key: int

    def matches(self, posts: Searchable) -> Array:
        return np.asarray(posts.identities["author"] == self.key)


@dataclass
class Language:
    code: str

    def matches(self, posts: Searchable) -> Array:
        return np.asarray(posts.identities["language"] == self.code.encode())


@dataclass
class Label:
    number: int

    def matches(self, posts: Searchable) -> Array:
        return np.asarray(posts.ratings["label"] == self.number)


@dataclass
class Repost:
    def matches(self, posts: Searchable) -> Array:
        return np.array(posts.ratings["repost"])


@dataclass
class Field:
    """A field has a value, or a number that compares so with one."""

    key: str
    operator: str
    number: float  # NaN for a value that is no number
    value_key: int

    def matches(self, posts: Searchable) -> Array:
        mask = np.zeros(posts.size, bool)
        for column in posts.field(self.key):
            fits = COMPARISONS[self.operator](column.numbers, self.number)
            if self.operator == "=":  # long ids differ in digits that a float does not hold
                fits = (fits & (abs(self.number) < 2**53)) | (column.keys == self.value_key)
            mask[column.posts[fits[column.codes]]] = True
        return mask


@dataclass
class Not:
    part: "Query"

    def matches(self, posts: Searchable) -> Array:
        return ~self.part.matches(posts)


@dataclass
class All:
    """With no parts, every post."""

    parts: list["Query"]

    def matches(self, posts: Searchable) -> Array:
        mask = np.ones(posts.size, bool)
        for part in self.parts:
            mask &= part.matches(posts)
        return mask


@dataclass
class Any:
    parts: list["Query"]

    def matches(self, posts: Searchable) -> Array:
        return np.asarray(np.logical_or.reduce([part.matches(posts) for part in self.parts]))


Query = Phrases | Prefix | Author | Language | Label | Repost | Field | Not | All | Any


def wanted(query: Query) -> list[Query]:
    """The simple conditions that a query asks for, leaving out those that it excludes."""
    if isinstance(query, All | Any):
        return [leaf for part in query.parts for leaf in wanted(part)]
    return [] if isinstance(query, Not) else [query]


def fields_in(query: Query) -> set[str]:
    """The keys of the fields that it names."""
    if isinstance(query, All | Any):
        return {key for part in query.parts for key in fields_in(part)}
    if isinstance(query, Not):
        return fields_in(query.part)
    return {query.key} if isinstance(query, Field) else set()
