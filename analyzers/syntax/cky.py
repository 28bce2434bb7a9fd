"""The likeliest parse under a binary probabilistic grammar, by CKY with a beam in each cell."""

from typing import NamedTuple

import numpy as np

from analyzers.arrays import Array, offsets_of
from analyzers.compiled import kernel, step

LONGEST_SENTENCE = 60
BEAM, BEAM_DEPTH = 20, 7.0  # entries in a cell, and how far below its best one may be, in log units

RULE = np.dtype(
    [("left", np.int16), ("right", np.int16), ("parent", np.int16), ("head_is_right", bool), ("weight", np.float32)],
    align=True,
)
_ENTRY = np.dtype(
    [
        ("score", np.float32),
        ("symbol", np.int16),
        ("split", np.int16),
        ("rule", np.int32),
        ("left", np.int16),
        ("right", np.int16),
    ]
)


class Grammar(NamedTuple):
    rules: Array  # sorted by their children
    firsts: Array  # by left and right child: where their rules start
    priors: Array  # log P(symbol), which makes entries of one cell comparable
    roots: Array  # log P(symbol is the whole sentence)

    @classmethod
    def of(cls, rules: Array, priors: Array, roots: Array) -> "Grammar":
        pairs = rules["left"].astype(np.int64) * len(priors) + rules["right"]
        firsts = offsets_of(np.bincount(pairs, minlength=len(priors) ** 2)).astype(np.uint16)
        return cls(rules[np.argsort(pairs, kind="stable")], firsts, priors.astype("f4"), roots.astype("f4"))


class Node(NamedTuple):
    symbol: int
    first: int
    end: int
    head: int  # a word
    children: tuple["Node", ...] = ()


class Chart:
    """Room to parse one sentence at a time."""

    def __init__(self, grammar: Grammar, beam: int = BEAM, depth: float = BEAM_DEPTH) -> None:
        self._grammar, self._depth, size = grammar, depth, LONGEST_SENTENCE + 1
        self._cells, self._sizes = np.zeros((size, size, beam), _ENTRY), np.zeros((size, size), np.int64)
        self._best, self._touched = np.zeros(len(grammar.priors), _ENTRY), np.empty(len(grammar.priors) + 1, np.int64)
        self._best["score"] = -np.inf

    def parse(self, emissions: Array) -> tuple[float, Node | None]:
        """The best score and tree, given log P(word | symbol) as [word, symbol]."""
        if not 0 < len(emissions) <= LONGEST_SENTENCE:
            return -np.inf, None
        root, score = _fill(self._grammar, emissions, self._depth, self._cells, self._sizes, self._best, self._touched)
        return score, self._node(0, len(emissions), root) if root >= 0 else None

    def _node(self, first: int, end: int, place: int) -> Node:
        _, symbol, split, rule, left, right = self._cells.item(first, end, place)
        if end == first + 1:
            return Node(symbol, first, end, first)
        children = self._node(first, split, left), self._node(split, end, right)
        return Node(symbol, first, end, children[self._grammar.rules.item(rule)[3]].head, children)


@step
def _combine(grammar: Grammar, cells: Array, sizes: Array, first: int, end: int, best: Array, touched: Array) -> int:
    """The best way to make each symbol over a span. Returns how many can be made."""
    count, symbols = 0, len(grammar.priors)
    for split in range(first + 1, end):
        for a in range(sizes[first, split]):
            left = cells[first, split, a]
            for b in range(sizes[split, end]):
                right = cells[split, end, b]
                pair = left.symbol * symbols + right.symbol
                for number in range(grammar.firsts[pair], grammar.firsts[pair + 1]):
                    rule = grammar.rules[number]
                    score, entry = left.score + right.score + rule.weight, best[rule.parent]
                    if score > entry.score:
                        touched[count], count = rule.parent, count + (entry.score == -np.inf)
                        entry.score, entry.split, entry.rule, entry.left, entry.right = score, split, number, a, b
    return count


@step
def _keep_best(priors: Array, depth: float, best: Array, touched: Array, count: int, cell: Array) -> int:
    """Moves the most promising into the cell, best first, and leaves `best` clear."""
    top, kept = -np.inf, 0
    for symbol in touched[:count]:
        top = max(top, best[symbol].score + priors[symbol])
    for symbol in touched[:count]:
        promise, place = best[symbol].score + priors[symbol], kept
        if promise > top - depth:
            while place and promise > cell[place - 1].score + priors[cell[place - 1].symbol]:
                if place < len(cell):
                    cell[place] = cell[place - 1]
                place -= 1
            if place < len(cell):
                cell[place] = best[symbol]
                cell[place].symbol, kept = symbol, min(kept + 1, len(cell))
        best[symbol].score = -np.inf
    return kept


@kernel
def _fill(
    grammar: Grammar, emissions: Array, depth: float, cells: Array, sizes: Array, best: Array, touched: Array
) -> tuple[int, float]:
    words = len(emissions)
    for length in range(1, words + 1):
        for first in range(words - length + 1):
            count = _combine(grammar, cells, sizes, first, first + length, best, touched)
            for symbol in range(emissions.shape[1] if length == 1 else 0):
                if emissions[first, symbol] > -np.inf:
                    best[symbol].score, touched[count], count = emissions[first, symbol], symbol, count + 1
            priors = grammar.roots if length == words else grammar.priors
            sizes[first, first + length] = _keep_best(priors, depth, best, touched, count, cells[first, first + length])
    top = cells[0, words, 0]
    return (0, top.score + grammar.roots[top.symbol]) if sizes[0, words] else (-1, -np.inf)
