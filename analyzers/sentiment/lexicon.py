"""Reads opinion words in context: negation over chunks, boosters, capitals, and contrast between clauses."""

import numpy as np

from analyzers.arrays import Array
from analyzers.compiled import fixed_kernel, item_at, kernel, step
from analyzers.hashing import find, pair
from analyzers.sentiment.entries import (
    BOOSTER,
    CONCESSION,
    CONTRAST,
    FACE,
    IS_ENTRY,
    IS_NAME,
    IS_NAME_IF_CAPITALISED,
    NAME,
    NEGATOR,
    NONE,
    OPENS_PHRASE,
    OPINION,
    OWN,
    SECOND_IN_PHRASE,
    Entries,
    word_key,
)
from analyzers.syntax.chunker import ADJECTIVE_PHRASE, NOUN_PHRASE
from analyzers.syntax.tags import tag_bits
from analyzers.text.sentences import sentence_end
from analyzers.text.tokens import ALL_CAPITALS, HASHTAG, HASHTAG_WORD, LOWER_CASE, NO_SENSE, SIGN, Annotations, Batch

# Bits of a token's `rules`. The lowest three are its context, which trained models see too.
RULES = ("negated", "set aside", "after contrast", "boosted", "emphasised", "own word", "repeated")
NEGATED, SET_ASIDE, AFTER_CONTRAST, BOOSTED, EMPHASISED, OWN_WORD, REPEATED = (1 << bit for bit in range(7))
CONTEXTS = 8

NEGATION_REACH, CONCESSION_REACH = 6, 20  # tokens, if nothing ends them first
REMEMBERED_OPINIONS = 50
NEGATED_PRAISE, NEGATED_BLAME = -0.75, -0.5  # "not good" is worse than "not bad" is good
SET_ASIDE_WEIGHT, CONTRAST_WEIGHT, EMPHASIS_WEIGHT = 0.4, 1.4, 1.25
STRONGEST_BOOST = 2.0
NEUTRAL_BAND = 1.0  # of summed valence
_CONJUNCTIONS, _PRONOUNS, _HYPHEN = tag_bits("CC", "WRB"), tag_bits("PRP"), tag_bits("HYPH")


def read_opinions(entries: Entries, batch: Batch) -> None:
    """Fills in each token's `valence`, `rules` and `sense`."""
    _read(entries, batch, np.empty(batch.size + 1, np.int64), np.empty((batch.size + 1, 2), np.int64))


@step
def _find_candidates(entries: Entries, batch: Batch, first: int, last: int, notable: Array) -> int:
    """Hides names from the models, and lists the few tokens at which an entry may start."""
    tokens, count = batch.tokens, 0
    for i in range(first, last):
        flags = item_at(entries.flags, tokens.word[i])
        next_flags = item_at(entries.flags, tokens.word[min(i + 1, last - 1)])
        is_name = (flags & IS_NAME > 0) | ((flags & IS_NAME_IF_CAPITALISED > 0) & (tokens.casing[i] != LOWER_CASE))
        batch.annotations.sense[i] = NO_SENSE if is_name else tokens.word[i]
        notable[count] = i
        count += (flags & IS_ENTRY > 0) | ((flags & OPENS_PHRASE > 0) & (next_flags & SECOND_IN_PHRASE > 0))
    return count


@step
def _longest_entry(entries: Entries, batch: Batch, first: int, limit: int) -> tuple[int, int]:
    """The row and end of the longest entry that starts here and fits the tag, or -1."""
    found, end, i, key = -1, first + 1, first + 1, word_key(entries.word_keys, batch.tokens, first)
    row = find(entries.table, key)
    while row >= 0:
        entry = entries.rows[row]
        if NONE < entry.role < NAME and entry.tags >> batch.annotations.tag[first] & 1:
            found, end = row, i
        if not entry.goes_on or i == limit or batch.tokens.opens_sentence[i]:
            break
        key, i = pair(key, word_key(entries.word_keys, batch.tokens, i)), i + 1
        row = find(entries.table, key)
    return found, end


@step
def _clause_end(batch: Batch, i: int, limit: int) -> int:
    while i < limit and not batch.tokens.opens_sentence[i]:
        tag = batch.annotations.tag[i]
        if (SIGN <= batch.tokens.kind[i] <= HASHTAG and not _HYPHEN >> tag & 1) or _CONJUNCTIONS >> tag & 1:
            break
        i += 1
    return i


@step
def _negation_end(batch: Batch, first: int, limit: int) -> int:
    """Negation runs through the verbs, to the end of the first noun or adjective phrase."""
    annotations, end = batch.annotations, _clause_end(batch, first, min(limit, first + NEGATION_REACH))
    for i in range(first + 1, end):
        if (
            annotations.opens_chunk[i]
            and annotations.chunk[i - 1] in (NOUN_PHRASE, ADJECTIVE_PHRASE)
            and not _PRONOUNS >> annotations.tag[i - 1] & 1
        ):
            return i
    return end


@step
def _mark(annotations: Annotations, first: int, last: int, rule: int) -> None:
    for i in range(first, last):
        annotations.rules[i] |= rule


@step
def _clause_start(batch: Batch, i: int) -> int:
    """Back to the start of the sentence, or to the last contrast in it."""
    while not batch.tokens.opens_sentence[i] and not batch.annotations.rules[i - 1] & SET_ASIDE:
        i -= 1
    return i


@step
def _read_entries(entries: Entries, batch: Batch, notable: Array, last: int, opinions: Array) -> int:
    """Marks the reach of each rule, and lists the opinions as (token, entry)."""
    annotations, count, done, boost, boosted = batch.annotations, 0, 0, 1.0, -1
    for i in notable:
        row, end = _longest_entry(entries, batch, i, last)
        if row < 0 or i < done:
            continue
        entry, done = entries.rows[row], end
        # A boost reaches the next word, or the next but one within a chunk: "such a mess".
        boost = boost if i == boosted or (i == boosted + 1 and not annotations.opens_chunk[i]) else 1.0
        if entry.role == BOOSTER:
            boost, boosted = min(boost * entry.value, STRONGEST_BOOST), end
        elif entry.role == NEGATOR:
            reach = _negation_end(batch, end, last)
            _mark(annotations, end, reach, NEGATED)
            if reach == end and count and annotations.rules[i] & AFTER_CONTRAST:  # "it should be good, but it is not"
                annotations.valence[i] = -max(annotations.valence[opinions[count - 1, 0]], 0.0)
        elif entry.role == CONTRAST:
            _mark(annotations, _clause_start(batch, i), i, SET_ASIDE)
            if not annotations.rules[i] & AFTER_CONTRAST:
                _mark(annotations, end, sentence_end(batch.tokens, i, last), AFTER_CONTRAST)
        elif entry.role == CONCESSION:
            _mark(annotations, end, _clause_end(batch, end, min(last, end + CONCESSION_REACH)), SET_ASIDE)
        else:
            annotations.valence[i] = entry.value * boost
            annotations.rules[i] |= BOOSTED * (boost != 1.0)
            opinions[count, 0], opinions[count, 1], count = i, row, count + 1
        is_idiom = entry.role == OPINION and entry.value == 0 and end > i + 1  # its words do not mean what they say
        if entry.role in (FACE, OWN) or is_idiom:
            annotations.sense[i:end] = NO_SENSE
            annotations.sense[i] = entry.sense
            _mark(annotations, i, end, OWN_WORD * (entry.role == OWN))
    return count


@step
def _weigh(batch: Batch, opinions: Array, number: int) -> None:
    annotations, i = batch.annotations, opinions[number, 0]
    if batch.tokens.kind[i] <= HASHTAG_WORD and batch.tokens.casing[i] >= ALL_CAPITALS:
        annotations.rules[i] |= EMPHASISED
        annotations.valence[i] *= EMPHASIS_WEIGHT
    if annotations.rules[i] & NEGATED:
        annotations.valence[i] *= NEGATED_PRAISE if annotations.valence[i] > 0 else NEGATED_BLAME
    if annotations.rules[i] & (SET_ASIDE | AFTER_CONTRAST):
        annotations.valence[i] *= SET_ASIDE_WEIGHT if annotations.rules[i] & SET_ASIDE else CONTRAST_WEIGHT
    # A repeated opinion counts once, so that length alone does not make a score extreme.
    for earlier in range(max(number - REMEMBERED_OPINIONS, 0), number):
        if (
            opinions[earlier, 1] == opinions[number, 1]
            and not (annotations.rules[opinions[earlier, 0]] ^ annotations.rules[i]) & NEGATED
        ):
            annotations.rules[i] |= REPEATED
            annotations.valence[i] = 0.0


@fixed_kernel
def _read(entries: Entries, batch: Batch, notable: Array, opinions: Array) -> None:
    for post in range(len(batch.starts)):
        count = _find_candidates(entries, batch, batch.starts[post], batch.ends[post], notable)
        for number in range(_read_entries(entries, batch, notable[:count], batch.ends[post], opinions)):
            _weigh(batch, opinions, number)


@step
def summed_valence(batch: Batch, post: int) -> float:
    total = np.float32(0)
    for i in range(batch.starts[post], batch.ends[post]):
        total += batch.annotations.valence[i]
    return float(total)


@kernel
def _sum_valences(batch: Batch, sums: Array) -> None:
    for post in range(len(sums)):
        sums[post] = summed_valence(batch, post)


def summed_valences(batch: Batch) -> Array:
    sums = np.empty(len(batch.starts), np.float32)
    _sum_valences(batch, sums)
    return sums


class LexiconModel:
    """The lexicon alone as a classifier."""

    def logits(self, batch: Batch) -> Array:
        half = summed_valences(batch) / 2
        return np.column_stack([-half, np.full_like(half, NEUTRAL_BAND / 2), half])

    def token_weights(self, batch: Batch) -> Array:
        return batch.annotations.valence
