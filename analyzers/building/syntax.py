"""Estimates the tagger and the lemma dictionary from a treebank."""

from collections import Counter, defaultdict

import numpy as np
import wordfreq

from analyzers import models
from analyzers.arrays import Array, packed
from analyzers.building.corpora import Sentence
from analyzers.syntax.hmm import (
    BOUNDARY,
    CANDIDATES,
    CHOICE,
    IMPOSSIBLE,
    LONGEST_SUFFIX,
    SHAPES,
    Tagger,
    log_units,
    row_of,
    shape_of,
    suffix_key,
)
from analyzers.syntax.lemmas import stem
from analyzers.syntax.tags import TAGS
from analyzers.text.tokenizer import tokenize, word_model
from analyzers.text.tokens import EMOJI, EMOTICON, HASHTAG, LINK, MENTION, UNKNOWN, WORD, Batch

WORDS_WITH_STATES = 150
RARE = 5  # words seen this seldom stand in for unknown ones
# The treebank is older than these habits.
FIXED_WORDS = {"@user": "NNP", "#tag": "ADD", "http://link": "ADD", "rt": "SYM", "&amp;": "CC", "lol": "UH"}
FIXED_KINDS = {EMOJI: "NFP", EMOTICON: "NFP", HASHTAG: "ADD", MENTION: "NNP", LINK: "ADD"}


def gold_tags(sentences: list[Sentence], batch: Batch) -> Array:
    """The tag of the treebank word that each of our tokens starts in."""
    tags = np.zeros(len(batch.characters.folded), np.int64)
    for sentence, offset in zip(sentences, batch.characters.offsets, strict=False):
        place = 0
        for word in sentence.words:
            place = max(place, sentence.text.find(word.text, place))
            tags[offset + place : offset + place + len(word.text)] = TAGS.index(word.tag)
            place += len(word.text)
    return np.asarray(tags[batch.tokens.start])


def _word_keys(batch: Batch) -> list[int]:
    return list(np.where(batch.tokens.word == UNKNOWN, batch.tokens.key, word_model().keys[batch.tokens.word]).tolist())


def _shares(counts: Array) -> Array:
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))


def _tag_probabilities(batch: Batch, tags: Array) -> dict[int, Array]:
    """P(tag | key, shape) for each word and suffix, each smoothed towards the next shorter suffix."""
    tokens, words = batch.tokens, _word_keys(batch)
    seen = Counter(words)
    counts: dict[int, Array] = defaultdict(lambda: np.zeros((SHAPES, len(TAGS))))
    shorter: dict[int, int | None] = {}
    for i, (word, tag) in enumerate(zip(words, tags, strict=True)):
        lengths = range(min(LONGEST_SUFFIX, tokens.end[i] - tokens.start[i]) + 1)
        chain = [suffix_key(batch.characters.folded, tokens.end[i], length, tokens.kind[i]) for length in lengths]
        chain.append(word)
        shorter |= zip(chain, [None, *chain], strict=False)
        for key in chain if seen[word] <= RARE or tokens.kind[i] != WORD else [word]:
            counts[key][shape_of(tokens.casing[i], tokens.opens_sentence[i]), tag] += 1

    overall = sum(counts[word] for word in seen) + 0.5
    shape_given_tag = overall / np.sum(overall, axis=0)
    probabilities: dict[int, Array] = {}

    def smoothed(key: int | None) -> Array:
        if key is None:
            return _shares(np.asarray(overall))
        if key not in probabilities:
            backoff, weight = smoothed(shorter[key]), 0.6 if key in seen else 6.0
            # What a word is in one shape says something of the others: "Great" may be "great".
            elsewhere = counts[key].sum(axis=0) * shape_given_tag if key in seen else 0
            probabilities[key] = _shares(counts[key] + elsewhere + weight * backoff)
        return probabilities[key]

    kept = {key: smoothed(key) for key, count in list(counts.items()) if key in seen or count.sum() > 2}
    certain = np.eye(len(TAGS))[:, None, :].repeat(SHAPES, axis=1)
    fixed = tokenize(list(FIXED_WORDS))
    for key, tag in zip(np.array(_word_keys(fixed))[fixed.starts].tolist(), FIXED_WORDS.values(), strict=True):
        kept[key] = certain[TAGS.index(tag)]
    return kept | {
        suffix_key(batch.characters.folded, 0, 0, kind): certain[TAGS.index(tag)] for kind, tag in FIXED_KINDS.items()
    }


def _transitions(states: Array, opens_sentence: Array, tag_of_state: Array) -> Array:
    """P(state | previous state), backing off to the previous tag and then to how common the state is."""
    path = np.append(np.insert(states, np.flatnonzero(opens_sentence), BOUNDARY), BOUNDARY)
    counts = np.zeros((len(tag_of_state),) * 2)
    np.add.at(counts, (path[:-1], path[1:]), 1)
    same_tag = tag_of_state[:, None] == tag_of_state
    common = counts.sum(axis=0) + 1
    tag_to_tag = _shares((same_tag @ counts + 5 * _shares(common)) @ same_tag * common / (same_tag @ common))
    from_tag = _shares(same_tag @ counts + 300 * tag_to_tag)
    to_tag = _shares((counts + 10 * tag_to_tag) @ same_tag * from_tag / (from_tag @ same_tag))
    return _shares(counts + 100 * to_tag)


def tagger_arrays(sentences: list[Sentence]) -> dict[str, Array]:
    batch = tokenize([sentence.text for sentence in sentences])
    tags, words = gold_tags(sentences, batch), _word_keys(batch)
    frequent = {word for word, _ in Counter(words).most_common(WORDS_WITH_STATES)}
    uses = Counter(zip(words, tags.tolist(), strict=True))
    own = [(word, tag) for (word, tag), count in uses.items() if word in frequent and count > 3]
    own_state = {use: 1 + len(TAGS) + number for number, use in enumerate(own)}
    tag_of_state = np.array([-1, *range(len(TAGS)), *(tag for _, tag in own)])
    states = np.array([own_state.get(use, 1 + use[1]) for use in zip(words, tags.tolist(), strict=True)])
    priors = _shares(np.bincount(states, minlength=len(tag_of_state)) + 5.0)

    probabilities = _tag_probabilities(batch, tags)
    table = np.array(list(probabilities.values()))
    best = np.argsort(-table, axis=-1)[..., :CANDIDATES]
    chances = np.take_along_axis(table, best, axis=-1)
    candidates = np.array(
        [
            [[own_state.get((key, tag), 1 + tag) for tag in shape] for shape in row]
            for key, row in zip(probabilities, best.tolist(), strict=True)
        ]
    )
    choices = np.zeros(candidates.shape, CHOICE)
    choices["state"] = np.where(chances < 0.003, BOUNDARY, candidates)
    choices["emission"] = np.where(chances < 0.003, IMPOSSIBLE, log_units(chances / priors[candidates] + 1e-9))
    transitions = log_units(_transitions(states, batch.tokens.opens_sentence, tag_of_state))
    keys = np.array(list(probabilities))
    rows = word_model().by_row(keys, np.arange(len(keys)), -1, "i4")
    arrays = {
        "keys": keys,
        "rows": rows,
        "choices": choices,
        "transitions": transitions,
        "tags": tag_of_state.clip(0).astype(np.uint8),
    }
    tagger, common = Tagger.of(arrays), tokenize(wordfreq.top_n_list("en", 100_000))
    for i in np.flatnonzero(common.tokens.word > LINK).tolist():
        rows[common.tokens.word[i]] = row_of(tagger, common, i)
    return arrays


def build_lemmas(sentences: list[Sentence]) -> None:
    ranks = {word: rank for rank, word in enumerate(filter(str.isalpha, wordfreq.top_n_list("en", 50_000)))}
    seen: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for word in (word for sentence in sentences for word in sentence.words if word.lemma != "_"):
        seen[word.text.lower().replace("’", "'"), word.tag][word.lemma.lower()] += 1
    usual = {use: lemmas.most_common(1)[0][0] for use, lemmas in seen.items()}
    exceptions = [f"{word}\t{tag}\t{lemma}" for (word, tag), lemma in usual.items() if lemma != stem(word, tag, ranks)]
    models.save("lemmas", exceptions=packed(exceptions), words=packed(ranks))
