"""The scorer that a store was scored with."""

from functools import lru_cache

from msgspec import msgpack

from streamer.scoring.scorer import Scorer
from streamer.scoring.setup import Setup
from streamer.store import models
from streamer.store.database import Database

scorer_with = lru_cache(maxsize=4)(Scorer.of)


def stored_setup(db: Database) -> Setup:
    return msgpack.decode(saved, type=Setup) if (saved := models.setup(db)) else Setup()


def stored_scorer(db: Database) -> Scorer:
    return scorer_with(stored_setup(db))


def remember(db: Database, scorer: Scorer) -> None:
    models.use(db, scorer.description, msgpack.encode(scorer.setup))
