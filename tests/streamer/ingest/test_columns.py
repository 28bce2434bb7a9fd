import csv
import io
import json
import random

import pytest

from streamer import MoodwatchError, inspect
from streamer.model.mending import all_mended, mended
from tests.support import START, ask, call, iso, read_file

TEXTS = [
    f"The {thing} was {verdict} this morning" for thing in ("bus", "tram", "ferry") for verdict in ("late", "fine")
]
COLUMNS = {
    "text": TEXTS,
    "time": [iso(START + 4000 * number) for number in range(6)],
    "later": [iso(START + 10**7 + 9000 * number) for number in range(6)],
    "unique": [f"c{number}x" for number in range(6)],
    "thread": ["t1"] * 3 + ["t2"] * 3,
    "handle": ["ana_b", "bo77", "cy", "dee_e", "ed", "ana_b"],
    "name": ["Ana B.", "Sam", "Sam", "Dee E", "Ed Z", "Ana B."],
    "number": ["1", "0", "1", "1", "0", "1"],
    "version": ["6.14.10", "6.12.11", "6.14.10", "7.1.12", "7.1.12", "6.12.11"],
    "prose": [f"Thank you for writing to us about trip {number}" for number in range(6)],
}


def chosen(tmp_path, scorer, kinds, **settings):
    """`kinds` gives each column's name and its kind of values."""
    csv.writer(text := io.StringIO()).writerows([kinds, *zip(*map(COLUMNS.get, kinds.values()), strict=True)])
    (path := tmp_path / "posts.csv").write_text(text.getvalue())
    return {one.field: one.columns[0] for one in inspect(path, scorer=scorer, **settings)[0].columns}


@pytest.mark.parametrize(
    ("kinds", "wanted"),
    [
        ({"post_id": "thread", "comment_id": "unique", "body": "text"}, {"id": "comment_id", "text": "body"}),
        ({"created_version": "version", "at": "time", "content": "text"}, {"created_at": "at", "text": "content"}),
        ({"_created_at": "later", "date": "time", "text": "text"}, {"created_at": "date", "text": "text"}),
        ({"scraped_at": "later", "Zeit": "time", "Inhalt": "text"}, {"created_at": "Zeit", "text": "Inhalt"}),
        ({"feedback": "number", "verbatim": "text"}, {"text": "verbatim"}),
        ({"author": "name", "username": "handle", "text": "text"}, {"author": "username", "text": "text"}),
        ({"reply_text": "prose", "customer_review": "text"}, {"text": "customer_review"}),
    ],
    ids=lambda value: " ".join(value),
)
def test_columns_are_chosen_by_their_values_too_in_any_order(tmp_path, scorer, kinds, wanted):
    for order in (list, reversed):
        assert chosen(tmp_path, scorer, dict(order(kinds.items()))) == wanted


@pytest.mark.parametrize(
    ("kinds", "field"),
    [
        ({"pros": "text", "cons": "prose"}, "text"),
        ({"text": "text", "opened": "time", "closed": "later"}, "created_at"),
    ],
)
def test_two_equally_good_columns_stop_the_run_and_are_named(tmp_path, scorer, kinds, field):
    first, second = list(kinds)[-2:]
    with pytest.raises(MoodwatchError, match=f"--field {field}=NAME") as raised:
        chosen(tmp_path, scorer, kinds)
    assert repr(first) in str(raised.value)
    assert repr(second) in str(raised.value)
    assert chosen(tmp_path, scorer, kinds, fields={field: second})[field] == second


def test_a_choice_that_more_rows_overturn_doubles_no_post(store, scorer, tmp_path):
    rows = [
        f"{thread},{own},{text}\n"
        for thread, own, text in zip(*map(COLUMNS.get, ("thread", "unique", "text")), strict=True)
    ]
    for count in (1, 6):
        (path := tmp_path / "growing.csv").write_text("comment_id,uuid,text\n" + "".join(rows[:count]))
        store.run(path, scorer=scorer)
    assert sorted(post.id for post in store.posts()) == COLUMNS["unique"]


def test_inspect_shows_the_choice_and_stores_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    records = [{"msg": "I love it &amp; so\x1b[2J does she", "when": START, "stars": 5}, {"stars": 1}]
    (path := tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, records)))
    (found,), shown = ask("inspect", path), call("inspect", path)
    assert (found["format"], found["fields"], len(found["rejects"])) == ("JSON Lines", ["stars"], 1)
    assert [(post["label"], post["text"][:11]) for post in found["posts"]] == [("positive", "I love it &")]
    assert ("the only prose" in shown, "\x1b" in shown, list(tmp_path.iterdir())) == (True, False, [path])


@pytest.mark.parametrize(
    ("saved", "text"),
    [
        ("fish &amp;amp; chips &lt;3 &#128512;", "fish & chips <3 😀"),
        ('<p>One<br />two <a href="https://example.com">three</a></p>', "One\ntwo three"),
        ("Fine.<p>Then &#55357;&#56865;", "Fine.\nThen 😡"),
        ("donâ€™t ðŸ˜¡", "don’t 😡"),
        (r"b'caf\xc3\xa9\nnow'", "café\nnow"),
        ("so <U+0001F621> <ed><U+00A0><U+00BD><ed><U+00B8><U+0080>", "so 😡 😀"),
        (r"late\nagain \ud83d\ude21", "late\nagain 😡"),
    ],
)
def test_text_is_mended_as_exports_leave_it(saved, text):
    assert mended(saved) == text


@pytest.mark.parametrize(
    "text",
    [
        "a<b and c>d",
        r"C:\new",
        r"C:\users\u1234abc",
        "AT&T; Q&A &notable;",
        "use <b> for bold",
        r"print('a\n')",
        "b'cause I said 'no'",
        "NÃO É",
        r"\o/",
    ],
)
def test_text_that_shows_no_damage_is_left_alone(text):
    assert mended(text) == text


def test_the_quick_way_of_mending_agrees_with_the_slow():
    rng, pieces = random.Random(1), [*"b'&<\\n;> é", "amp", "Ã©", "<br>", "#39", "<U+00E9>"]
    pieces += [*'"…\n', "‚Äô", "√©", "\uf8ffüòÄ", "\\u2019"]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(8))) for _ in range(3000)]
    assert all_mended(texts) == list(map(mended, texts)) != texts


def ticket(number):
    return {"subject": TEXTS[number], "timestamp": START, "comments": [{"body": "We are looking into it"}]}


@pytest.mark.parametrize(
    ("make", "wanted"),
    [
        (lambda n: {"text": TEXTS[n][:9], "fullText": TEXTS[n], "date": START, "user": "ana"}, TEXTS),
        (
            lambda n: {"text": TEXTS[n], "dates": {"publishedDate": iso(START)}, "consumer": {"displayName": "ana"}},
            TEXTS,
        ),
        (
            lambda n: {"Rezension": TEXTS[n], "Antwort": COLUMNS["prose"][n], "Datum": "01.03.2025", "Autor": "ana"},
            TEXTS,
        ),
        (lambda n: {"timestamp": START, "data": [{"post": TEXTS[n], "user": "ana"}]}, TEXTS),
        (ticket, [text for own in TEXTS for text in (own, "We are looking into it")]),
    ],
    ids=["a whole text", "nested", "German", "an outer time", "a thread"],
)
def test_the_posts_own_text_time_and_author_are_found(tmp_path, make, wanted):
    posts, rejects = read_file(tmp_path, json.dumps(list(map(make, range(6)))))
    assert ([(one.text, one.created_at) for one in posts], rejects) == ([(text, START) for text in wanted], [])
    assert {one.author for one in posts} == {"" if make is ticket else "ana"}
