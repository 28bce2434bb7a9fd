import random

import pytest

from analyzers.search.query_parser import QueryError, parse


@pytest.mark.parametrize(
    ("query", "place", "problem"),
    [
        ('bag "lost and', 5, "quote is never closed"),
        ("(a OR b", 1, "bracket is never closed"),
        ("a b)", 4, "closes nothing"),
        ("a OR", 5, "missing"),
        ("a AND OR b", 7, "missing"),
        ("lang:english", 1, "two-letter"),
        ("a stars:>=many", 3, "needs a number"),
        ("label:angry", 1, "one of negative"),
        ("is:new", 1, "is:repost"),
        ('city:"New', 1, "never closed"),
        ("city:New*", 1, "whole value"),
        ("https://example.com", 1, "links"),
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
    pieces = [
        *'ab ()"*#@:-“',
        " OR ",
        " AND ",
        " NOT ",
        "author:",
        "lang:",
        "label:",
        "is:repost",
        "x:",
        "source:",
        "fields.",
        "<=",
        "1e999",
        "9" * 400,
        "٣",
        "\ud83d",
        "😡",
        "\u200d",
        "\0",
        "http://",
    ]
    outcomes = set()
    for _ in range(10_000):
        try:
            outcomes.add(type(parse("".join(rng.choices(pieces, k=rng.randrange(9))))))
        except QueryError:
            outcomes.add(QueryError)
    assert len(outcomes) >= 9
