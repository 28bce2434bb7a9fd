"""Aspects, which are what opinions are about: the nouns nearest to it through the dependencies, within its clause."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from analyzers import models
from analyzers.analysis import Model
from analyzers.arrays import softmax
from analyzers.sentiment.lexicon import NEGATED
from analyzers.syntax.chunker import CHUNKS
from analyzers.syntax.cky import Chart
from analyzers.syntax.lemmas import lemma
from analyzers.syntax.names import find_names
from analyzers.syntax.parser import ROOT, Sentence, heads_by_chunks, parser, sentences
from analyzers.text.tokens import Batch

FARTHEST = 3  # links from an opinion to its aspect
# How much an aspect's score takes from the opinion words on it, from its clause and from its whole sentence.
WORD_WEIGHT, CLAUSE_WEIGHT, SENTENCE_WEIGHT = 0.6, 0.7, 0.3
LEAST_SCORE = 0.15
_CONTRASTS = {"but", "however", "although", "though", "whereas", "yet", "except", "unlike", "while"}


class Aspect(NamedTuple):
    post: int
    first: int  # tokens of the batch
    last: int
    term: str  # with its noun in dictionary form
    score: float
    words: list[str]  # the opinion words on it


@cache
def _not_aspects() -> frozenset[str]:
    return frozenset(word for words in models.word_lists("not_aspects").values() for word in words)


@lru_cache(maxsize=50_000)
def _can_be_aspect(noun: str) -> bool:
    return len(noun) > 1 and _not_aspects().isdisjoint((noun, lemma(noun, "NNS")))


def _clause_starts(sentence: Sentence, valences: list[float]) -> list[int]:
    """A clause ends at a contrast, and at a comma or an "and" that has a verb or an opinion on each side."""
    tags, starts = sentence.tags, [0]
    joints = [place for place, tag in enumerate(tags) if tag in (",", ":", "CC") or sentence.words[place] in _CONTRASTS]

    def says_something(first: int, end: int) -> bool:
        has_noun = any(tag.startswith(("NN", "PRP")) for tag in tags[first:end])
        return has_noun and any(tags[place].startswith("VB") or valences[place] for place in range(first, end))

    for joint, following in pairwise([*joints, len(tags)]):
        if joint and (
            sentence.words[joint] in _CONTRASTS
            or (says_something(max(starts[-1], joint - 30), joint) and says_something(joint, following))
        ):
            starts.append(joint)
    return starts


def _noun_phrases(sentence: Sentence, cased: list[str]) -> dict[int, int]:
    """From the last word of each name or run of nouns, to its first."""
    phrases, first = {}, 0
    is_noun = [tag.startswith("NN") for tag in sentence.tags] + [False]
    for place, word in enumerate(sentence.words):
        if not is_noun[place]:
            first = place + 1
        elif not is_noun[place + 1] or word.startswith("@") or sentence.words[place + 1].startswith("@"):
            phrases[place], first = max(first, place - 2), place + 1
    for first, last in find_names(cased, sentence.tags):
        if not is_noun[last + 1]:
            phrases = {end: start for end, start in phrases.items() if not first <= end <= last} | {last: first}
    return {last: first for last, first in sorted(phrases.items()) if _can_be_aspect(sentence.words[last])}


def _attached(
    opinion: int, links: list[list[int]], nouns: dict[int, int], clause: range, heads: list[int]
) -> list[int]:
    """The nearest nouns, and those joined to them: "the food and the wine were good"."""
    ring, seen = [opinion], {opinion}
    for _ in range(FARTHEST):
        ring = [word for near in ring for word in links[near] if word not in seen and word in clause]
        seen.update(ring)
        if found := [word for word in ring if word in nouns]:
            found = [heads[opinion]] if heads[opinion] in found else found  # an adjective's own noun
            return found + [
                word
                for noun in found
                for word in links[noun]
                if word in nouns and word > noun and word in clause and word != opinion
            ]
    return []


def _heads_finder(batch: Batch, *, deep: bool) -> Callable[[Sentence], list[int]]:
    """Through the parser, or from the chunks that scoring has already found."""
    if deep:
        chart = Chart(parser().grammar)
        return lambda sentence: parser().parse(chart, sentence.words, sentence.tags).heads
    kinds, opens = batch.annotations.chunk.tolist(), batch.annotations.opens_chunk.tolist()

    def heads(sentence: Sentence) -> list[int]:
        numbers = sentence.numbers
        firsts = [place for place, i in enumerate(numbers) if not place or opens[i] or not kinds[i]]
        spans = pairwise([*firsts, len(numbers)])
        return heads_by_chunks([(CHUNKS[kinds[numbers[first]]], first, end - 1) for first, end in spans], len(numbers))

    return heads


def _candidates(batch: Batch, texts: list[str], *, deep: bool) -> Iterator[tuple[Aspect, range, range]]:
    """Each noun phrase, scored by its opinion words alone, with the tokens of its clause and of its sentence."""
    all_valences, rules = batch.annotations.valence.tolist(), batch.annotations.rules.tolist()
    heads_of = _heads_finder(batch, deep=deep)
    starts, ends = batch.tokens.start.tolist(), batch.tokens.end.tolist()
    for sentence in sentences(batch, corrected=deep):
        numbers, words, text = sentence.numbers, sentence.words, texts[sentence.post]
        offset = starts[batch.starts[sentence.post]] - (len(text) - len(text.lstrip()))
        if not (nouns := _noun_phrases(sentence, [text[starts[i] - offset : ends[i] - offset] for i in numbers])):
            continue
        valences = [all_valences[i] for i in numbers]
        heads = heads_of(sentence) if any(valences) else []
        links: list[list[int]] = [[head] if head != ROOT else [] for head in heads]
        for word, head in enumerate(heads):
            if head != ROOT:
                links[head].append(word)
        for first, end in pairwise([*_clause_starts(sentence, valences), len(words)]):
            clause, opinions = range(first, end), defaultdict[int, list[int]](list)
            for opinion in filter(valences.__getitem__, clause):
                for noun in {*_attached(opinion, links, nouns, clause, heads), opinion}:
                    opinions[noun].append(opinion)
            tokens = range(
                numbers[first] if first else sentence.span.start,
                numbers[end] if end < len(words) else sentence.span.stop,
            )
            for noun in filter(nouns.__contains__, clause):
                start = nouns[noun] - (words[nouns[noun] - 1 : nouns[noun]] == ["$"])  # a ticker keeps its sign
                is_plural = sentence.tags[noun] == "NNS" and "$" not in words[start:noun]
                term = " ".join([*words[start:noun], lemma(words[noun], "NNS") if is_plural else words[noun]])
                said = [
                    "not " * (rules[numbers[word]] & NEGATED) + words[word] for word in opinions[noun] if word != noun
                ]
                score = float(np.tanh(sum(valences[word] for word in opinions[noun]) / 2))
                yield (
                    Aspect(sentence.post, numbers[start], numbers[noun], term.replace("$ ", "$"), score, said),
                    tokens,
                    sentence.span,
                )


def find_aspects(batch: Batch, texts: list[str], model: Model, *, deep: bool = True) -> list[Aspect]:
    """The noun phrases that are praised or blamed. `texts` are those of the batch's posts, which are English.

    Unless it is `deep`, no sentence is parsed, which is several times quicker.
    """
    if not (found := list(_candidates(batch, texts, deep=deep))):
        return []
    aspects, *contexts = zip(*found, strict=True)
    scores = WORD_WEIGHT * np.array([aspect.score for aspect in aspects])
    for weight, spans in zip((CLAUSE_WEIGHT, SENTENCE_WEIGHT), contexts, strict=True):
        # Many aspects share a clause, and a long one must not be read once for each.
        bounds, places = np.unique([(span.start, span.stop) for span in spans], axis=0, return_inverse=True)
        logits = model.logits(batch._replace(starts=bounds[:, 0].copy(), ends=bounds[:, 1].copy()))
        scores += weight * (softmax(logits) @ [-1, 0, 1])[places.ravel()]
    return [
        aspect._replace(score=score)
        for aspect, score in zip(aspects, scores.clip(-1, 1).tolist(), strict=True)
        if abs(score) >= LEAST_SCORE
    ]
