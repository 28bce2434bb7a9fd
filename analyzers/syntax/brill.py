"""Rules that correct the HMM's tags by their wider context, each applied in turn to a whole batch.

Brill, "Transformation-based error-driven learning" (1995).
"""

import numpy as np

from analyzers.arrays import Array, ranges
from analyzers.compiled import kernel
from analyzers.text.tokenizer import word_model
from analyzers.text.tokens import EMOJI, Batch

REACH = 3
TAG, WORD, CASING, ENDING = range(4)  # what a condition may look at
OUTSIDE = -9

# Change `old` to `new` where all the conditions hold; each is a (layer, offset, value).
RULE = np.dtype([("old", np.int32), ("new", np.int32), ("conditions", np.int32, (3, 3))])


def layers_of(batch: Batch) -> tuple[Array, Array, Array]:
    """[layer, place] with room between the sentences; the batch's tokens, and their places."""
    numbers, folded = ranges(batch.starts, batch.ends), batch.characters.folded
    places = np.arange(len(numbers)) + REACH * batch.tokens.opens_sentence[numbers].cumsum()
    layers, ends = np.full((4, places.max(initial=0) + REACH + 1), OUTSIDE, np.int32), batch.tokens.end[numbers]
    layers[:, places] = (
        batch.annotations.tag[numbers],
        word_model().keys[batch.tokens.word[numbers]] & 0x7FFFFFFF,  # not its row, which a new word list would move
        batch.tokens.casing[numbers],
        (folded[ends - 2] & 0x7FFF) << 16 | folded[ends - 1] & 0xFFFF,
    )
    return layers, numbers, places


@kernel
def matches(layers: Array, old: int, conditions: Array, found: Array) -> int:
    count = 0
    for i in range(REACH, layers.shape[1] - REACH):
        holds = layers[TAG, i] == old
        for condition in range(len(conditions)):
            holds &= layers[conditions[condition, 0], i + conditions[condition, 1]] == conditions[condition, 2]
        found[count], count = i, count + holds
    return count


def correct_tags(batch: Batch, rules: Array) -> None:
    layers, numbers, places = layers_of(batch)
    found = np.empty(layers.shape[1], np.int64)
    for old, new, conditions in zip(
        rules["old"].tolist(), rules["new"].tolist(), np.ascontiguousarray(rules["conditions"]), strict=True
    ):
        layers[TAG, found[: matches(layers, old, conditions, found)]] = new
    is_open = batch.tokens.kind[numbers] < EMOJI  # the tags of emoji, handles and links are fixed
    batch.annotations.tag[numbers[is_open]] = layers[TAG, places[is_open]]
