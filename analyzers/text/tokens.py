"""A batch of texts as one array of tokens, which each stage of analysis fills in further."""

from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array
from analyzers.text.characters import Characters

# Kinds of token. A HASHTAG is followed by the words found in it, each of kind HASHTAG_WORD.
WORD, HASHTAG_WORD, NUMBER, SIGN, EMOJI, EMOTICON, HASHTAG, MENTION, LINK = range(9)
LOWER_CASE, CAPITALISED, ALL_CAPITALS = range(3)

TOKEN = np.dtype(
    [
        ("key", np.int64),  # the text, whatever its case: what search matches
        ("word", np.int64),  # the same made regular: "sooo" is "so", and all links are alike
        ("sense", np.int64),  # what sentiment models see: a name has none, a user's word has a stand-in
        ("start", np.int32),
        ("end", np.int32),
        ("valence", np.float32),  # the lexicon's opinion, after its rules
        ("kind", np.uint8),
        ("casing", np.uint8),
        ("stretched", np.bool_),
        ("opens_sentence", np.bool_),
        ("tag", np.uint8),
        ("chunk", np.uint8),
        ("opens_chunk", np.bool_),
        ("rules", np.uint8),  # the lexicon's rules that touched it, a bit each
    ],
    align=True,
)


class Batch(NamedTuple):
    characters: Characters
    tokens: Array
    starts: Array  # each post's first token
    ends: Array

    def only(self, posts: Array) -> "Batch":
        """Some of the posts, sharing this batch's tokens."""
        return Batch(self.characters, self.tokens, self.starts[posts], self.ends[posts])

    def spellings(self, numbers: Array) -> list[str]:
        """Some tokens' texts, with their case folded."""
        return self.characters.spelled(self.tokens["start"][numbers], self.tokens["end"][numbers]).split("\n")[:-1]
