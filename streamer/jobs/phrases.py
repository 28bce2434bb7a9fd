"""Finds the feed's phrases, and has them counted from then on and back through the posts that are kept."""

import numpy as np

from analyzers.search.query import All, Query
from analyzers.series.columns import DAY
from analyzers.text.tokenizer import tokenize
from analyzers.vocabulary.ngrams import Grams, NgramModel
from analyzers.vocabulary.phrases import find_phrases
from streamer.model.batch_size import first_that_fit
from streamer.store import backlog, counters, mood, posts, terms
from streamer.store.database import Database
from streamer.store.samples import sample
from streamer.store.time_slices import periods_with_posts

SAMPLE_POSTS = 32_000
NEW_PHRASES, MOST_PHRASES = 1000, 3000
GROWTH = 1.2  # of the store between searches


def language_model(db: Database, query: Query, since: int = 0) -> tuple[NgramModel, float]:
    """From a sample of the matching posts, and how many posts each sampled one stands for."""
    with db.reading():
        chosen = sample(db, query, SAMPLE_POSTS, since)
        texts = first_that_fit(posts.texts(db, chosen.seqs))
    return NgramModel(Grams.of(tokenize(texts))), chosen.posts / max(len(texts), 1)


def discover_phrases(db: Database) -> None:
    total, known = mood.total(db), {phrase.term: phrase for phrase in terms.phrases(db)}
    if total <= GROWTH * counters.get(db, "phrases_found_at"):
        return
    model, scale = language_model(db, All([]))
    found = {
        phrase.term: phrase._replace(uses=round(phrase.uses * scale)) for phrase in find_phrases(model, NEW_PHRASES)
    }
    # Old phrases stay while there is room, so that their history goes on.
    tracked = [*found.values(), *(phrase for term, phrase in known.items() if term not in found)][:MOST_PHRASES]
    with db.writing():
        terms.save_phrases(db, tracked)
        counters.put(db, "phrases_found_at", total)
        if found.keys() - known.keys():
            backlog.note(db, np.array(periods_with_posts(db, DAY, counters.get(db, "pruned_before"))), ("terms",))
