"""Which models and words to score with, in a form that a store can keep and a worker can be sent."""

import zlib
from functools import cache
from pathlib import Path

from msgspec import Struct, structs

from analyzers import models as shipped
from analyzers.errors import MoodwatchError, UsageError
from analyzers.learning.saved import LARGEST_MODEL
from streamer.scoring.user_lexicon import Lexicon, valences_of

BUILT_IN_NAMES = ("default", "lexicon", "nb")
HUB_PREFIX = "hf:"
_ENGLISH_FILES = ("blend.npz", "bayes.npz", "lexicon.npz", "rules.txt")


class ModelSource(Struct, frozen=True):
    name: str  # of a built-in model or a file; or `hf:` and a hub's name or a folder, perhaps with `@` and languages
    content: bytes = b""  # of a file, so that the store needs no path

    @classmethod
    def named(cls, name: str | Path) -> "ModelSource":
        if isinstance(name, str) and name in BUILT_IN_NAMES:
            return cls(name)
        place, at, languages = str(name).removeprefix(HUB_PREFIX).rpartition("@")
        if not (at and len(languages.split(",")[0]) == 2) or Path(name).exists():
            place, at, languages = str(name).removeprefix(HUB_PREFIX), "", ""
        if Path(place).is_dir():
            return cls(f"{HUB_PREFIX}{Path(place).resolve()}{at}{languages}")
        if str(name).startswith(HUB_PREFIX):
            return cls(str(name))
        if not (path := Path(name)).is_file():
            raise MoodwatchError(
                f"there is no model {name}; use default, lexicon, nb, a file from `train`, hf:NAME or a folder"
            )
        if not 0 < path.stat().st_size <= LARGEST_MODEL:
            raise MoodwatchError(f"{name} is not a moodwatch model")
        return cls(path.name, path.read_bytes())

    @property
    def is_from_hub(self) -> bool:
        return self.name.startswith(HUB_PREFIX) and not self.content


class Setup(Struct, frozen=True):
    models: tuple[ModelSource, ...] = ()
    own_words: tuple[tuple[str, float], ...] = ()
    second_opinion: bool = False

    def with_given(self, *models: str | Path, lexicon: Lexicon = None, second_opinion: bool = False) -> "Setup":
        """Models that are given replace all the models, and a lexicon replaces the lexicon."""
        setup = self if lexicon is None else structs.replace(self, own_words=tuple(valences_of(lexicon).items()))
        if models:
            setup = structs.replace(setup, models=tuple(map(ModelSource.named, models)), second_opinion=False)
        if (from_hub := sum(model.is_from_hub for model in setup.models)) > 1:
            raise UsageError("give only one Hugging Face model")
        if second_opinion and not from_hub:
            raise UsageError("a second opinion needs a Hugging Face model: add --model hf:NAME")
        return structs.replace(setup, second_opinion=True) if second_opinion else setup


@cache
def shipped_checksum(*names: str) -> int:
    """By default, of the English model."""
    return zlib.crc32(b"".join((shipped.FOLDER / name).read_bytes() for name in names or _ENGLISH_FILES))
