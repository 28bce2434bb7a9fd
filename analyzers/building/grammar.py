"""Learns the grammar and the CRF chunker from the MASC trees, over our own tagger's view of their words.

The grammar is unlexicalised, with parents marked and short memories, after Klein and Manning,
"Accurate unlexicalized parsing" (2003).
"""

from collections import Counter

import numpy as np
import pycrfsuite

from analyzers.analysis import Annotator
from analyzers.arrays import Array, offsets_of, packed
from analyzers.building.trees import Phrase, chunk_labels
from analyzers.syntax import crf
from analyzers.syntax.cky import RULE
from analyzers.syntax.parser import sentences
from analyzers.syntax.tags import TAGS

OWN_TERMINAL = 6  # uses that give a word a terminal of its own
Tagged = tuple[list[str], list[str]]


def tagged(texts: list[list[str]]) -> list[Tagged]:
    """Sentences that are already cut into words: each word folded, and our tag for the token that it starts with."""
    batch = Annotator().read([" ".join(words) for words in texts])
    list(sentences(batch))
    found = []
    for words, offset in zip(texts, batch.characters.offsets, strict=False):
        starts = offset + offsets_of(np.array([len(word) + 1 for word in words]))[:-1]
        tags = batch.annotations.tag[batch.tokens.start.searchsorted(starts, "right") - 1]
        found.append(([word.lower() for word in words], [TAGS[tag] for tag in tags]))
    return found


class _Counts:
    def __init__(self) -> None:
        self.rules: Counter[tuple[str, str, str, bool]] = Counter()
        self.leaves: list[str] = []

    def add(self, phrase: Phrase, parent: str) -> str:
        """Counts a phrase's rules, made binary from its head outwards, and returns its symbol."""
        chain = [phrase.label]
        while len(phrase.children) == 1:
            phrase = phrase.children[0]
            chain.append(phrase.label)
        label, children, head = phrase.label, phrase.children, phrase.head() if phrase.children else 0
        symbol = f"{'+'.join(chain)}^{parent}"
        if not children:
            self.leaves.append(symbol)
            return symbol
        mark = _mark(phrase)
        symbols = [self.add(child, label) for child in children]
        built, order = symbols[head], [*range(head + 1, len(children)), *range(head - 1, -1, -1)]
        for place in order:
            side = ">" if place > head else "<"
            made = symbol + mark if place == order[-1] else f"@{label}{mark}{side}{children[place].label}"
            self.rules[
                (made, built, symbols[place], False) if place > head else (made, symbols[place], built, True)
            ] += 1
            built = made
        return built


def _mark(phrase: Phrase) -> str:
    """What else about a phrase decides where it can stand."""
    labels = [child.label for child in phrase.children]
    if phrase.label == "VP":
        verb = next((leaf.label for leaf in phrase.leaves() if leaf.label.startswith(("VB", "MD", "TO"))), "")
        return "/finite" if verb in ("VBD", "VBP", "VBZ", "MD") else f"/{verb}"
    if phrase.label == "NP":
        return (
            "/possessive"
            if labels[-1] == "POS"
            else "/flat"
            if all(not child.children for child in phrase.children)
            else ""
        )
    return "/of" if phrase.label == "PP" and phrase.children[0].word == "of" else ""


def grammar_arrays(trees: list[Phrase]) -> dict[str, Array]:
    counts = _Counts()
    roots = Counter(counts.add(tree, "ROOT") for tree in trees)
    uses = Counter(counts.leaves)
    for (parent, *_), count in counts.rules.items():
        uses[parent] += count
    symbols = {symbol: number for number, symbol in enumerate(uses)}  # those of single words come first
    rules = [
        (symbols[left], symbols[right], symbols[parent], head, np.log(count / uses[parent]))
        for (parent, left, right, head), count in counts.rules.items()
    ]
    totals = np.array(list(uses.values()))
    # Social text is often no whole sentence, so any phrase may be the root, at a price.
    rooted = np.array(
        [roots[symbol] + 1e-3 * count * (not symbol.startswith("@")) + 1e-4 for symbol, count in uses.items()]
    )

    seen = [
        pair
        for words, tags in tagged([[leaf.word for leaf in tree.leaves()] for tree in trees])
        for pair in zip(tags, words, strict=True)
    ]
    terminals = [*TAGS, *(f"{tag} {word}" for (tag, word), count in Counter(seen).items() if count >= OWN_TERMINAL)]
    rows, said = {name: row for row, name in enumerate(terminals)}, np.zeros((len(terminals), len(set(counts.leaves))))
    np.add.at(
        said,
        ([rows.get(f"{tag} {word}", rows[tag]) for tag, word in seen], [symbols[leaf] for leaf in counts.leaves]),
        1,
    )
    tag_of, by_tag = [TAGS.index(name.partition(" ")[0]) for name in terminals], np.zeros((len(TAGS), said.shape[1]))
    np.add.at(by_tag, tag_of, said)
    by_tag += 0.5 * said.sum(axis=0) / said.sum()
    chances = said + 3 * (by_tag / by_tag.sum(axis=1, keepdims=True))[tag_of]
    chances /= chances.sum(axis=1, keepdims=True)
    emissions = np.where(chances > 3e-4, np.log(chances / (totals / totals.sum())[: said.shape[1]]), -np.inf)
    return {
        "rules": np.array(rules, RULE),
        "priors": np.log(totals / totals.sum()),
        "roots": np.log(rooted / rooted.sum()),
        "symbols": packed(symbols),
        "terminals": packed(terminals),
        "emissions": emissions.round(1).astype("f2"),
    }


def build_chunker(trees: list[Phrase]) -> None:
    trainer = pycrfsuite.Trainer(params={"c1": 0.3, "c2": 0.3, "max_iterations": 80}, verbose=False)
    for tree, sentence in zip(trees, tagged([[leaf.word for leaf in tree.leaves()] for tree in trees]), strict=True):
        trainer.append(crf.chunk_features(*sentence), chunk_labels(tree))
    trainer.train(str(crf.MODEL))
