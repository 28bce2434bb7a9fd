import random

import numpy as np
import pytest

from analyzers.search.query_parser import QueryError, parse
from analyzers.text.tokenizer import tokenize
from analyzers.vocabulary.drivers import looks_copied
from analyzers.vocabulary.ngrams import Grams, NgramModel, good_turing
from analyzers.vocabulary.phrases import find_phrases
from tests.support import THINGS


@pytest.mark.parametrize(
    ("query", "place", "problem"),
    [
        ('bag "lost and', 5, "quote is never closed"),
        ("(a OR b", 1, "bracket is never closed"),
        ("a b)", 4, "closes nothing"),
        ("a OR", 5, "missing"),
        ("a AND OR b", 7, "missing"),
        ("lang:english", 1, "two-letter"),
        ("bag -lost", 5, "NOT"),
        ("*", 1, "first letters"),
        ('""', 1, "empty"),
        ("(" * 100 + "a", 34, "nested"),
    ],
)
def test_a_bad_query_is_pointed_at(query, place, problem):
    with pytest.raises(QueryError, match=f"character {place}: .*{problem}"):
        parse(query)


def test_any_query_parses_or_gets_a_message():
    rng = random.Random(1)
    pieces = [*'ab ()"*#@:-“', " OR ", " AND ", " NOT ", "author:", "lang:", "😡", "\u200d", "\0", "http://"]
    outcomes = set()
    for _ in range(3000):
        try:
            outcomes.add(type(parse("".join(rng.choices(pieces, k=rng.randrange(9))))))
        except QueryError:
            outcomes.add(QueryError)
    assert len(outcomes) >= 6


def model_of(texts):
    return NgramModel(Grams.of(tokenize(texts)))


def test_laplace_smoothing_by_hand():
    model = model_of(["tea tea tea milk"])
    assert dict(zip(model.grams.words, model.unigrams(), strict=True)) == pytest.approx({"tea": 4 / 6, "milk": 2 / 6})


def test_good_turing_by_hand():
    # With nothing seen six times, a count c becomes (c + 1) * N(c + 1) / N(c).
    counts = np.repeat([1, 2, 3, 9], [100, 20, 8, 1])
    assert np.unique(good_turing(counts))[[0, 1, 3]] == pytest.approx([2 * 20 / 100, 3 * 8 / 20, 9])


@pytest.mark.parametrize("context", ["", "new", "new york", "old york", "never seen"])
def test_backing_off_leaves_every_word_a_chance(context):
    chances = model_of(["new york city", "new york state", "new york city hall", "old town"]).next_words(
        context.split()
    )
    assert chances.sum() == pytest.approx(1)
    assert chances.min() > 0


def test_phrases_are_found_whole():
    rng = random.Random(1)
    texts = [
        " ".join(rng.choices(THINGS, k=6) + ["new york city"] * (n % 9 == 0) + rng.choices(THINGS, k=2))
        for n in range(900)
    ]
    assert [phrase.term for phrase in find_phrases(model_of(texts), 10)] == ["new york city"]


def test_a_campaign_compresses_too_well():
    rng = random.Random(1)
    varied = [" ".join("".join(rng.choices("etaoinshr", k=5)) for _ in range(12)) for _ in range(120)]
    assert looks_copied([f"Never buy from this shop, they cheat everyone, number {n}" for n in range(60)], varied)
    assert not looks_copied(varied[:60], varied[60:])
