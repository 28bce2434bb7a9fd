"""The feed's phrases, and what is likely to follow some words."""

import numpy as np

from analyzers.search.query import Phrases
from analyzers.text.tokenizer import tokenize
from streamer.jobs.phrases import language_model
from streamer.rows import Continuation
from streamer.store.database import Database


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
