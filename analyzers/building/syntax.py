"""Estimates the tagger and the lemma dictionary from a treebank."""

from collections import Counter, defaultdict

import numpy as np
import wordfreq

from analyzers import models
from analyzers.arrays import Array, packed
from analyzers.building.corpora import Sentence
from analyzers.syntax.hmm import BOUNDARY, CANDIDATES, LONGEST_SUFFIX, SHAPES, shape_of, suffix_key
from analyzers.syntax.lemmas import stem
from analyzers.syntax.tags import TAGS
from analyzers.text.tokenizer import tokenize
from analyzers.text.tokens import EMOJI, EMOTICON, HASHTAG, LINK, MENTION, WORD, Batch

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
    return np.asarray(tags[batch.tokens["start"]])


def _shares(counts: Array) -> Array:
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))


def _tag_probabilities(batch: Batch, tags: Array) -> dict[int, Array]:
    """P(tag | key, shape) for each word and suffix, each smoothed towards the next shorter suffix."""
    seen = Counter(batch.tokens["word"].tolist())
    counts: dict[int, Array] = defaultdict(lambda: np.zeros((SHAPES, len(TAGS))))
    shorter: dict[int, int | None] = {}
    for token, tag in zip(batch.tokens, tags, strict=True):
        lengths = range(min(LONGEST_SUFFIX, token["end"] - token["start"]) + 1)
        chain = [suffix_key(batch.characters.folded, token["end"], length, token["kind"]) for length in lengths]
        chain.append(word := int(token["word"]))
        shorter |= zip(chain, [None, *chain], strict=False)
        for key in chain if seen[word] <= RARE or token["kind"] != WORD else [word]:
            counts[key][shape_of(token["casing"], token["opens_sentence"]), tag] += 1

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
    for key, tag in zip(fixed.tokens["word"][fixed.starts].tolist(), FIXED_WORDS.values(), strict=True):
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
    tags, words = gold_tags(sentences, batch), batch.tokens["word"].tolist()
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
    unlikely = chances < 0.003
    return {
        "keys": np.array(list(probabilities)),
        "states": np.where(unlikely, BOUNDARY, candidates).astype(np.int16),
        "emissions": np.log(np.where(unlikely, 1, chances / priors[candidates])).round(1).astype("f2"),
        "transitions": np.log(_transitions(states, batch.tokens["opens_sentence"], tag_of_state)).astype("f2"),
        "tags": tag_of_state.clip(0).astype(np.uint8),
    }


def build_lemmas(sentences: list[Sentence]) -> None:
    ranks = {word: rank for rank, word in enumerate(filter(str.isalpha, wordfreq.top_n_list("en", 50_000)))}
    seen: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for word in (word for sentence in sentences for word in sentence.words if word.lemma != "_"):
        seen[word.text.lower().replace("’", "'"), word.tag][word.lemma.lower()] += 1
    usual = {use: lemmas.most_common(1)[0][0] for use, lemmas in seen.items()}
    exceptions = [f"{word}\t{tag}\t{lemma}" for (word, tag), lemma in usual.items() if lemma != stem(word, tag, ranks)]
    models.save("lemmas", exceptions=packed(exceptions), words=packed(ranks))
