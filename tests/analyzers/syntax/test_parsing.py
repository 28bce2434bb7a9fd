import random
from functools import cache

import numpy as np
import pytest

from analyzers.syntax.cky import RULE, Chart, Grammar
from analyzers.syntax.parser import ROOT, parser


@pytest.mark.parametrize("seed", range(20))
def test_cky_agrees_with_exhaustive_search(seed):
    rng, symbols = np.random.default_rng(seed), 4
    rules = np.array([(*rng.integers(symbols, size=3), False, np.log(rng.random())) for _ in range(12)], RULE)
    emissions = np.where(rng.random((5, symbols)) < 0.6, np.log(rng.random((5, symbols))), -np.inf).astype("f4")
    roots = np.log(rng.random(symbols))

    @cache
    def every_score(symbol, first, end):
        if end == first + 1:
            return [emissions[first, symbol]]
        own = [rule for rule in rules.tolist() if rule[2] == symbol]
        return [
            weight + a + b
            for left, right, _, _, weight in own
            for split in range(first + 1, end)
            for a in every_score(left, first, split)
            for b in every_score(right, split, end)
            if a + b > -np.inf
        ]

    best = max(
        (score + roots[symbol] for symbol in range(symbols) for score in every_score(symbol, 0, 5)), default=-np.inf
    )
    assert Chart(Grammar.of(rules, np.zeros(symbols), roots), symbols, np.inf).parse(emissions)[0] == pytest.approx(
        best, rel=1e-4
    )


def test_a_tree_and_its_dependencies(scorer):
    assert (
        scorer.explain("The crew lost my bag", trees=True).sentences[0].tree
        == "(S (NP (DT The) (NN crew)) (VP (VBD lost) (NP (PRP$ my) (NN bag))))"
    )
    assert parser().parse(
        Chart(parser().grammar), ["the", "food", "was", "great"], ["DT", "NN", "VBD", "JJ"]
    ).heads == [1, 3, 3, ROOT]


def test_a_sentence_too_long_to_parse_falls_back_to_chunks(scorer):
    words = ["we", "love", "the", "screen", "and"] * 40
    found = parser().parse(Chart(parser().grammar), words, ["PRP", "VBP", "DT", "NN", "CC"] * 40)
    assert (found.root, found.heads[:3], found.heads.count(ROOT)) == (None, [1, ROOT, 3], 1)
    assert {(one.text, one.label) for one in scorer.explain(" ".join(words)).targets} == {("screen", "positive")}


def test_names_are_single_terms(scorer):
    assert scorer.explain("I told Maria Lopez at the Bank of America about my iPhone 15").sentences[0].names == [
        "Maria Lopez",
        "Bank of America",
        "iPhone 15",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Love the screen, hate the battery", {"screen": "positive", "battery": "negative"}),
        (
            "The food was great but the customer service was not good",
            {"food": "positive", "customer service": "negative"},
        ),
        ("The seats and the coffee were awful", {"seats": "negative", "coffee": "negative"}),
        ("Delta is wonderful, unlike horrible Ryanair", {"Delta": "positive", "Ryanair": "negative"}),
        ("The office opens at nine", {}),
    ],
)
def test_targets(scorer, text, expected):
    assert {one.text: one.label for one in scorer.explain(text).targets} == expected


def test_any_text_can_be_explained(scorer):
    rng = random.Random(1)
    pieces = [
        "love ",
        "the ",
        "Bus ",
        "not ",
        "but ",
        ", ",
        ". ",
        "\n",
        " ",
        "#a_b ",
        "@x ",
        "😡",
        "(",
        "\u200d",
        "好",
        "der die das ",
    ]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(14))) for _ in range(500)]
    found = [one.text in row.text and one.text for row in scorer.explain_many(texts, trees=True) for one in row.targets]
    assert len(found) > 50
    assert all(found)
