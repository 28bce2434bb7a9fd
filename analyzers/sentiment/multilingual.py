"""The default model for other languages. Words of like meaning, in whichever language, share a row of the network."""

from functools import cache, cached_property

import numpy as np

from analyzers import models
from analyzers.arrays import Array
from analyzers.compiled import fixed_kernel, item_at
from analyzers.hashing import find, table_of
from analyzers.sentiment.network import UNKNOWN_WORD, Network, Reading
from analyzers.text.tokenizer import word_model
from analyzers.text.tokens import NO_SENSE, UNKNOWN, Batch

RATED_LANGUAGES = ("ar", "de", "es", "fr", "it", "pt")  # one is added only with a measured figure


def reading_of(batch: Batch, table: Array, meanings: Array) -> Reading:
    """`meanings` has the row of each word in the table, and last that of an unknown word."""
    rows = np.empty(batch.size, np.int32)
    _look_up(batch, word_model().keys, table, meanings, rows)
    return Reading(rows, np.zeros(batch.size, np.uint8), np.zeros((len(batch.starts), 0), np.float32))


def with_unknown_word(meanings: Array) -> Array:
    return np.append(meanings, UNKNOWN_WORD).astype(np.int16)


class Multilingual:
    """It is loaded with its first post, since many feeds have none."""

    @cached_property
    def _loaded(self) -> tuple[Network, Array, Array]:
        arrays = models.load("multilingual")
        return Network.folded(arrays), table_of(arrays["keys"]), with_unknown_word(arrays["meanings"])

    def logits(self, batch: Batch) -> Array:
        network, *words = self._loaded
        return network.logits(batch, reading_of(batch, *words))

    def token_weights(self, batch: Batch) -> Array:
        network, *words = self._loaded
        return network.shares(batch, reading_of(batch, *words))[0]


shipped_multilingual = cache(Multilingual)


@fixed_kernel
def _look_up(batch: Batch, word_keys: Array, table: Array, meanings: Array, rows: Array) -> None:
    for post in range(len(batch.starts)):
        for i in range(batch.starts[post], batch.ends[post]):
            sense = batch.annotations.sense[i]
            key = batch.tokens.key[i] if sense == UNKNOWN else item_at(word_keys, sense)
            rows[i] = UNKNOWN_WORD if sense == NO_SENSE else item_at(meanings, find(table, key))
