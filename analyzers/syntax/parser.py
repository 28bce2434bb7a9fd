"""Sentences as trees and as dependencies. One that is too long, or has no parse, gets those of its chunks."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

from analyzers import models
from analyzers.arrays import Array, unpacked
from analyzers.syntax.brill import correct_tags
from analyzers.syntax.cky import Chart, Grammar, Node
from analyzers.syntax.crf import Chunker
from analyzers.syntax.tags import TAGS
from analyzers.text.tokens import EMOJI, MENTION, Batch

ROOT = -1


class Tree(NamedTuple):
    label: str
    children: "list[Tree] | int"  # or the number of a word


class Parse(NamedTuple):
    heads: list[int]  # for each word, the word that it depends on
    root: Node | None


class Parser:
    def __init__(self, arrays: dict[str, Array]) -> None:
        self.grammar = Grammar.of(arrays["rules"], arrays["priors"], arrays["roots"])
        self._symbols, self._emissions = unpacked(arrays["symbols"]), arrays["emissions"].astype("f4")
        self._terminals = {name: row for row, name in enumerate(unpacked(arrays["terminals"]))}

    def parse(self, chart: Chart, words: Sequence[str], tags: Sequence[str]) -> Parse:
        """The words are in lower case."""
        rows = [
            self._terminals.get(f"{tag} {word}") or self._terminals[tag] for word, tag in zip(words, tags, strict=True)
        ]
        _, root = chart.parse(self._emissions[rows[:100]])
        if not root:
            return Parse(heads_by_chunks(chunker().chunks(words, tags), len(words)), None)
        heads, waiting = [ROOT] * len(words), [root]
        while waiting:
            node = waiting.pop()
            waiting += node.children
            for child in node.children:
                if child.head != node.head:
                    heads[child.head] = node.head
        return Parse(heads, root)

    def trees(self, node: Node) -> list[Tree]:
        """Undoes the grammar's binarising and annotation.

        A symbol is `S+VP^parent`, or `@...` for a part of a phrase.
        """
        symbol, inner = self._symbols[node.symbol], [tree for child in node.children for tree in self.trees(child)]
        if symbol.startswith("@"):
            return inner
        *outer, label = symbol.partition("^")[0].split("+")
        tree = Tree(label, inner or node.first)
        for label in reversed(outer):
            tree = Tree(label, [tree])
        return [tree]


@cache
def parser() -> Parser:
    return Parser(models.load("grammar"))


@cache
def chunker() -> Chunker:
    return Chunker()


@cache
def _corrections() -> Array:
    return models.load("corrections")["rules"]


def heads_by_chunks(chunks: Sequence[tuple[str, int, int]], size: int) -> list[int]:
    """A chunk's words hang on its last, and each chunk on the nearest verb phrase."""
    last_words = list(range(size))
    for _, first, last in chunks:
        last_words[first:last] = [last] * (last - first)
    verbs = [last for kind, _, last in chunks if kind == "VP"] or last_words[:1]
    midpoints = [(before + after) / 2 for before, after in pairwise(verbs)]
    heads = [last if last != word else verbs[bisect_left(midpoints, word)] for word, last in enumerate(last_words)]
    for before, verb in pairwise([ROOT, *verbs]):
        heads[verb] = before
    return heads


class Sentence(NamedTuple):
    post: int
    span: range  # of the batch's tokens
    numbers: list[int]  # those that are grammatical
    words: list[str]
    tags: list[str]


def is_grammatical(kind: int) -> bool:
    """Emoji, links and the sign of a hashtag are no part of a sentence's grammar."""
    return kind < EMOJI or kind == MENTION


def sentences(batch: Batch, *, corrected: bool = True) -> Iterator[Sentence]:
    """The batch's sentences, by default once Brill's rules have corrected its tags."""
    if corrected:
        correct_tags(batch, _corrections())
    spellings, kinds, tags = batch.spellings(), batch.tokens.kind.tolist(), batch.annotations.tag.tolist()
    sentence_of = batch.tokens.opens_sentence.cumsum().tolist()
    for post, (first, last) in enumerate(zip(batch.starts.tolist(), batch.ends.tolist(), strict=True)):
        for _, group in groupby(range(first, last), sentence_of.__getitem__):
            span = list(group)
            numbers = [i for i in span if is_grammatical(kinds[i])]
            yield Sentence(
                post,
                range(span[0], span[-1] + 1),
                numbers,
                [spellings[i] for i in numbers],
                [TAGS[tags[i]] for i in numbers],
            )
