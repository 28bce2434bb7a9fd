import pytest

from streamer import MoodwatchError, Scorer
from streamer.store import models
from tests.support import START, ask, call, feed, post, write

ZORPY = [
    post(f"The {thing} was {word}", START + number)
    for number, (thing, word) in enumerate(
        (thing, word)
        for thing in "bus tram cafe park shop film lift road pier mall gate desk room seat menu queue map app".split()
        for word in ("zorpy", "blergy")
    )
]


def test_every_command_uses_the_stores_models_and_lexicon_until_given_others(new_address, tmp_path):
    db, words, model = new_address(), tmp_path / "words.csv", tmp_path / "es.model"
    words.write_text("zorpy,3")
    labelled = [
        {"text": f"el {word} de {n}", "label": label}
        for n in range(9)
        for word, label in (("tren", "pos"), ("metro", "neg"))
    ]
    call("train", write(tmp_path / "es.jsonl", labelled), "--language", "es", "-o", model)
    call("run", write(tmp_path / "a.jsonl", ZORPY[:2]), "--lexicon", words, "--model", model, "--db", db)
    described = ask("status", "--db", db)[0]["model"]
    words.unlink()
    model.unlink()
    call("run", write(tmp_path / "b.jsonl", [*ZORPY[2:], post("el metro de la ciudad", language="es")]), "--db", db)
    call("rescore", "--db", db)
    assert ask("status", "--db", db)[0]["model"] == described
    assert {one["label"] for one in ask("posts", "zorpy", "--db", db)} == {"positive"}
    assert [(one["label"], one["scored_by"][:8]) for one in ask("posts", "metro", "--db", db)] == [
        ("negative", "es.model")
    ]
    assert [ask(command, "It was zorpy", "--db", db)[0]["label"] for command in ("score", "explain")] == [
        "positive"
    ] * 2
    call("rescore", "--lexicon", "none", "--db", db)
    assert ask("status", "--db", db)[0]["model"] == described.rpartition(", own words")[0]
    call("rescore", "--model", "default", "--db", db)
    assert ask("status", "--db", db)[0]["model"] == Scorer().description


def test_a_run_without_the_last_options_resets_no_baseline(store, tmp_path):
    store.run(write(tmp_path / "a.jsonl", ZORPY[:2]), scorer=Scorer(lexicon={"zorpy": 3}))
    store.run(write(tmp_path / "b.jsonl", ZORPY[2:]))
    assert (models.changes(store.db), store.scorer().score("so zorpy").label) == ([], "positive")


def test_a_correction_holds_for_good_and_every_count_follows(store, tmp_path):
    store.run(path := write(tmp_path / "feed.jsonl", feed(3)))
    chosen, (before,) = next(store.posts("label:positive")), store.mood(by="day")
    corrected = store.correct(chosen.id, "negative")
    assert (corrected.label, corrected.score, corrected.scored_by) == ("negative", -1, "correction")
    for change in (lambda: None, lambda: store.rescore(Scorer()), lambda: store.run(path, tz="+01:00")):
        change()
        assert store.post(chosen.id) == corrected
        assert corrected in store.posts("label:negative")
        for (after,) in (store.mood(by="day"), store.mood("stop", by="day")):
            assert (after.negative, after.positive) == (before.negative + 1, before.positive - 1)
    with pytest.raises(MoodwatchError, match="no post"):
        store.correct("missing", "neutral")


def test_training_on_corrections_says_how_it_does_on_ones_held_out(store, tmp_path):
    store.load(ZORPY)
    with pytest.raises(MoodwatchError, match="--sort unsure"):
        store.train_on_corrections(tmp_path / "ours.model")
    for one in ZORPY:
        store.correct(one["id"], "positive" if "zorpy" in one["text"] else "negative")
    default, adapted = store.train_on_corrections(tmp_path / "ours.model")
    assert (default.accuracy < 0.6, adapted.accuracy > 0.8, adapted.posts) == (True, True, len(ZORPY))
    assert "held out" in call("train", "--adapt", "--corrections", "-o", tmp_path / "ours.model", "--db", store.address)
    assert Scorer(tmp_path / "ours.model").score("The ferry was blergy").score < -0.3


def test_the_posts_that_the_model_is_least_sure_of_come_first(store, scorer):
    texts = [
        "I love it, it is wonderful",
        "The bus is at ten",
        "Nice view, shame about the rain",
        "This is awful",
        "Not sure it helps",
    ]
    store.load(map(post, texts))
    sureness = [max(scorer.score(one.text).probabilities.values()) for one in store.posts(sort="unsure")]
    assert max(sureness[:2]) < min(sureness[2:])
