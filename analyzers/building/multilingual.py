"""Trains the model for other languages: on English, through words of like meaning, and on our examples in each."""

import random
import re
import unicodedata

import numpy as np
import wordfreq
from sklearn.cluster import MiniBatchKMeans

from analyzers import models
from analyzers.arrays import Array
from analyzers.building.corpora import EXAMPLES, LABELS, examples
from analyzers.building.lessons import SOURCES, Lessons, Source, scraps
from analyzers.building.student import Inputs, main_directions, trained
from analyzers.building.teacher import Teacher
from analyzers.hashing import table_of
from analyzers.sentiment.entries import NAME, STAND_INS
from analyzers.sentiment.multilingual import RATED_LANGUAGES, reading_of, with_unknown_word
from analyzers.text.tokenizer import alphabet, tokenize
from analyzers.text.tokens import HASHTAG, LINK, MENTION, NUMBER

WORDS_A_LANGUAGE, ENGLISH_WORDS = 35_000, 20_000
MEANINGS, DIMENSIONS, EPOCHS, WORD_RATE = 8000, 32, 3, 2e-3
LEANING = (-0.3, 0.4, 0)  # chosen on the training split of XLM-T's Spanish tweets, which is not learned from
ENGLISH_SOURCES = ("tweeteval", "kaggle", "goemotions", "examples", "faces")
OUR_EXAMPLES, REPEATS = Source(1.0, 0.7), 4
PIECES, FRAMES = Source(0.7, 0, 5000), Source(0.4, 1, 1500)  # for each language
REGRETS_SHARE = 0.2  # of the frames with a positive word
NAME_RATIO = 5  # an English name is a word of another language if it is this many times as common there
ELIDED_WORDS, _ELIDED = 8000, {"fr": "l d j n m t s qu", "it": "l d un dell all nell"}
_KINDS = {NUMBER: "12", HASHTAG: "#", MENTION: "@user", LINK: "http"}


def _lines(name: str) -> list[str]:
    lines = (EXAMPLES / "languages" / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def _listed_words() -> list[str]:
    """Commonest first. Names are left out, so that they carry no mood."""
    lexicon = models.load("lexicon")
    names = frozenset(lexicon["keys"][lexicon["roles"] >= NAME].tolist())
    english, found = wordfreq.get_frequency_dict("en"), dict[str, float]()
    for language, count in [("en", ENGLISH_WORDS), *((language, WORDS_A_LANGUAGE) for language in RATED_LANGUAGES)]:
        words, frequencies = wordfreq.top_n_list(language, count), wordfreq.get_frequency_dict(language)
        for word, key in zip(words, alphabet().keys(words).tolist(), strict=True):
            is_name = key in names and frequencies[word] < NAME_RATIO * english.get(word, 0)
            if word.isalpha() and not is_name:
                found[word] = max(frequencies[word], found.get(word, 0))
    batch = tokenize([one.text for folder in ("languages", "") for one in examples(folder)])
    are_names = np.isin(batch.tokens.key, list(names))
    ours = batch.spellings((batch.tokens.kind < HASHTAG) & ~are_names)
    hidden = set(models.word_lists("rules")["name"])
    return [
        word for word in dict.fromkeys([*sorted(found, key=lambda word: -found[word]), *ours]) if word not in hidden
    ]


def _read_as() -> dict[str, str]:
    """The text that the teacher is shown for each word. An emoji is shown as a word of its strength."""
    shown = {f"kind {kind}": text for kind, text in _KINDS.items()} | {word: word for word in _listed_words()}
    for heading, entries in models.word_lists("rules").items():
        role, *valence = heading.split()
        if role in ("face", "opinion") and (strength := round(float(valence[0]))):
            shown |= {entry: STAND_INS[strength] for entry in entries if not re.search("[a-z]{2}", entry)}
    return shown


def _spellings(word: str) -> list[str]:
    """People leave out accents and hamzas, and wordfreq writes ß as ss."""
    bare = "".join(char for char in unicodedata.normalize("NFD", word) if not unicodedata.combining(char))
    return [bare, bare.replace("ة", "ه"), word.replace("ss", "ß")]


def _elisions() -> list[tuple[str, str]]:
    """Such as j'adore, which is one token, each with its main word."""
    return [
        (f"{article}'{word}", word)
        for language, articles in _ELIDED.items()
        for word in wordfreq.top_n_list(language, ELIDED_WORDS)
        if _spellings(word)[0][0] in "aeiouyh"
        for article in articles.split()
    ]


def _negations(rng: random.Random) -> Lessons:
    """English teaches nothing about where other languages put theirs."""
    lists = {
        (language, kind): entries.split("|")
        for language, kind, entries in (line.split(" ", 2) for line in _lines("frames.txt"))
    }
    texts, labels = [], []
    for language in RATED_LANGUAGES * (FRAMES.most or 0):
        label, effect = rng.randrange(len(LABELS)), rng.choice(["keeps", "reverses"])
        if LABELS[label] == "positive" and rng.random() < REGRETS_SHARE:
            effect = "regrets"
        subject, frame, word = (rng.choice(lists[language, kind]) for kind in ("subject", effect, LABELS[label]))
        texts.append(f"{subject} {frame.format(word)}".strip())
        labels.append(label if effect == "keeps" else 2 - label)
    return Lessons(texts, np.array(labels), np.zeros((len(texts), len(LABELS))))


def _own_lessons(teacher: Teacher) -> list[tuple[Lessons, Source]]:
    ours, rng = examples("languages"), random.Random(0)
    texts = [one.text for one in ours]
    labelled = Lessons(texts, np.array([one.label for one in ours]), teacher.logits(texts))
    pieces = [
        piece
        for language in RATED_LANGUAGES
        for piece in scraps([one.text for one in ours if one.kind == language], PIECES.most or 0, rng, language)
    ]
    return [(labelled, OUR_EXAMPLES)] * REPEATS + [
        (Lessons(pieces, np.full(len(pieces), -1), teacher.logits(pieces)), PIECES),
        (_negations(rng), FRAMES),
    ]


def _meanings(vectors: Array) -> tuple[Array, Array]:
    """Each word's cluster, and the clusters' vectors. Common words weigh more, so that many have one of their own."""
    weights = 1 / np.sqrt(np.arange(len(vectors)) + 100)
    first = np.random.default_rng(0).choice(len(vectors), MEANINGS, replace=False, p=weights / weights.sum())
    clusters = MiniBatchKMeans(
        MEANINGS, init=vectors[first], batch_size=20_000, max_iter=4, reassignment_ratio=0, random_state=0
    )
    return clusters.fit_predict(vectors, sample_weight=weights), clusters.cluster_centers_


def build_multilingual(english: dict[str, Lessons], teacher: Teacher) -> None:
    shown = _read_as()
    clusters, centres = _meanings(main_directions(teacher.vectors(list(shown.values())), DIMENSIONS))
    by_word = dict(zip(shown, clusters.tolist(), strict=True))
    by_word = {other: by_word[word] for word in reversed(by_word) for other in _spellings(word)} | by_word
    by_word = {elided: by_word[word] for elided, word in _elisions() if word in by_word} | by_word
    group = re.compile("|".join(" ".join(_lines("groups.txt")).split()))
    by_word = {word: row for word, row in by_word.items() if not group.fullmatch(word.rpartition("'")[2])}
    keys, meanings = alphabet().keys(list(by_word)), np.array(list(by_word.values()), np.int16)
    taught = [(english[name], SOURCES[name]) for name in ENGLISH_SOURCES] + _own_lessons(teacher)
    batch = tokenize([text for lessons, _ in taught for text in lessons.texts])
    inputs = Inputs(batch, *reading_of(batch, table_of(keys), with_unknown_word(meanings)))
    targets = np.concatenate([lessons.targets(source) for lessons, source in taught])
    arrays = trained(centres, inputs, targets, cues=1, epochs=EPOCHS, word_rate=WORD_RATE, leaning=LEANING)
    models.save("multilingual", keys=keys, meanings=meanings, **arrays)
