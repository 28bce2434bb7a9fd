"""Trains naive Bayes on people's labels, then the blend on those and on the teacher's answers."""

import logging
import random
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import wordfreq

from analyzers import models
from analyzers.analysis import Annotator
from analyzers.arrays import Array, softmax
from analyzers.building.corpora import LABELLED_SETS, sentiment_set
from analyzers.building.teacher import Teacher
from analyzers.sentiment.blend import VOTES, saturated
from analyzers.sentiment.features import WORDS, extract
from analyzers.sentiment.lexicon import CONTEXTS, summed_valences
from analyzers.sentiment.linear import CLASSES, LinearModel, Vocabulary
from analyzers.sentiment.naive_bayes import class_counts, multinomial
from analyzers.sentiment.windows import CHANNELS, EDGE, UNKNOWN_WORD, VALENCE_STEPS, Windows
from analyzers.text.tokenizer import word_model
from analyzers.text.tokens import Batch

SETS = (*LABELLED_SETS, "unlabelled")  # and last, the scraps
SCRAPS, FACES, FACE_LOGIT = 130_000, 12_000, 2.0
SET_WEIGHTS = (1.0, 0.6, 0.4, 0.6, 0.6, 0.5, 0.4)
HEAD_WEIGHTS = np.array([0.75, 0.25, 0, 0, 0])  # whose idea of "neutral" the teacher speaks with
OWN_LABEL_SHARES = (0.35, 0.25, 0.1, 0.3, 0.3, 0.0, 0.0)  # the rest of a target is the teacher's
BAYES_SCALE = np.float32(0.6)  # words are not independent, which would make it too sure
FOLDS, EPOCHS, DIMENSIONS, LONGEST = 5, 6, 64, 48

log = logging.getLogger(__name__)


class Lessons(NamedTuple):
    texts: list[str]
    sets: Array
    labels: Array  # -1 where there is none
    teacher_logits: Array  # [text, head, class]


def scraps(texts: list[str]) -> list[str]:
    """Pieces of posts with some words swapped for rarer ones, so that the teacher is asked about those too."""
    rng, words = random.Random(0), [word for word in wordfreq.top_n_list("en", 30_000)[500:] if word.isalpha()]
    pieces = []
    for text in rng.choices(texts, k=SCRAPS):
        whole, length = text.split(), rng.randint(3, 11)
        piece = whole[(first := rng.randint(0, max(len(whole) - length, 0))) : first + length]
        pieces.append(
            " ".join(
                words[int(len(words) * rng.random() ** 1.5)] if len(word) > 3 and rng.random() < 0.3 else word
                for word in piece
            )
        )
    return pieces


def lessons(data: Path, teacher: Teacher) -> Lessons:
    rows = [
        (text, number, label)
        for number, name in enumerate(SETS)
        for text, label in zip(*sentiment_set(data, name), strict=True)
    ]
    rows += [(text, len(SETS), -1) for text in scraps([text for text, _, label in rows if label >= 0])]
    texts, sets, labels = zip(*rows, strict=True)
    return Lessons(list(texts), np.array(sets), np.array(labels), teacher.read(list(texts))[1])


def _with_faces(lessons: Lessons) -> Lessons:
    """The teacher makes too little of a smile or a frown, above all where there is little else."""
    rng, scrap_set = np.random.default_rng(0), len(SETS)
    chosen, signs = rng.choice(np.flatnonzero(lessons.sets == scrap_set), FACES), rng.choice([-1, 1], FACES)
    faces = {1: [":)", "😍", "👍", "😊😊"], -1: [":(", "😡", "👎", "😞😞"]}
    is_alone = rng.random(FACES) < 0.1
    bases = np.where(is_alone, rng.choice(["", "@user", "ok"], FACES), [lessons.texts[row] for row in chosen])
    logits = np.where(is_alone[:, None, None], np.log(_class_shares(lessons)), lessons.teacher_logits[chosen])
    return Lessons(
        lessons.texts + [f"{base} {rng.choice(faces[sign])}" for base, sign in zip(bases, signs, strict=True)],
        np.append(lessons.sets, [scrap_set] * FACES),
        np.append(lessons.labels, [-1] * FACES),
        np.concatenate([lessons.teacher_logits, logits + FACE_LOGIT * signs[:, None, None] * np.array([-1, 0, 1])]),
    )


def _class_shares(lessons: Lessons) -> Array:
    return np.array(
        [
            np.bincount(lessons.labels[lessons.sets == number]) / np.sum(lessons.sets == number)
            for number in range(len(LABELLED_SETS))
        ]
    )


def _targets(lessons: Lessons) -> tuple[Array, Array]:
    """Class probabilities to learn, as if the classes were equally common, and each text's weight."""
    shares = _class_shares(lessons)
    taught = softmax(np.einsum("thc,h->tc", lessons.teacher_logits - np.log(shares), HEAD_WEIGHTS))
    balance = np.vstack([1 / (CLASSES * shares), np.zeros((2, CLASSES))])[lessons.sets]
    own = np.array(OWN_LABEL_SHARES)[lessons.sets, None]
    targets = (1 - own) * taught + own * np.eye(CLASSES)[lessons.labels] * balance
    return targets, np.array(SET_WEIGHTS)[lessons.sets]


def build_bayes(batch: Batch, lessons: Lessons) -> Array:
    """Saves the model. Returns logits from models that had not seen each text, as the stream's will be."""
    labelled = lessons.labels >= 0
    keys, seen = np.unique(extract(batch.only(labelled), WORDS).values, return_counts=True)
    vocabulary = Vocabulary(keys[seen >= 2][np.argsort(-seen[seen >= 2], kind="stable")], WORDS)
    features = vocabulary.features(batch)

    def fitted(included: Array) -> LinearModel:
        weights = np.array(SET_WEIGHTS)[lessons.sets] * (included & labelled)
        counts = class_counts(features, lessons.labels.clip(0), len(vocabulary.keys), weights)
        log_odds, bias = multinomial(counts * counts.sum() / (CLASSES * counts.sum(axis=0)), smoothing=2.0)
        return LinearModel(vocabulary, BAYES_SCALE * (log_odds - log_odds.mean(axis=1, keepdims=True)), bias)

    model = fitted(labelled)
    models.save("bayes", keys=vocabulary.keys, weights=model.weights.round(2).astype("f2"), bias=model.bias)
    folds = np.arange(len(labelled)) % FOLDS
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


def _word_vectors(words: list[str], teacher: Teacher) -> Array:
    """What the teacher makes of each word alone, cut down to its main directions."""
    vectors = teacher.read(words)[0].astype("f4")
    vectors -= vectors.mean(axis=0)
    strengths, directions = np.linalg.eigh(vectors.T @ vectors / len(vectors))
    reduced = vectors @ directions[:, -DIMENSIONS:] / strengths[-DIMENSIONS:] ** 0.35
    return np.vstack([reduced / reduced.std(), np.zeros((2, DIMENSIONS))]).astype("f4")


class _Student(torch.nn.Module):
    """`Blend`, in a form that can be trained."""

    def __init__(self, vectors: Array) -> None:
        super().__init__()
        self.given = torch.tensor(vectors)
        self.learned = torch.nn.Embedding.from_pretrained(torch.zeros(vectors.shape), freeze=False, sparse=True)
        self.convolution = torch.nn.Linear(DIMENSIONS, 3 * CHANNELS, bias=False)
        self.cues = torch.nn.Embedding.from_pretrained(torch.zeros(VALENCE_STEPS * CONTEXTS, CHANNELS), freeze=False)
        self.output = torch.nn.Linear(CHANNELS + VOTES, CLASSES)

    def forward(
        self, rows: torch.Tensor, cues: torch.Tensor, present: torch.Tensor, voted: torch.Tensor
    ) -> torch.Tensor:
        if self.training:  # names and new words will turn up anywhere
            rows = torch.where((torch.rand(rows.shape) < 0.04) & present, UNKNOWN_WORD, rows)
        rows = rows % len(self.given)
        before, word, after = self.convolution(self.given[rows] + self.learned(rows)).split(CHANNELS, dim=2)
        sums = before[:, :-2] + word[:, 1:-1] + after[:, 2:] + self.cues(cues[:, 1:-1])
        activations = sums.relu() * present[:, 1:-1, None]
        logits: torch.Tensor = self.output(torch.cat([activations.amax(1), voted], dim=1))
        return logits


def _padded(batch: Batch, rows: Array, cues: Array, posts: Array) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    starts, ends = batch.starts[posts, None], batch.ends[posts, None]
    numbers = starts + np.arange(-1, min(int((ends - starts).max()), LONGEST) + 2)
    present = (numbers >= starts) & (numbers < ends)
    numbers = numbers * present
    return (
        torch.tensor(np.where(present, rows[numbers], EDGE)).long(),
        torch.tensor(cues[numbers]).long(),
        torch.tensor(present),
    )


def _trained(vectors: Array, batch: Batch, inputs: tuple[Array, Array], voted: Array, lessons: Lessons) -> _Student:
    torch.manual_seed(0)
    rng, student = np.random.default_rng(0), _Student(vectors)
    targets, weights = _targets(lessons)
    wanted = torch.tensor(targets * weights[:, None]).float()
    dense = [parameter for parameter in student.parameters() if parameter is not student.learned.weight]
    optimizers = [
        torch.optim.AdamW(dense, 3e-3, weight_decay=0.02),
        torch.optim.SparseAdam([student.learned.weight], 8e-3),
    ]
    per_epoch = len(targets) // 192
    schedules = [torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, EPOCHS * per_epoch) for optimizer in optimizers]
    for epoch in range(EPOCHS):
        by_length = np.array_split(np.argsort(batch.ends - batch.starts + 3 * rng.random(len(targets))), per_epoch)
        for number in rng.permutation(per_epoch):
            posts = by_length[number]
            logits = student(*_padded(batch, *inputs, posts), torch.tensor(voted[posts]))
            torch.autograd.backward(-(wanted[posts] * logits.log_softmax(1)).sum(1).mean())
            for optimizer, schedule in zip(optimizers, schedules, strict=True):
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()
        log.info("blend: epoch %d of %d", epoch + 1, EPOCHS)
    return student


def build_blend(lessons: Lessons, teacher: Teacher) -> None:
    annotator, lessons = Annotator(), _with_faces(lessons)
    batch = annotator.read([text.replace(" \ufe0f", "") for text in lessons.texts])  # left where emoji were cut out
    voted = saturated(np.column_stack([summed_valences(batch), build_bayes(batch, lessons)]))
    words = _vocabulary(annotator, batch)
    keys, vectors = word_model().keys[list(words)], _word_vectors(list(words.values()), teacher)
    inputs = Windows.folded(keys, vectors, np.zeros((DIMENSIONS, 3 * CHANNELS)), np.zeros((1, CHANNELS))).inputs(batch)
    learned = {
        name: value.numpy() for name, value in _trained(vectors, batch, inputs, voted, lessons).state_dict().items()
    }
    vectors = vectors + learned["learned.weight"]
    unit = np.abs(vectors).max(axis=0) / 127
    models.save(
        "blend",
        keys=keys,
        vectors=(vectors / unit).round().astype(np.int8),
        convolution=learned["convolution.weight"].T * unit[:, None],
        cues=learned["cues.weight"],
        weights=learned["output.weight"],
        bias=learned["output.bias"],
    )
