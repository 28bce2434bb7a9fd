"""Reads opinion words in context: negation over chunks, boosters, capitals, and contrast between clauses."""

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import kernel, step
from analyzers.hashing import find, pair
from analyzers.sentiment.entries import (
    BOOSTER,
    CONCESSION,
    CONTRAST,
    NAME,
    NAME_IF_CAPITALISED,
    NEGATOR,
    NO_SENSE,
    NONE,
    OPINION,
    OWN,
    Entries,
)
from analyzers.syntax.chunker import ADJECTIVE_PHRASE, NOUN_PHRASE
from analyzers.syntax.tags import tag_bits
from analyzers.text.sentences import sentence_end
from analyzers.text.tokens import ALL_CAPITALS, HASHTAG, HASHTAG_WORD, LOWER_CASE, SIGN, Batch

# Bits of a token's `rules`. The lowest three are its context, which trained models see too.
RULES = ("negated", "set aside", "after contrast", "boosted", "emphasised", "own word", "repeated")
NEGATED, SET_ASIDE, AFTER_CONTRAST, BOOSTED, EMPHASISED, OWN_WORD, REPEATED = (1 << bit for bit in range(7))
CONTEXTS = 8

NEGATION_REACH = 6  # tokens, if no chunk ends it first
NEGATED_PRAISE, NEGATED_BLAME = -0.75, -0.5  # "not good" is worse than "not bad" is good
SET_ASIDE_WEIGHT, CONTRAST_WEIGHT, EMPHASIS_WEIGHT = 0.4, 1.4, 1.25
STRONGEST_BOOST = 2.0
NEUTRAL_BAND = 1.0  # of summed valence
_CONJUNCTIONS, _PRONOUNS, _HYPHEN = tag_bits("CC", "WRB"), tag_bits("PRP"), tag_bits("HYPH")


def read_opinions(entries: Entries, batch: Batch) -> None:
    """Fills in each token's `valence`, `rules` and `sense`."""
    _read(entries, batch, np.full(2 * len(entries.rows), -1, np.int32))


@step
def _longest_entry(entries: Entries, tokens: Array, first: int, limit: int) -> tuple[int, int]:
    """The row and end of the longest entry that starts here and fits the tag, or -1 and the next token."""
    found, end, i, key = -1, first + 1, first + 1, tokens[first].word
    row = find(entries.table, key)
    while row >= 0:
        entry = entries.rows[row]
        if entry.role != NONE and entry.tags >> tokens[first].tag & 1:
            found, end = row, i
        if not entry.goes_on or i == limit:
            break
        key, i = pair(key, tokens[i].word), i + 1
        row = find(entries.table, key)
    return found, end


@step
def _ends_clause(tokens: Array, i: int) -> bool:
    token = tokens[i]
    return bool(
        (token.kind >= SIGN and token.kind <= HASHTAG and not _HYPHEN >> token.tag & 1)
        or _CONJUNCTIONS >> token.tag & 1
    )


@step
def _negate(tokens: Array, first: int, limit: int) -> bool:
    """Negation runs through the verbs, to the end of the first noun or adjective phrase. False if it meets nothing."""
    for i in range(first, min(limit, first + NEGATION_REACH)):
        if _ends_clause(tokens, i):
            return i > first
        if i > first and tokens[i].opens_chunk:
            previous = tokens[i - 1]
            if previous.chunk in (NOUN_PHRASE, ADJECTIVE_PHRASE) and not _PRONOUNS >> previous.tag & 1:
                break
        tokens[i].rules |= NEGATED
    return first < limit


@step
def _mark(tokens: Array, first: int, last: int, rule: int) -> None:
    for i in range(first, last):
        tokens[i].rules |= rule


@step
def _clause_end(tokens: Array, i: int, limit: int) -> int:
    while i < limit and not _ends_clause(tokens, i):
        i += 1
    return i


@step
def _read_sentence(entries: Entries, tokens: Array, first: int, last: int, post: int, last_seen: Array) -> None:
    i, boost, clause, opinion = first, 1.0, first, 0.0
    while i < last:
        token = tokens[i]
        row, end = _longest_entry(entries, tokens, i, last)
        role, value = (entries.rows[row].role, entries.rows[row].value) if row >= 0 else (NONE, 0.0)
        if role == NAME or (role == NAME_IF_CAPITALISED and token.casing != LOWER_CASE):
            token.sense = NO_SENSE
        elif role == NEGATOR:
            if not _negate(tokens, end, last) and clause > first:  # "it should be good, but it is not"
                token.valence = -max(opinion, 0.0)
        elif role == CONTRAST:
            _mark(tokens, clause, i, SET_ASIDE)
            _mark(tokens, end, last, AFTER_CONTRAST)
            clause = end
        elif role == CONCESSION:
            _mark(tokens, end, _clause_end(tokens, end, last), SET_ASIDE)
        elif role in (OPINION, OWN):
            token.valence, opinion = value * boost, opinion + value
            token.rules |= BOOSTED if boost != 1.0 and value else 0
            # Saying a thing twice makes it no truer: length alone must not make a score extreme.
            use = 2 * row + (token.rules & NEGATED)
            token.rules |= REPEATED if last_seen[use] == post else 0
            last_seen[use] = post
        if role == OWN:
            for within in range(i, end):
                tokens[within].sense = entries.rows[row].sense if within == i else NO_SENSE
            _mark(tokens, i, end, OWN_WORD)
        if role == BOOSTER:
            boost = min(boost * value, STRONGEST_BOOST)
        elif token.valence or (end < last and tokens[end].opens_chunk):  # a boost lasts through one chunk
            boost = 1.0
        i = end


@step
def _apply_rules(tokens: Array, i: int) -> None:
    token = tokens[i]
    if token.kind <= HASHTAG_WORD and (token.stretched or token.casing == ALL_CAPITALS):
        token.rules |= EMPHASISED
        token.valence *= EMPHASIS_WEIGHT
    if token.rules & NEGATED:
        token.valence *= NEGATED_PRAISE if token.valence > 0 else NEGATED_BLAME
    if token.rules & (SET_ASIDE | AFTER_CONTRAST):
        token.valence *= SET_ASIDE_WEIGHT if token.rules & SET_ASIDE else CONTRAST_WEIGHT
    if token.rules & REPEATED:
        token.valence = 0.0


@kernel
def _read(entries: Entries, batch: Batch, last_seen: Array) -> None:
    for post in range(len(batch.starts)):
        first = batch.starts[post]
        while first < batch.ends[post]:
            last = sentence_end(batch.tokens, first, batch.ends[post])
            _read_sentence(entries, batch.tokens, first, last, post, last_seen)
            for i in range(first, last):
                if batch.tokens[i].valence:
                    _apply_rules(batch.tokens, i)
            first = last


@kernel
def _sum_valences(batch: Batch, sums: Array) -> None:
    for post in range(len(sums)):
        for token in batch.tokens[batch.starts[post] : batch.ends[post]]:
            sums[post] += token.valence


def summed_valences(batch: Batch) -> Array:
    sums = np.zeros(len(batch.starts), np.float32)
    _sum_valences(batch, sums)
    return sums


class LexiconModel:
    """The lexicon alone as a classifier."""

    def logits(self, batch: Batch) -> Array:
        half = summed_valences(batch) / 2
        return np.column_stack([-half, np.full_like(half, NEUTRAL_BAND / 2), half])

    def token_weights(self, batch: Batch) -> Array:
        return batch.tokens["valence"]
