"""Trains the English model: naive Bayes on labelled texts, then the network on those and on the teacher's answers.

The model that is being replaced is a second teacher, and lends its word vectors, so that a rebuild forgets little.
"""

import numpy as np
import wordfreq

from analyzers import models
from analyzers.analysis import Annotator
from analyzers.arrays import Array, softmax
from analyzers.building.lessons import SOURCES, Lessons
from analyzers.building.student import Inputs, main_directions, trained
from analyzers.building.teacher import Teacher
from analyzers.sentiment.blend import CUES, Blend, rows_and_cues, rows_by_word, saturated
from analyzers.sentiment.features import WORDS, extract
from analyzers.sentiment.lexicon import summed_valences
from analyzers.sentiment.linear import CLASSES, LinearModel, Vocabulary
from analyzers.sentiment.naive_bayes import class_counts, multinomial
from analyzers.text.tokenizer import word_model
from analyzers.text.tokens import Batch

BAYES_SOURCES = ("tweeteval", "kaggle", "goemotions", "yelp", "dynasent")
BAYES_SCALE = np.float32(0.6)  # words are not independent, which would make it too sure
FOLDS, EPOCHS, DIMENSIONS, WORD_RATE = 5, 6, 64, 5e-3
VECTOR_SCALE = 0.75
# These were chosen on the dev splits and the held-back examples. Leanings are added to the classes' logits.
TEACHER_LEANING, LEANING, PREVIOUS_SHARE = (-0.3, 0.1, 0), (0, 0.1, 0), 0.4
OUR_SOURCES = ("examples", "variations", "frames")  # which teach what the previous model may not know


def _build_bayes(batch: Batch, labels: Array, weights: Array) -> Array:
    """Saves the model. Returns logits from models that had not seen each text, as the stream's will be."""
    keys, seen = np.unique(extract(batch.only(weights > 0), WORDS).values, return_counts=True)
    vocabulary = Vocabulary(keys[seen >= 2][np.argsort(-seen[seen >= 2], kind="stable")], WORDS)
    features = vocabulary.features(batch)

    def fitted(included: Array | bool) -> LinearModel:
        counts = class_counts(features, labels.clip(0), len(vocabulary.keys), weights * included)
        log_odds, bias = multinomial(counts * counts.sum() / (CLASSES * counts.sum(axis=0)), smoothing=2.0)
        return LinearModel(vocabulary, BAYES_SCALE * (log_odds - log_odds.mean(axis=1, keepdims=True)), bias)

    model = fitted(included=True)
    models.save("bayes", keys=vocabulary.keys, weights=model.weights.round(2).astype("f2"), bias=model.bias)
    folds = np.arange(len(labels)) % FOLDS
    return np.choose(folds[:, None], [fitted(folds != fold).logits_of(features) for fold in range(FOLDS)])


def _vocabulary(annotator: Annotator, batch: Batch) -> dict[int, str]:
    """Our posts' words, and common English words that they lack. Names are left out."""
    listed = [word for word in wordfreq.top_n_list("en", 40_000) if word.isalpha()]
    listed += [entry for entries in models.word_lists("rules").values() for entry in entries if "_" not in entry]
    extra = annotator.read(listed)
    words = dict(zip(extra.annotations.sense[extra.starts].tolist(), listed, strict=True))
    senses, firsts, seen = np.unique(batch.annotations.sense, return_index=True, return_counts=True)
    words = dict(zip(senses[seen >= 4].tolist(), batch.spellings(firsts[seen >= 4]), strict=True)) | words
    return {row: words[row] for row in sorted(words) if row >= 0}


def _targets(lessons: dict[str, Lessons], previous_logits: Array) -> Array:
    ends, targets = np.cumsum([len(some.texts) for some in lessons.values()]), []
    for (name, some), previous in zip(lessons.items(), np.split(softmax(previous_logits), ends), strict=False):
        taught = softmax(some.teacher_logits + TEACHER_LEANING) * (1 - PREVIOUS_SHARE) + previous * PREVIOUS_SHARE
        heard = some if name in OUR_SOURCES else some._replace(teacher_logits=np.log(taught))
        targets.append(heard.targets(SOURCES[name]))
    return np.concatenate(targets)


def _word_vectors(words: dict[int, str], teacher: Teacher) -> Array:
    """What the teacher makes of each word alone, beside what the previous model had learned of it."""
    given = teacher.vectors(list(words.values())), models.load("blend")["vectors"][Blend.load().rows[list(words)]]
    return np.hstack([VECTOR_SCALE * main_directions(vectors, DIMENSIONS) for vectors in given])


def build_blend(lessons: dict[str, Lessons], teacher: Teacher) -> None:
    annotator = Annotator()
    batch = annotator.read([text for some in lessons.values() for text in some.texts])
    targets = _targets(lessons, Blend.load().logits(batch))
    labels = np.concatenate([some.labels for some in lessons.values()])
    weights = [SOURCES[name].weight * (name in BAYES_SOURCES) for name in lessons]
    bayes_logits = _build_bayes(batch, labels, np.repeat(weights, [len(some.texts) for some in lessons.values()]))
    votes, words = saturated(np.column_stack([summed_valences(batch), bayes_logits])), _vocabulary(annotator, batch)
    keys, vectors = word_model().keys[list(words)], _word_vectors(words, teacher)
    inputs = Inputs(batch, *rows_and_cues(rows_by_word(keys), batch), votes)
    arrays = trained(vectors, inputs, targets, cues=CUES, epochs=EPOCHS, word_rate=WORD_RATE, leaning=LEANING)
    models.save("blend", keys=keys, **arrays)
