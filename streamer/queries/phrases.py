"""The feed's phrases, and what is likely to follow some words."""

import numpy as np

from analyzers.search.query import Phrases, Query
from analyzers.text.tokenizer import tokenize
from analyzers.vocabulary.ngrams import Grams, NgramModel
from streamer.model.batch_size import first_that_fit
from streamer.rows import Continuation
from streamer.store import posts
from streamer.store.database import Database
from streamer.store.samples import sample

SAMPLE_POSTS = 32_000


def language_model(db: Database, query: Query) -> tuple[NgramModel, float]:
    """From a sample of the matching posts, and how many posts each sampled one stands for."""
    with db.reading():
        chosen = sample(db, query, SAMPLE_POSTS)
        texts = first_that_fit(posts.texts(db, chosen.seqs))
    return NgramModel(Grams.of(tokenize(texts))), chosen.posts / max(len(texts), 1)


def continuations(db: Database, phrase: str, limit: int) -> list[Continuation]:
    batch = tokenize([phrase])
    model, _ = language_model(db, Phrases.of(phrase))
    if not model.grams.words:
        return []
    chances = model.next_words(batch.spellings())
    return [
        Continuation(f"{phrase} {model.grams.words[word]}", round(float(chances[word]), 4))
        for word in np.argsort(-chances, kind="stable")[:limit]
    ]
