"""The MASC trees: reading them, finding their heads, and flattening them into chunks."""

import gzip
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

_DROPPED = ("-NONE-", "CODE", "SU", "EDITED")
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_NOUNS = ("NN", "NNS", "NNP", "NNPS", "NML", "PRP", "WP", "EX")
# For each phrase, the labels to look for, best first. Content words are heads, as in Universal Dependencies.
_HEADS = {
    "S": "VP S PRD SINV SBAR SQ FRAG ADJP NP",
    "SINV": "VP PRD S VBZ VBD VBP",
    "SQ": "VP PRD SQ",
    "SBAR": "S SQ SINV SBAR FRAG",
    "SBARQ": "SQ S SBARQ",
    "VP": "VP PRD VB VBD VBG VBN VBP VBZ MD ADJP NP",
    "PP": "NP S SBAR PP ADJP ADVP",
    "WHPP": "WHNP",
    "ADJP": "JJ JJR JJS ADJP VBN VBG NN RB",
    "ADVP": "RB RBR ADVP",
    "QP": "$ CD",
    "FRAG": "NP ADJP VP S PP",
    "PRN": "S NP PP SINV",
}
CHUNKED = ("NP", "VP", "ADJP", "PP", "ADVP", "SBAR", "PRT")


class Phrase(NamedTuple):
    label: str
    children: list["Phrase"]
    word: str = ""
    is_predicate: bool = False

    def leaves(self) -> list["Phrase"]:
        return [leaf for child in self.children for leaf in child.leaves()] if self.children else [self]

    def head(self) -> int:
        labels = [child.label for child in self.children]
        if self.label in ("NP", "NML", "WHNP"):  # the last noun of the first conjunct
            end = next((place for place, label in enumerate(labels) if place and label in ("CC", ",")), len(labels))
            nouns = [place for place in range(end) if labels[place] in _NOUNS]
            return nouns[-1] if nouns else labels.index("NP") if "NP" in labels else end - 1
        for wanted in _HEADS.get(self.label, "").split():
            for place, child in enumerate(self.children):
                if child.label == wanted or (wanted == "PRD" and child.is_predicate and self._has_copula()):
                    return place
        return next((place for place, label in enumerate(labels) if label[0].isalpha()), 0)

    def _has_copula(self) -> bool:
        return any(
            child.word.lower() in ("be", "is", "are", "was", "were", "am", "been", "being", "'s", "'re", "'m")
            for child in self.children
        )


def _read(pieces: Iterator[str], label: str) -> Phrase | None:
    children, word = [], ""
    while (piece := next(pieces)) != ")":
        if piece != "(":
            word = _BRACKETS.get(piece, piece)
        elif child := _read(pieces, next(pieces)):
            children.append(child)
    plain = label if label.startswith("-") else re.split("[-=]", label)[0]
    return Phrase(plain, children, word, "-PRD" in label) if (children or word) and plain not in _DROPPED else None


def masc(data: Path) -> tuple[list[Phrase], list[Phrase]]:
    """The trees to learn from, and the tenth that is held out, in runs so that neighbours stay together."""
    text = gzip.decompress((data / "syntax" / "masc.trees.mrg.gz").read_bytes()).decode()
    pieces = iter(re.findall(r"[()]|[^\s()]+", re.sub(r"\(\s*\(", "(ROOT (", text)))
    roots = [_read(pieces, next(pieces)) for _ in pieces]
    trees = [root.children[0] for root in roots if root]
    return [tree for number, tree in enumerate(trees) if number // 50 % 10], [
        tree for number, tree in enumerate(trees) if not number // 50 % 10
    ]


def chunk_labels(tree: Phrase) -> list[str]:
    """As CoNLL-2000 derived them: a word's chunk is its nearest phrase, and nested verb phrases are one."""

    def owners(phrase: Phrase, owner: Phrase) -> Iterator[Phrase | None]:
        for child in phrase.children:
            if not child.children:
                yield owner if child.label[0].isalpha() or child.label == "$" else None
            elif child.label in ("NML", "QP", "WHADJP") or (
                child.label == "ADJP" and owner.label == "NP" and child is not phrase.children[-1]
            ):
                yield from owners(child, owner)
            else:
                joins = owner.label == "VP" and (
                    child.label in ("VP", "S") or (child.label == "ADVP" and phrase.children[-1].label == "VP")
                )
                yield from owners(child, owner if joins else child)

    labels: list[str] = []
    words = zip(owners(Phrase("ROOT", [tree]), tree), tree.leaves(), strict=True)
    for _, group in groupby(words, lambda pair: id(pair[0])):
        run = list(group)
        kind = run[0][0].label.removeprefix("WH") if run[0][0] else ""
        for place, (_, leaf) in enumerate(run):
            is_outside = kind not in CHUNKED or (leaf.label == "CC" and place in (0, len(run) - 1))
            labels.append("O" if is_outside else f"{'I' if place and leaf.label != 'POS' else 'B'}-{kind}")
    # A possessive ending opens the noun phrase that follows it.
    return [
        "I-NP" if place and leaf.label == "POS" and label == "B-NP" else label
        for place, (leaf, label) in enumerate(zip([tree, *tree.leaves()], labels, strict=False))
    ]
