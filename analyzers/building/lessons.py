"""What the fast models learn from: texts, with people's labels, our own, and the teacher's answers."""

import random
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import wordfreq

from analyzers.arrays import Array, softmax
from analyzers.building.corpora import EXAMPLES, LABELS, examples, sentiment_set
from analyzers.building.teacher import Teacher


class Source(NamedTuple):
    weight: float
    own_share: float  # of a text's target that is its own label; the rest is the teacher's answer
    most: int | None = None


SOURCES = {
    "tweeteval": Source(1.0, 0.35),
    "kaggle": Source(0.6, 0.25),
    "goemotions": Source(0.4, 0.1, 25_000),
    "yelp": Source(0.6, 0.3),
    "dynasent": Source(0.6, 0.3),
    "unlabelled": Source(0.5, 0, 50_000),
    "scraps": Source(0.4, 0, 70_000),
    "examples": Source(2.0, 0.9),
    "variations": Source(0.5, 0.5, 25_000),
    "frames": Source(0.5, 1, 32_000),
    "faces": Source(0.4, 0, 12_000),
}
FACES = {1: [":)", "😍", "👍", "😊😊"], -1: [":(", "😡", "👎", "😞😞"]}
FACE_LOGIT = 2.0
PLACED_SHARE = 0.6  # of the frames that end in an opinion


class Lessons(NamedTuple):
    """Those of one source."""

    texts: list[str]
    labels: Array  # -1 where there is none
    teacher_logits: Array

    def targets(self, source: Source) -> Array:
        """Class probabilities to learn, times the source's weight, as if the classes were equally common."""
        shares = np.bincount(self.labels.clip(0), minlength=len(LABELS)).clip(1) / len(self.labels)
        own = np.eye(len(LABELS))[self.labels] / (len(LABELS) * shares)
        return np.asarray(
            source.weight * ((1 - source.own_share) * softmax(self.teacher_logits) + source.own_share * own)
        )


def lessons(data: Path, teacher: Teacher) -> dict[str, Lessons]:
    found = {name: taught(name, data, teacher) for name in SOURCES if name != "faces"}
    return found | {"faces": with_faces(found["scraps"])}


def taught(name: str, data: Path, teacher: Teacher) -> Lessons:
    rng, count = random.Random(name), SOURCES[name].most or 0
    if name == "scraps":
        rows = [
            (text, -1)
            for text in scraps(sentiment_set(data, "tweeteval")[0] + sentiment_set(data, "goemotions")[0], count, rng)
        ]
    elif name in ("examples", "variations"):
        rows = [(one.text, one.label) for one in examples()]
        rows = _variations(rows, count, rng) if count else rows
    elif name == "frames":
        rows = _filled_frames(count, rng)
    else:
        rows = list(zip(*sentiment_set(data, name), strict=True))
        rows = rng.sample(rows, count) if count else rows
    texts = [text.replace(" \ufe0f", "") for text, _ in rows]  # left where emoji were cut out
    logits = teacher.logits(texts) if SOURCES[name].own_share < 1 else np.zeros((len(texts), len(LABELS)))
    return Lessons(texts, np.array([label for _, label in rows]), logits)


def scraps(texts: list[str], count: int, rng: random.Random, language: str = "en") -> list[str]:
    """Pieces of posts with some words swapped for rarer ones, so that the teacher is asked about those too."""
    words, pieces = [word for word in wordfreq.top_n_list(language, 30_000)[500:] if word.isalpha()], []
    for text in rng.choices(texts, k=count):
        whole, length = text.split(), rng.randint(3, 11)
        piece = whole[(first := rng.randint(0, max(len(whole) - length, 0))) : first + length]
        swapped = (
            words[int(len(words) * rng.random() ** 1.5)] if len(word) > 3 and rng.random() < 0.3 else word
            for word in piece
        )
        pieces.append(" ".join(swapped))
    return pieces


def _variations(rows: list[tuple[str, int]], count: int, rng: random.Random) -> list[tuple[str, int]]:
    """Our examples about other subjects, so that a subject is not taken for the feeling."""
    subject = re.compile(r"\b(the|this|my|their|your|new|that) ([a-z]{3,})\b")
    after = [found[2] for text, label in rows if LABELS[label] == "neutral" for found in subject.finditer(text)]
    nouns = frozenset(after)

    def swapped(found: re.Match[str]) -> str:
        return f"{found[1]} {rng.choice(after)}" if found[2] in nouns else found[0]

    varied = []
    for text, label in rng.choices(rows, k=count):
        words = subject.sub(swapped, text).split()
        if len(words) > 7 and rng.random() < 0.5:
            del words[rng.randrange(len(words))]
        varied.append((" ".join(words), label))
    return varied


def _filled_frames(count: int, rng: random.Random) -> list[tuple[str, int]]:
    lists: dict[str, list[str]] = {}
    for line in (EXAMPLES / "frames.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            entries = lists.setdefault(heading := line.strip("[]"), [])
        elif line and not line.startswith("#"):
            entries += [line] if heading in ("keeps", "reverses") else [one.replace("_", " ") for one in line.split()]
    frames, filled = [(frame, effect) for effect in ("keeps", "reverses") for frame in lists[effect]], []
    for frame, effect in rng.choices(frames, k=count):
        own, other = LABELS[label := rng.randrange(len(LABELS))], LABELS[2 - label]
        slots = {"quality": f"quality {own}", "verb": f"verb {own}"}
        slots |= {"opposite": f"quality {other}", "opposite_verb": f"verb {other}"}
        text = frame.format_map(
            {name: rng.choice(lists[slots.get(name, name)]) for name in re.findall(r"{(\w+)}", frame)}
        )
        if frame.endswith(("{quality}", "{thing}")) and rng.random() < PLACED_SHARE:
            text = _placed(text, lists, rng)
        text = re.sub(r"\b(a|one) a ", r"\1 ", text) + rng.choice(["", ".", ".", "!"][: 3 + (label != 1)])
        filled.append((text, label if effect == "keeps" else 2 - label))
    return filled


def _placed(text: str, lists: dict[str, list[str]], rng: random.Random) -> str:
    """Where it happened changes no feeling. Else "great at the bus stop" is taken for sarcasm."""
    first, second = (f"{rng.choice(lists['near'])} {rng.choice(lists['place'])}" for _ in range(2))
    text = re.sub(" (?=(is|was) )", f" {first} ", text, count=1) if rng.random() < 0.4 else text
    return f"{text} {second}" + f" {rng.randrange(10 ** rng.randint(1, 6))}" * (rng.random() < 0.3)


def with_faces(pieces: Lessons) -> Lessons:
    """The teacher makes too little of a smile or a frown, above all where there is little else."""
    rng, count = np.random.default_rng(0), SOURCES["faces"].most or 0
    chosen, signs, is_alone = rng.choice(len(pieces.texts), count), rng.choice([-1, 1], count), rng.random(count) < 0.1
    bases = np.where(is_alone, rng.choice(["", "@user", "ok"], count), [pieces.texts[row] for row in chosen])
    logits = pieces.teacher_logits[chosen] * ~is_alone[:, None] + FACE_LOGIT * signs[:, None] * np.array([-1, 0, 1])
    texts = [f"{base} {rng.choice(FACES[sign])}" for base, sign in zip(bases, signs, strict=True)]
    return Lessons(texts, np.full(count, -1), logits)
