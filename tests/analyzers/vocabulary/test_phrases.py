import random

import numpy as np
import pytest

from analyzers.text.tokenizer import tokenize
from analyzers.vocabulary.campaigns import looks_copied
from analyzers.vocabulary.ngrams import Grams, NgramModel, good_turing
from analyzers.vocabulary.phrases import find_phrases
from tests.support import THINGS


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
