import csv
import random

import numpy as np
import pytest

from analyzers.learning import LEARNER_NAMES
from analyzers.learning.learners import LEARNERS
from streamer import MoodwatchError, Scorer
from streamer.scoring.user_lexicon import read_user_lexicon
from tests.support import ask, call, feed, post, spawn, write

SPANISH = {
    "negative": ["horrible", "fatal", "muy malo"],
    "neutral": ["normal", "de madera", "azul"],
    "positive": ["genial", "precioso", "muy bueno"],
}


@pytest.fixture
def spanish(tmp_path):
    rng, things = random.Random(1), ["coche", "libro", "hotel", "mercado", "tren", "parque"]
    rows = [
        {
            "text": f"creo que el {rng.choice(things)} de mi {rng.choice(things)} es {rng.choice(SPANISH[label])}",
            "label": label,
        }
        for label in [*SPANISH] * 50
    ]
    return write(tmp_path / "spanish.jsonl", rows)


@pytest.mark.parametrize("learner", ["maxent", "nb", "bernoulli", "knn", "tree", "gzip"])
def test_each_learner_makes_a_model_that_takes_its_language(spanish, tmp_path, learner):
    call("train", spanish, "--learner", learner, "--features", 300, "--output", path := tmp_path / "es.model")
    texts = [
        "creo que el tren de mi parque es precioso",
        "creo que el hotel de mi coche es fatal",
        "I love it",
        "Het is vandaag echt niet zo mooi buiten",
    ]
    rows = Scorer(path).explain_many(texts)
    assert [(row.language, row.label) for row in rows] == [
        ("es", "positive"),
        ("es", "negative"),
        ("en", "positive"),
        ("nl", "unrated"),
    ]
    with np.load(path, allow_pickle=False) as arrays:
        assert all(array.dtype != object for array in arrays.values())


def test_the_stream_routes_posts_by_language(spanish, tmp_path, new_address):
    call("train", spanish, "--output", tmp_path / "es.model")
    call(
        "run",
        write(tmp_path / "mixed.jsonl", [post("creo que el libro es genial"), post("awful")]),
        "--model",
        tmp_path / "es.model",
        "--db",
        db := new_address(),
    )
    assert {row["language"]: row["label"] for row in ask("posts", "--db", db)} == {"es": "positive", "en": "negative"}
    assert "es: es.model" in ask("status", "--db", db)[0]["model"]


def test_adapting_learns_the_new_and_keeps_the_old(tmp_path):
    with (path := tmp_path / "ours.csv").open("w") as file:
        csv.writer(file, delimiter=";").writerows(
            [["Comment", "Sentiment"]]
            + [
                [f"the {thing} was {word} today", label]
                for thing in ("drop", "set", "mix", "solo") * 5
                for word, label in (("filthy", 1), ("tame", 0))
            ]
        )
    call("train", path, "--adapt", "--output", tmp_path / "ours.model")
    rows = Scorer(tmp_path / "ours.model").score_many(
        ["the bass was filthy", "I hate queueing", "The office opens at nine"]
    )
    assert [row.label for row in rows] == ["positive", "negative", "neutral"]


def test_evaluation_figures_by_hand(tmp_path):
    rows = [("I love it", "positive"), ("wonderful", "positive"), ("so great", "negative"), ("I hate it", "negative")]
    (result,) = ask(
        "evaluate",
        write(tmp_path / "four.jsonl", ({"text": text, "label": label} for text, label in rows)),
        "--model",
        "lexicon",
    )
    assert (result["precision"], result["recall"], result["f1"]["positive"]) == (
        {"negative": 1, "positive": 0.6667},
        {"negative": 0.5, "positive": 1},
        0.8,
    )
    assert result["confusion"]["negative"] == {"negative": 1, "neutral": 0, "positive": 1}


def test_learners_are_judged_on_posts_that_they_have_not_seen(spanish, tmp_path):
    rng = random.Random(1)
    noise = write(
        tmp_path / "noise.jsonl", [{"text": one["text"], "label": rng.choice([*SPANISH])} for one in feed(3)] * 2
    )
    (real,), (fake,) = (ask("evaluate", path, "--learner", "maxent", "--folds", 3) for path in (spanish, noise))
    assert (real["posts"], real["accuracy"]) == (150, 1)
    assert "genial" in real["features"]["positive"]
    assert fake["accuracy"] < 0.45
    assert "learner knn" in call("evaluate", spanish, "--learner", "knn")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,score\na,1\n", "no label column"),
        ("text,label\na,positive\nb,positive\n", "only positive"),
        ("words,label\na,positive\n", "no text among the columns"),
        ("text,label\na,positive\nb,spam\n", "line 3: the label 'spam'"),
    ],
)
def test_a_bad_labelled_file_names_the_cause(tmp_path, content, cause):
    (tmp_path / "bad.csv").write_text(content)
    with pytest.raises(MoodwatchError, match=cause):
        call("train", tmp_path / "bad.csv", "--output", tmp_path / "m.model")


def test_a_damaged_model_names_the_cause(spanish, tmp_path):
    call("train", spanish, "--output", path := tmp_path / "es.model")
    whole = path.read_bytes()
    with np.load(path) as arrays:
        np.savez(tmp_path / "short.npz", **dict(arrays) | {"weights": arrays["weights"][:3]})
        np.savez(tmp_path / "pickled.npz", **dict(arrays) | {"bias": np.array([{}], object)})
    for damaged in (
        b"",
        whole[:500],
        whole[:300] + bytes(50) + whole[350:],
        (tmp_path / "short.npz").read_bytes(),
        (tmp_path / "pickled.npz").read_bytes(),
    ):
        path.write_bytes(damaged)
        with pytest.raises(MoodwatchError, match="damaged"):
            Scorer(path)


@pytest.mark.parametrize(
    "content",
    [
        "sick, 3\non fire, -1.5\n",
        '\ufeffOur words\nWord;Valence\r\n\r\nsick;3\r\n"on fire";-1,5\r\n;\r\n',
        "# ours\nsick\t+3\t0.5\non fire -1.5",
    ],
)
def test_a_lexicon_file_however_it_was_typed(tmp_path, content):
    (tmp_path / "words.txt").write_text(content, encoding="utf-8")
    assert read_user_lexicon(tmp_path / "words.txt") == {"sick": 3, "on fire": -1.5}


@pytest.mark.parametrize("content", ["sick, 3\nmid\n", "sick, 30\n", ""])
def test_a_bad_lexicon_file_is_refused(tmp_path, content):
    (tmp_path / "words.txt").write_text(content)
    with pytest.raises(MoodwatchError, match="-4 to 4"):
        read_user_lexicon(tmp_path / "words.txt")


def test_training_overwrites_a_model_and_nothing_else(spanish, tmp_path):
    call("run", spanish, "--db", store := tmp_path / "m.db")
    for precious in (store, spanish):
        before = precious.read_bytes()
        assert (spawn("train", spanish, "-o", precious).returncode, precious.read_bytes()) == (2, before)
    for _ in range(2):
        call("train", spanish, "-o", tmp_path / "es.model")


def test_a_model_judged_on_its_own_examples_is_flagged(spanish, tmp_path):
    call("train", spanish, "-o", model := tmp_path / "es.model")
    others = [{"text": f"el gato es {words[0]}", "label": label} for label, words in SPANISH.items()]
    files = spanish, write(tmp_path / "others.jsonl", others)
    assert ["too good" in spawn("evaluate", path, "--model", model).stderr for path in files] == [True, False]


def test_the_command_offers_every_learner():
    assert list(LEARNER_NAMES) == [*LEARNERS, "adapt"]
