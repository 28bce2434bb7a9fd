import numpy as np

from analyzers.search.index import index_of
from analyzers.series.columns import RATING
from analyzers.text.tokenizer import tokenize
from analyzers.vocabulary import counts


def test_term_counts_stay_bounded_and_exact_on_an_endless_vocabulary(monkeypatch):
    monkeypatch.setattr(counts, "MOST_ROWS", 500)
    part = counts.Part(
        index_of(tokenize([f"common common rare{n}" for n in range(5000)])), np.zeros(5000, RATING), np.zeros(5000, int)
    )
    (day,) = counts.count_terms(lambda _: [part], np.zeros(1), [])
    assert (day.names[0], day.posts()[0], day.floor) == ("common", 5000, 1)
    assert len(day.names) < 500
