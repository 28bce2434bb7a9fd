import pytest


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Het pakket is vandaag bij mijn buurman afgegeven", "nl"),
        ("今日はとてもいい天気ですね", "ja"),
        ("Сегодня очень хорошая погода на улице", "ru"),
        ("Habari za asubuhi, leo nimefurahi sana kukuona tena rafiki yangu", "sw"),
    ],
)
def test_languages_with_no_model_are_unrated(scorer, text, language):
    row = scorer.score(text)
    assert (row.language, row.label, row.score) == (language, "unrated", None)


@pytest.mark.parametrize("text", ["no", "ugh", "lmaooo bruh", "😍😍", "tbh idk fr", "gr8 m8", "@ana 👍", ""])
def test_short_and_slangy_english_is_rated(scorer, text):
    assert scorer.score(text).score is not None


def test_a_batch_of_single_letters_is_identified(scorer):
    assert scorer.score_many([*"cde"] * 50) == [scorer.score(letter) for letter in "cde"] * 50


def test_the_language_that_the_source_states_is_believed(scorer):
    assert [row.language for row in scorer.score_many(["so good"] * 3, ["de-AT", "", "qme"])] == ["de", "en", "en"]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("الطقس جميل جدا اليوم في المدينة", "ar"),
        ("امروز هوا خیلی خوب است و من خوشحالم", "fa"),
        ("Сьогодні дуже гарна погода, і я щасливий", "uk"),
        ("今天天气很好，我们去公园散步", "zh"),
        ("오늘 날씨가 정말 좋네요", "ko"),
        ("วันนี้อากาศดีมาก", "th"),
        ("आज मौसम बहुत अच्छा है", "hi"),
        ("Mae'r tywydd yn hyfryd heddiw, diolch yn fawr i chi gyd", "cy"),
        ("ᚠᚢᚦᚨᚱᚲ", "und"),
    ],
)
def test_letters_tell_the_languages_that_the_word_model_lacks(scorer, text, language):
    assert [row.language for row in scorer.score_many([text, f"{text} " * 300])] == [language] * 2
