import random

import pytest

from analyzers.text.tokenizer import tokenize
from analyzers.text.tokens import HASHTAG_WORD

PIECES = [
    *"ab Z9 .,!?'’#@_-:;()/&\n\t",
    "n't",
    "http://",
    "www.",
    "😡",
    "👍🏽",
    "\u200d",
    "\ufe0f",
    "🇫",
    "好",
    "é",
    "\u0301",
    "İ",
    "\ud83d",
    "\0",
    "love",
    "Mr.",
    ":)",
]


def pieces(text):
    batch = tokenize([text])
    return [
        text[start:end]
        for start, end, kind in zip(batch.tokens.start, batch.tokens.end, batch.tokens.kind, strict=True)
        if kind != HASHTAG_WORD
    ]


def random_texts(seed, count=1500):
    rng = random.Random(seed)
    return ["".join(rng.choices(PIECES, k=rng.randrange(25))) for _ in range(count)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I don't know, it’s Ana's", "I do n't know , it ’s Ana 's"),
        ("cant wait, gonna go", "ca nt wait , gon na go"),
        (
            "see https://example.com/a?b=1, or (www.example.org).",
            "see https://example.com/a?b=1 , or ( www.example.org ) .",
        ),
        ("mail ana@example.com or @ana@example.social's bot", "mail ana@example.com or @ana@example.social 's bot"),
        ("#one#two #1 c++ node.js", "#one #two # 1 c++ node.js"),
        ("train😡😡 👨‍👩‍👧🇫🇷🇩🇪 ❤️", "train 😡 😡 👨‍👩‍👧 🇫🇷 🇩🇪 ❤️"),
        ("nice :))) <3 two:planning (so far):", "nice :))) <3 two : planning ( so far ) :"),
        ("$3.50 at 8:15pm on 1/2/2026?!", "$ 3.50 at 8:15 pm on 1/2/2026 ?!"),
        ("well-known e-mail &amp; Dr. No", "well - known e-mail &amp; Dr. No"),
        ("привет, 今日は", "привет , 今 日 は"),
    ],
)
def test_tokens(text, expected):
    assert pieces(text) == expected.split()


@pytest.mark.parametrize(
    ("text", "openers"),
    [
        ('It works. "Does it?" yes', ["it", '"', "yes"]),
        ("Ask Mr. Lee... or not", ["ask"]),
        ("so good 😍 Thanks all\nbye", ["so", "thanks", "bye"]),
        ("Great! 😍 really", ["great", "really"]),
    ],
)
def test_sentences(text, openers):
    batch = tokenize([text])
    assert batch.spellings(batch.tokens.opens_sentence) == openers


def test_tokens_are_slices_that_cover_all_but_the_spaces():
    for text in random_texts(1):
        found = pieces(text)
        assert "".join(found) == "".join(text.split()), ascii(text)
        assert all(found)


def test_a_text_is_cut_the_same_in_any_company():
    texts = random_texts(2, 400)
    together = tokenize(texts)
    for text, first, last in zip(texts, together.starts, together.ends, strict=True):
        alone = tokenize([text]).tokens
        for column in ("key", "word", "kind", "casing", "opens_sentence"):
            assert getattr(together.tokens, column)[first:last].tolist() == getattr(alone, column).tolist(), ascii(text)
        assert first == last or alone.opens_sentence[0]


def test_stretched_and_fancy_words_are_the_plain_word():
    words = tokenize(["good GOOOOD 𝐠𝐨𝐨𝐝", "so sooooo"]).tokens.word.tolist()
    assert words == [words[0]] * 3 + [words[3]] * 2
    assert min(words) > 0


@pytest.mark.parametrize("piece", ["?", "a.", "a@", "#a", "@a.", "1-", "a'", ":)", "but ", "not ", "used to "])
def test_the_longest_text_of_one_pattern_is_read(scorer, piece):
    assert scorer.score("see https://example.com/" + piece * (60_000 // len(piece))).label


@pytest.mark.parametrize(
    ("hashtag", "words"),
    [
        ("#worstserviceever", "worst service ever"),
        ("#IceCream2026", "ice cream 2026"),
        ("#love", "love"),
        ("#so_tired", "so tired"),
        ("#ExpertsExchange", "experts exchange"),
    ],
)
def test_hashtags_are_split(scorer, hashtag, words):
    assert scorer.explain(hashtag).sentences[0].tokens[0].words == words.split()
