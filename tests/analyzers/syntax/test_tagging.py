import itertools

import numpy as np
import pytest

from analyzers.syntax.hmm import CANDIDATES, CHOICE, IMPOSSIBLE, SHAPES, Tagger, log_units
from analyzers.syntax.lemmas import forms, lemma
from analyzers.text.tokenizer import tokenize, word_model


def toy_tags(text, words, transitions, emissions):
    """Tags with a small HMM. State 0 is the sentence boundary, and `emissions` is [word, state from 1]."""
    choices = np.zeros((len(words), SHAPES, CANDIDATES), CHOICE)
    choices["emission"] = IMPOSSIBLE
    choices["state"][..., : emissions.shape[1]] = np.arange(1, len(transitions))
    choices["emission"][..., : emissions.shape[1]] = log_units(emissions)[:, None]
    keys = tokenize([" ".join(words)]).tokens.key
    rows = word_model().by_row(keys, np.arange(len(words)), -1, "i4")
    batch = tokenize([text])
    Tagger.of(
        {
            "keys": keys,
            "rows": rows,
            "choices": choices,
            "transitions": log_units(transitions),
            "tags": np.arange(len(transitions), dtype="u1"),
        }
    ).tag(batch)
    return batch.annotations.tag.tolist()


def test_viterbi_on_a_hand_worked_example():
    # noun verb: .5*.3 * .8*.5 * .7 = .042      verb noun: .5*.5 * .2*.7 * .1 = .0035
    # noun noun: .5*.3 * .1*.7 * .1 = .00105    verb verb: .5*.5 * .1*.5 * .7 = .00875
    # Word by word, "fish" is likelier a verb and "sleep" a noun.
    transitions = np.array([[1e-9, 0.5, 0.5], [0.1, 0.1, 0.8], [0.7, 0.2, 0.1]])
    assert toy_tags("fish sleep", ["fish", "sleep"], transitions, np.array([[0.3, 0.5], [0.7, 0.5]])) == [1, 2]


@pytest.mark.parametrize("seed", range(10))
def test_viterbi_finds_the_best_of_all_paths(seed):
    rng, words = np.random.default_rng(seed), ["red", "green", "blue"]
    transitions, emissions, said = rng.dirichlet(np.ones(5), 5), rng.random((3, 4)), rng.integers(3, size=5)

    def score(path):
        states = [0, *path, 0]
        return (
            log_units(transitions)[states[:-1], states[1:]].sum()
            + log_units(emissions)[said, np.subtract(path, 1)].sum()
        )

    line = " ".join(words[word] for word in said)
    found = toy_tags(f"{line}\n{line}", words, transitions, emissions)
    assert score(found[:5]) == score(found[5:]) == max(map(score, itertools.product(range(1, 5), repeat=5)))


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("I like it", "PRP VBP PRP"),
        ("It looks like rain", "PRP VBZ IN NN"),
        ("She was blorfing the zibbles quorkly", "PRP VBD VBG DT NNS RB"),
        ("@ana saw http://example.com 😡", "NNP VBD ADD NFP"),
    ],
)
def test_tags(scorer, text, tags):
    assert [token.tag for token in scorer.explain(text).sentences[0].tokens] == tags.split()


def test_chunks(scorer):
    chunks = scorer.explain("The very old bus has not arrived at my stop and it is really late").sentences[0].chunks
    assert [f"{chunk.type} {chunk.text}" for chunk in chunks] == [
        "NP The very old bus",
        "VP has not arrived",
        "PP at",
        "NP my stop",
        "NP it",
        "VP is",
        "ADJP really late",
    ]


@pytest.mark.parametrize(
    ("word", "tag", "expected"),
    [
        ("saw", "VBD", "see"),
        ("saw", "NN", "saw"),
        ("batteries", "NNS", "battery"),
        ("napping", "VBG", "nap"),
        ("raging", "VBG", "rage"),
        ("worse", "JJR", "bad"),
        ("blorfing", "VBG", "blorf"),
    ],
)
def test_lemmas(word, tag, expected):
    assert lemma(word, tag) == expected


def test_forms_of_a_word():
    assert forms("delayed") == ["delay", "delayed", "delaying", "delays"]
