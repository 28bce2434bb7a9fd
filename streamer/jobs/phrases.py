"""Finds the feed's phrases, and has them counted from then on and back through the posts that are kept."""

import numpy as np

from analyzers.search.query import All
from analyzers.series.columns import DAY
from analyzers.vocabulary.phrases import find_phrases
from streamer.queries.phrases import language_model
from streamer.store import backlog, counters, mood, terms
from streamer.store.database import Database
from streamer.store.time_slices import periods_with_posts

NEW_PHRASES, MOST_PHRASES = 1000, 3000
GROWTH = 1.2  # phrases are sought again once the store has grown by this factor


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
            backlog.note(db, np.array(periods_with_posts(db, DAY)), ("terms",))
