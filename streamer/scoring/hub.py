"""A Hugging Face text classifier, for all the posts of some languages or as a second opinion on a few."""

import atexit
import gc
import logging
import re
import time
import zlib
from collections.abc import Sequence
from functools import cached_property, lru_cache
from math import inf
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from analyzers.analysis import Analysis
from analyzers.arrays import Array, softmax
from analyzers.errors import MoodwatchError
from analyzers.series.columns import SCORE_UNIT
from analyzers.text.language import ENGLISH, UNDETERMINED, language_code
from streamer.scoring.setup import HUB_PREFIX

UNSURE_BELOW = 0.6  # the fast model's highest probability; about 30% of TweetEval's dev split is below it
TEXTS_AT_ONCE, LONGEST_TOKENS = 16, 256
TIME_SHARE, MOST_SAVED_SECONDS = 0.5, 2  # a live feed's budget for second opinions, and how much of it can be saved up
_CLASSES = {"neg": 0, "neu": 1, "pos": 2}
_TINY = 1e-6


class Budget:
    """Seconds that accrue with the clock, so that a stream stays ahead however slow the model is."""

    def __init__(self, most_seconds: float = MOST_SAVED_SECONDS) -> None:
        self._most_seconds, self._seconds, self._counted_at = most_seconds, most_seconds, time.monotonic()

    def is_left(self) -> bool:
        now = time.monotonic()
        self._seconds = min(self._seconds + TIME_SHARE * (now - self._counted_at), self._most_seconds)
        self._counted_at = now
        return self._seconds > 0

    def spend(self, seconds: float) -> None:
        self._seconds -= seconds


class HubModel:
    def __init__(self, name: str, *, second_opinion: bool) -> None:
        found = re.fullmatch(r"(.*?)(?:@(\w\w(?:,\w\w)*))?", name.removeprefix(HUB_PREFIX), re.DOTALL)
        assert found
        self._place, self._is_second_opinion = found[1], second_opinion
        self.languages = list(map(language_code, (found[2] or ENGLISH).split(",")))
        if UNDETERMINED in self.languages:
            raise MoodwatchError(f"write the languages of {name} as two-letter codes, such as @en,de")

    @cached_property
    def description(self) -> str:
        """A folder can be trained again in place, so the ends of its files stand for its weights."""
        if not (folder := Path(self._place)).is_absolute():
            return f"{HUB_PREFIX}{self._place}"
        checksum = 0
        for path in sorted([*folder.glob("*.safetensors"), *folder.glob("*.bin")]):
            with path.open("rb") as file:
                file.seek(max(path.stat().st_size - (1 << 20), 0))
                checksum = zlib.crc32(file.read(), checksum)
        return f"{HUB_PREFIX}{folder.name} {checksum:08x}"

    def load(self) -> "_Classifier":
        return _classifier(self._place, self.description)

    def revise(self, analysis: Analysis, texts: Sequence[str], budget: Budget | None) -> Array:
        """Scores posts again in place, the least sure first, and returns those that it got to."""
        posts, classifier = np.concatenate(list(map(analysis.posts_in, self.languages))), self.load()
        sureness = analysis.probabilities[posts].max(axis=1) / SCORE_UNIT
        is_wanted = (sureness < (UNSURE_BELOW if self._is_second_opinion else inf)) & (
            analysis.batch.ends > analysis.batch.starts
        )[posts]
        budget = budget if self._is_second_opinion else None
        # Texts of like length need little padding.
        order = sureness if budget else (analysis.batch.ends - analysis.batch.starts)[posts]
        posts, done = posts[is_wanted][np.argsort(order[is_wanted], kind="stable")], 0
        while done < len(posts) and (not budget or budget.is_left()):
            some, started = posts[done : done + TEXTS_AT_ONCE], time.monotonic()
            chances = classifier.probabilities([texts[post] for post in some])
            if self._is_second_opinion and not classifier.has_neutral:  # it can only say which way a post leans
                neutral = analysis.probabilities[some, 1:2] / SCORE_UNIT
                chances = chances * (1 - neutral) + neutral * np.array([0, 1, 0])
            analysis.decide(some, np.log(chances + _TINY))
            done += len(some)
            if budget:
                budget.spend(time.monotonic() - started)
        return np.asarray(posts[:done])


class _Classifier:
    def __init__(self, place: str) -> None:
        try:
            import torch  # noqa: F401
            import transformers
            from transformers import AutoModelForSequenceClassification, AutoTokenizer
        except ImportError:
            raise MoodwatchError("a Hugging Face model needs an extra: pip install 'moodwatch[hf]'") from None
        atexit.unregister(gc.freeze)  # the command's quick exit would make torch's extensions report leaks
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        try:  # code that comes with a model is never run
            self._model, report = AutoModelForSequenceClassification.from_pretrained(
                place, trust_remote_code=False, output_loading_info=True, dtype="float32"
            )
            self._tokenizer, self._lock = AutoTokenizer.from_pretrained(place, trust_remote_code=False), Lock()
        except Exception as error:  # noqa: BLE001 - the hub, the disk and each kind of model have their own
            raise MoodwatchError(f"the model {place} cannot be loaded: {str(error).splitlines()[0]:.200}") from None
        if report["missing_keys"]:
            raise MoodwatchError(f"{place} is not a trained text classifier")
        labels = self._model.config.id2label
        self._classes = _classes_of([labels[number] for number in sorted(labels)], place)
        self.has_neutral = len(self._classes) == len(_CLASSES)

    def probabilities(self, texts: list[str]) -> Array:
        import torch

        longest = min(LONGEST_TOKENS, self._tokenizer.model_max_length)
        with self._lock, torch.inference_mode():  # a tokenizer cannot be shared between threads
            batch: Any = self._tokenizer(texts, padding=True, truncation=True, max_length=longest, return_tensors="pt")
            logits = self._model(**batch).logits.numpy()
        chances = np.zeros((len(texts), len(_CLASSES)))
        chances[:, self._classes] = softmax(logits)
        return chances


@lru_cache(maxsize=2)
def _classifier(place: str, _description: str) -> _Classifier:
    return _Classifier(place)


def _classes_of(labels: list[str], place: str) -> list[int]:
    """Labels with no names of their own are taken to run from negative to positive."""
    usual = {2: [0, 2], 3: [0, 1, 2]}.get(len(labels))
    named = [_CLASSES.get(label.lower()[:3], -1) for label in labels]
    if usual and sorted(named) == usual:
        return named
    if usual and all(re.fullmatch(r"(LABEL_)?\d", label) for label in labels):
        return usual
    raise MoodwatchError(
        f"{place} has the labels {', '.join(labels):.100}; it needs negative, positive and perhaps neutral"
    )
