import json
import time

import pytest

from streamer import Monitor, MoodwatchError, Scorer
from streamer.scoring import hub
from tests.support import ask, call, eventually, feed, following, post, write

SMALL = "hf:distilbert/distilbert-base-uncased-finetuned-sst-2-english"
TEXTS = [
    "I love it, it is wonderful",
    "This is awful",
    "Nice view, shame about the rain",
    "Not sure it helps",
    "The bus is at ten",
]


@pytest.fixture(autouse=True)
def _two_texts_are_unsure(scorer, monkeypatch):
    sureness = sorted(max(row.probabilities.values()) for row in scorer.score_many(TEXTS))
    monkeypatch.setattr(hub, "UNSURE_BELOW", (sureness[1] + sureness[2]) / 2)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Makes tiny classifiers that always give one of their labels."""
    import torch
    from transformers import AutoTokenizer, DistilBertConfig, DistilBertForSequenceClassification

    def make(labels, answer):
        config = DistilBertConfig(dim=8, n_layers=1, n_heads=1, hidden_dim=8, id2label=dict(enumerate(labels)))
        model, path = DistilBertForSequenceClassification(config), tmp_path_factory.mktemp("model")
        model.classifier.bias.data = 9.0 * (torch.arange(len(labels)) == answer)
        model.save_pretrained(path)
        AutoTokenizer.from_pretrained(SMALL.removeprefix("hf:")).save_pretrained(path)
        return path

    return make


def test_a_model_of_two_labels_from_the_hub(scorer):
    alone, second = Scorer(SMALL), Scorer(SMALL, second_opinion=True)
    assert [row.label for row in alone.score_many([*TEXTS[:2], "我们今天去公园散步"])] == [
        "positive",
        "negative",
        "unrated",
    ]
    for fast, row in zip(scorer.score_many(TEXTS), second.explain_many(TEXTS), strict=True):
        assert (row.scored_by == SMALL) == (max(fast.probabilities.values()) < hub.UNSURE_BELOW)
        assert row.probabilities["neutral"] == pytest.approx(fast.probabilities["neutral"], abs=0.002)
        assert row.score == pytest.approx(second.score(row.text).score, abs=0.002)


@pytest.mark.parametrize(
    ("labels", "label"),
    [
        (["POS", "NEU", "NEG"], "positive"),
        (["LABEL_0", "LABEL_1", "LABEL_2"], "negative"),
        (["Positive", "Negative"], "positive"),
    ],
)
def test_a_folders_labels_are_read_by_their_names_and_its_languages_can_be_given(folder, labels, label):
    rows = Scorer(f"hf:{folder(labels, 0)}@en,zh").score_many(["The bus is at ten", "我们今天去公园散步"])
    assert [row.label for row in rows] == [label] * 2


def test_what_is_no_sentiment_model_names_the_cause(folder, tmp_path):
    with pytest.raises(MoodwatchError, match="has the labels spam, ham"):
        Scorer(folder(["spam", "ham"], 0))
    with pytest.raises(MoodwatchError, match="cannot be loaded"):
        Scorer(tmp_path)
    with pytest.raises(MoodwatchError, match="--model hf:NAME"):
        Scorer(second_opinion=True)


def test_the_store_says_which_model_scored_each_post_and_remembers_the_second_opinion(
    folder, scorer, new_address, tmp_path
):
    db, model = new_address(), folder(["negative", "neutral", "positive"], 1)
    call("run", write(tmp_path / "a.jsonl", map(post, TEXTS[:1])), "--model", model, "--second-opinion", "--db", db)
    call("run", write(tmp_path / "b.jsonl", map(post, TEXTS[1:])), "--db", db)
    unsure = {row.text for row in scorer.score_many(TEXTS) if max(row.probabilities.values()) < hub.UNSURE_BELOW}
    judged = {one["text"]: one["label"] for one in ask("posts", "--db", db) if one["scored_by"].startswith("hf:")}
    assert judged == dict.fromkeys(unsure, "neutral") != {}


def test_a_stream_does_not_wait_for_a_slow_second_opinion(folder, pipe, tmp_path, monkeypatch):
    probabilities = hub._Classifier.probabilities
    monkeypatch.setattr(hub._Classifier, "probabilities", lambda *given: time.sleep(1) or probabilities(*given))
    monkeypatch.setattr(hub, "UNSURE_BELOW", 2)
    slow, posts = Scorer(folder(["negative", "neutral", "positive"], 1), second_opinion=True), feed(25)
    with Monitor(tmp_path / "m.db", create=True) as store, following(store, pipe.path, scorer=slow):
        for one in posts:
            pipe.write(json.dumps(one))
        eventually(lambda: store.status().posts == len(posts))
        assert 0 < sum(one.scored_by.startswith("hf:") for one in store.posts()) < len(posts) / 3
