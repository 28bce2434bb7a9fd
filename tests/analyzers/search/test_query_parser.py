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
    pieces = [*'ab ()"*#@:-“', " OR ", " AND ", " NOT ", "author:", "lang:", "😡", "\u200d", "\0", "http://"]
    outcomes = set()
    for _ in range(3000):
        try:
            outcomes.add(type(parse("".join(rng.choices(pieces, k=rng.randrange(9))))))
        except QueryError:
            outcomes.add(QueryError)
    assert len(outcomes) >= 6
