"""A batch of texts as parallel arrays of tokens, which each stage of analysis fills in further."""

from itertools import repeat
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array
from analyzers.text.characters import Characters

# Kinds of token. A HASHTAG is followed by the words found in it, each of kind HASHTAG_WORD.
WORD, HASHTAG_WORD, NUMBER, SIGN, EMOJI, EMOTICON, HASHTAG, MENTION, LINK = range(9)
LOWER_CASE, CAPITALISED, ALL_CAPITALS, STRETCHED = range(4)
UNKNOWN, NO_SENSE = -1, -2  # in place of a row of the word model

_TOKEN_TYPES = [np.dtype(kind) for kind in ("i8", "i4", "i4", "i4", "u1", "u1", "?")]
_ANNOTATION_TYPES = [np.dtype(kind) for kind in ("u1", "u1", "?", "i4", "f4", "u1")]


class Tokens(NamedTuple):
    """What the tokenizer finds."""

    key: Array  # of the text, whatever its case: what search matches
    word: Array  # its row in the word model, once made regular: "sooo" is "so", and all links are alike
    start: Array
    end: Array
    kind: Array
    casing: Array
    opens_sentence: Array

    @classmethod
    def empty(cls, capacity: int) -> "Tokens":
        return cls._make(map(np.empty, repeat(capacity), _TOKEN_TYPES))

    def first(self, count: int) -> "Tokens":
        return Tokens._make(map(itemgetter(slice(count)), self))


class Annotations(NamedTuple):
    """What later stages add to each token."""

    tag: Array
    chunk: Array
    opens_chunk: Array
    sense: Array  # the word that sentiment models see: a name has none, and a user's word has a stand-in
    valence: Array  # the lexicon's opinion, after its rules
    rules: Array  # the lexicon's rules that touched it, a bit each

    @classmethod
    def blank(cls, tokens: Tokens) -> "Annotations":
        annotations = cls._make(map(np.zeros, repeat(len(tokens.word)), _ANNOTATION_TYPES))
        annotations.sense[:] = tokens.word
        return annotations


class Batch(NamedTuple):
    characters: Characters
    tokens: Tokens
    annotations: Annotations
    starts: Array  # each post's first token
    ends: Array

    @property
    def size(self) -> int:
        """In tokens."""
        return len(self.tokens.key)

    def only(self, posts: Array) -> "Batch":
        """Some of the posts, sharing this batch's tokens."""
        return Batch(self.characters, self.tokens, self.annotations, self.starts[posts], self.ends[posts])

    def spellings(self, numbers: Array | slice = slice(None)) -> list[str]:
        """Some tokens' texts, with their case folded."""
        return self.characters.spelled(self.tokens.start[numbers], self.tokens.end[numbers]).split("\n")[:-1]
