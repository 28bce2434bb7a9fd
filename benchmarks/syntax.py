"""Chunks, brackets and dependencies against treebanks, from the treebanks' words and our own tags."""

import argparse
import gzip
from collections import Counter
from pathlib import Path

import numpy as np

from analyzers.building.grammar import tagged
from analyzers.building.trees import masc
from analyzers.syntax import chunker as automaton
from analyzers.syntax.cky import Chart
from analyzers.syntax.crf import spans_of
from analyzers.syntax.parser import chunker, parser
from analyzers.syntax.tags import TAGS
from analyzers.text.tokenizer import tokenize

PUNCTUATION = {".", ",", ":", "``", "''"}


def f1(pairs):
    return (
        200
        * sum((gold & ours).total() for gold, ours in pairs)
        / sum(gold.total() + ours.total() for gold, ours in pairs)
    )


def blocks(path):
    text = gzip.decompress(path.read_bytes()).decode().strip()
    return [
        [
            line.split("\t" if "\t" in line else " ")
            for line in block.split("\n")
            if not line.startswith("# ") or len(line) < 10
        ]
        for block in text.split("\n\n")
    ]


def finite_state_chunks(tags):
    batch = tokenize(["word " * len(tags)])
    batch.annotations.tag[:] = [TAGS.index(tag) for tag in tags]
    automaton.chunk(batch)
    labels = zip(batch.annotations.chunk, batch.annotations.opens_chunk, strict=True)
    return spans_of([f"{'IB'[int(opens)]}-{automaton.CHUNKS[kind]}" if kind else "O" for kind, opens in labels])


def brackets(tree, places, first=0):
    """Labelled spans of either kind of tree, counted in words that are not punctuation, and where the tree ends."""
    if not isinstance(tree.children, list) or not tree.children:
        return Counter(), first + 1
    found, end = Counter(), first
    for child in tree.children:
        inner, end = brackets(child, places, end)
        found += inner
    return found + Counter([(tree.label.replace("PRT", "ADVP"), places[first], places[end])]), end


def bracket_f1(trees, grammar):
    chart, pairs = Chart(grammar.grammar), []
    for tree, sentence in zip(trees, tagged([[leaf.word for leaf in tree.leaves()] for tree in trees]), strict=True):
        places = np.cumsum([0] + [leaf.label not in PUNCTUATION for leaf in tree.leaves()])
        root = grammar.parse(chart, *sentence).root
        ours = grammar.trees(root) if root else []
        whole = ours[0] if len(ours) == 1 else tree._replace(label="X", children=ours)
        pairs.append((len(places) - 1, brackets(tree, places)[0], brackets(whole, places)[0]))
    return [f1([pair for length, *pair in pairs if length <= most]) for most in (40, 1000)]


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    data = arguments.parse_args().data
    conll = blocks(data / "syntax/conll2000.test.txt.gz")
    sentences = tagged([[row[0] for row in rows] for rows in conll])
    for name, chunks in (("finite-state", lambda _, tags: finite_state_chunks(tags)), ("CRF", chunker().chunks)):
        pairs = [
            (spans_of([row[2] for row in rows]), chunks(*sentence))
            for rows, sentence in zip(conll, sentences, strict=True)
        ]
        kept = [[Counter(span for span in spans if span[0] in automaton.CHUNKS) for spans in pair] for pair in pairs]
        print(f"chunk F1, {name}: {f1(kept):.1f}")
    print("bracket F1, up to 40 words and all: {:.1f}, {:.1f}".format(*bracket_f1(masc(data)[1], parser())))
    ewt = [[row for row in rows if row[0].isdigit()] for rows in blocks(data / "syntax/ewt.test.conllu.gz")]
    chart = Chart(parser().grammar)
    parses = (parser().parse(chart, *sentence) for sentence in tagged([[row[1] for row in rows] for rows in ewt]))
    right = [
        int(row[6]) - 1 == head
        for rows, parse in zip(ewt, parses, strict=True)
        for row, head in zip(rows, parse.heads, strict=True)
        if row[3] != "PUNCT"
    ]
    print(f"unlabelled attachment: {100 * np.mean(right):.1f}")


if __name__ == "__main__":
    main()
