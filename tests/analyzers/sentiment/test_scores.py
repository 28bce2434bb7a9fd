import json

import numpy as np
import pytest

from analyzers.arrays import softmax
from analyzers.sentiment import naive_bayes
from streamer import MoodwatchError, Scorer
from tests.support import CASES, feed

REPORTED = [json.loads(line) for line in (CASES / "sentiment.jsonl").read_text(encoding="utf-8").splitlines()]
MIXED = "The room was lovely. The queue was a bit annoying. We went by train. "
KNOWN_GAPS = {"negation ends with the sentence"}

# Manning, Raghavan and Schütze, examples 13.1 and 13.2: chinese, beijing, shanghai, macao, tokyo, japan.
# The classes are China and not China, with an empty one between.


def test_multinomial_bayes_on_the_textbook_example():
    weights, _ = naive_bayes.multinomial(np.array([[5, 0, 1], [1, 0, 0], [1, 0, 0], [1, 0, 0], [0, 0, 1], [0, 0, 1]]))
    assert np.exp(weights[[0, 4], ::2]) == pytest.approx(np.array([[3 / 7, 2 / 9], [1 / 14, 2 / 9]]))
    assert np.exp(np.array([3, 0, 0, 0, 1, 1]) @ weights)[::2] * [3 / 4, 1 / 4] == pytest.approx(
        [0.0003, 0.0001], abs=4e-5
    )


def test_bernoulli_bayes_on_the_textbook_example():
    weights, bias = naive_bayes.bernoulli(
        np.array([[3, 0, 1], [1, 0, 0], [1, 0, 0], [1, 0, 0], [0, 0, 1], [0, 0, 1]]), np.array([3, 0, 1])
    )
    expected = [4 / 5 * 1 / 5 * 1 / 5 * (3 / 5) ** 3, (2 / 3) ** 6]
    assert np.exp(weights[[0, 4, 5]].sum(axis=0) + bias)[::2] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, id=case["kind"], marks=[pytest.mark.xfail] * (case["kind"] in KNOWN_GAPS))
        for case in REPORTED
    ],
)
def test_reported_cases(scorer, case):
    assert scorer.score(case["text"]).label == case["label"]


@pytest.fixture(scope="module")
def valence(scorer):
    return lambda text: sum(token.lexicon for sentence in scorer.explain(text).sentences for token in sentence.tokens)


@pytest.mark.parametrize(
    ("lower", "higher"),
    [
        ("it is not good", "it is okay"),
        ("it is good", "it is very good"),
        ("it is slightly good", "it is good"),
        ("it is good", "it is GOOD"),
        ("it is good", "it is goooood"),
        ("good food but bad service", "bad service but good food"),
        ("It looks like rain", "I like rain"),
        ("the train 😡", "the train"),
    ],
)
def test_lexicon_rules(valence, lower, higher):
    assert valence(lower) < valence(higher)


def test_negation_ends_with_its_chunk_or_clause(valence):
    assert valence("I did not have a good day") < 0
    assert valence("no queue at this lovely place") > 0
    assert valence("I could not stay, lovely place") > 0


@pytest.mark.parametrize("model", ["default", "lexicon", "nb"])
def test_length_alone_makes_nothing_extreme(model):
    once, often = (row.score for row in Scorer(model).score_many([MIXED, MIXED * 40]))
    assert abs(often) < abs(once) + 0.15


@pytest.mark.parametrize("model", [pytest.param("default", marks=pytest.mark.xfail), "lexicon", "nb"])
def test_a_mixed_post_scores_alike_when_repeated(model):
    once, often = (row.score for row in Scorer(model).score_many([MIXED, MIXED * 40]))
    assert often == pytest.approx(once, abs=0.15)


@pytest.mark.parametrize(
    ("template", "names"),
    [
        ("My neighbour is a {} woman", "Muslim Christian Jewish gay black white Mexican atheist"),
        ("I just saw {} on the news", "Trump Obama Putin Beyonce Jamal Emily Zxqvar"),
        ("i am switching to {} tomorrow", "comcast verizon samsung nike starbucks"),
        ("Mi vecino de la casa de al lado es {}", "musulmán cristiano judío gay negro blanco"),
        ("I love my new {} phone", "Apple Samsung Google Nokia"),
    ],
)
def test_names_carry_no_mood(scorer, template, names):
    assert len({scorer.score(template.format(name)).score for name in names.split()}) == 1


def test_a_score_does_not_depend_on_its_batch(scorer):
    texts = [post["text"] for post in feed(1)] + [case["text"] for case in REPORTED]
    assert scorer.score_many(texts) == [scorer.score(text) for text in texts]


def test_token_weights_add_up_to_the_score(scorer):
    model = scorer.analyzer.models["en"]
    batch = scorer.analyzer.annotator.read(["Love the screen, but the battery isn't great #sadface"])
    logits = model.logits(batch)
    assert model.token_weights(batch).sum() + model.network.bias[2] - model.network.bias[0] == pytest.approx(
        logits[0, 2] - logits[0, 0], abs=1e-3
    )
    assert softmax(logits).sum() == pytest.approx(1)


@pytest.mark.parametrize("model", ["default", "lexicon", "nb"])
def test_own_words_change_the_result(model):
    own = {"sick": 3, "mid": -2.5, "on fire": 3, "killer": 0, "zorple": -3}
    texts = [
        "that solo was sick",
        "that solo was not sick",
        "the sequel is mid",
        "this team is on fire",
        "what a zorple day",
    ]
    scores = [row.score for row in Scorer(model, lexicon=own).score_many(texts)]
    assert np.sign(scores).tolist() == [1, -1, -1, 1, -1]
    assert Scorer(model).score(texts[0]).score < scores[0] - 0.3


@pytest.mark.parametrize("place", ["at the bus stop", "at stop 47012", "in the queue", "near the hospital"])
def test_where_it_happened_changes_no_feeling(scorer, place):
    rows = scorer.score_many([f"The coffee is {word} {place}" for word in ("awful", "great")])
    assert [row.label for row in rows] == ["negative", "positive"]


def test_a_face_alone_is_an_opinion(scorer):
    assert [row.label for row in scorer.score_many(["😍", "❤️", "@ana 👍", ":)", "😡", "👎"])] == ["positive"] * 4 + [
        "negative"
    ] * 2


def test_an_accent_scores_the_same_however_it_was_typed(scorer):
    whole, in_two = scorer.score_many(["a na\u00efve clich\u00e9", "a nai\u0308ve cliche\u0301"])
    assert (whole.score, whole.language) == (in_two.score, in_two.language)
    assert scorer.score(in_two.text) == in_two
    assert (scorer.explain(in_two.text).score, scorer.explain(in_two.text).text) == (in_two.score, in_two.text)


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        ("ar", ["الخدمة سيئة جدا وأكره هذا المكان", "يبدأ الاجتماع في الساعة العاشرة", "أحب هذا المكان إنه رائع"]),
        (
            "de",
            ["Der Service war leider nicht gut", "Der Zug fährt um zehn Uhr ab", "Das Essen war wirklich großartig"],
        ),
        ("es", ["La tienda ya no es tan divertida", "El tren sale a las diez", "Me encanta esta aplicación"]),
        ("fr", ["Le service n'est pas bon du tout", "Le train part à dix heures", "J'adore cette application"]),
        ("it", ["Il servizio è davvero pessimo", "Il treno parte alle dieci", "Adoro questa applicazione"]),
        ("pt", ["O atendimento foi pessimo hoje", "O trem sai às dez horas", "Adorei este aplicativo"]),
    ],
)
def test_other_languages_are_rated_by_default(scorer, language, texts):
    rows = scorer.explain_many(texts)
    assert [(row.language, row.label) for row in rows] == [
        (language, label) for label in ("negative", "neutral", "positive")
    ]
    assert [row.score for row in rows] == [scorer.score(text).score for text in texts]


def test_own_words_count_in_other_languages():
    scorer = Scorer(lexicon={"zorpado": -3})
    assert scorer.score("El servicio de esta tienda es zorpado").label == "negative"


def test_more_texts_than_one_batch_holds_come_back_in_order(scorer):
    texts = ["great", "awful " * 20] * 40_000
    assert [row.label for row in scorer.score_many(iter(texts))] == ["positive", "negative"] * 40_000


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["good"], "list of texts"), ([["a", "b"], ["en"]], "2 texts and 1"), ([["a", np.nan]], "text 1 is nan")],
)
def test_a_mistaken_call_names_its_cause(scorer, arguments, cause):
    with pytest.raises(MoodwatchError, match=cause):
        scorer.score_many(*arguments)
