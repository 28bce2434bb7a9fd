"""A finite-state chunker for flat noun, verb, adjective and prepositional phrases, as in CoNLL-2000.

It reads right to left. An English phrase ends in its head, so the head is met first and no step needs
to look ahead: "very good" is an adjective phrase unless a noun has already opened a noun phrase.
"""

from functools import cache

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import fixed_kernel
from analyzers.syntax.tags import TAGS
from analyzers.text.tokens import Batch

CHUNKS = ("O", "NP", "VP", "ADJP", "PP")
OUTSIDE, NOUN_PHRASE, VERB_PHRASE, ADJECTIVE_PHRASE, PREPOSITION = range(5)

_NOUNS, _VERBS, _ADJECTIVES = "NN NNS NNP NNPS CD", "VB VBD VBG VBN VBP VBZ", "JJ JJR JJS"
_DETERMINERS = "DT PRP$ WP$ WDT POS"

# The state that a tag leads to when it is the last word of a new chunk.
_HEADS = {
    _NOUNS: "noun",
    "PRP WP WDT EX DT": "whole noun",
    _VERBS: "verb",
    "MD": "whole verb",
    _ADJECTIVES: "adjective",
    "IN TO": "preposition",
}
# For each state: its chunk, and the state that each tag leads to by extending that chunk leftwards.
_STATES = {
    "outside": (OUTSIDE, {}),
    "noun": (
        NOUN_PHRASE,
        {f"{_NOUNS} $": "noun", _ADJECTIVES: "modified noun", _DETERMINERS: "determined noun", "HYPH": "hyphen"},
    ),
    "modified noun": (
        NOUN_PHRASE,
        {
            f"{_ADJECTIVES} RB RBR RBS": "modified noun",
            "CD NNP": "noun",
            _DETERMINERS: "determined noun",
            "HYPH": "hyphen",
        },
    ),
    "hyphen": (NOUN_PHRASE, {f"{_NOUNS} {_ADJECTIVES} {_VERBS} RB IN": "noun"}),
    "determined noun": (NOUN_PHRASE, {"PDT": "whole noun"}),
    "whole noun": (NOUN_PHRASE, {}),
    "verb": (VERB_PHRASE, {f"{_VERBS} TO RB": "verb", "MD": "whole verb"}),
    "whole verb": (VERB_PHRASE, {}),
    "adjective": (ADJECTIVE_PHRASE, {"RB RBR RBS": "adjective"}),
    "preposition": (PREPOSITION, {}),
}


@cache
def _automaton() -> tuple[Array, Array, Array]:
    """By state and tag, the next state and whether the chunk goes on; by state, its chunk."""
    names = list(_STATES)
    moves = np.zeros((len(names), len(TAGS)), np.uint8)
    extends = np.zeros(moves.shape, bool)
    for state, (_, extensions) in enumerate(_STATES.values()):
        for rules in (_HEADS, extensions):
            for tags, target in rules.items():
                columns = [TAGS.index(tag) for tag in tags.split()]
                moves[state, columns], extends[state, columns] = names.index(target), rules is extensions
    return moves, extends, np.array([chunk for chunk, _ in _STATES.values()])


def chunk(batch: Batch) -> None:
    _chunk(batch, *_automaton())


@fixed_kernel
def _chunk(batch: Batch, moves: Array, extends: Array, chunks: Array) -> None:
    annotations = batch.annotations
    for post in range(len(batch.starts)):
        state, following = 0, batch.ends[post] - 1
        for i in range(batch.ends[post] - 1, batch.starts[post] - 1, -1):
            annotations.opens_chunk[following] = not extends[state, annotations.tag[i]]
            state, following = moves[state, annotations.tag[i]], i
            annotations.chunk[i], annotations.opens_chunk[i] = chunks[state], True
            state *= not batch.tokens.opens_sentence[i]
