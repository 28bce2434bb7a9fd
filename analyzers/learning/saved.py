"""Model files: numpy archives of plain arrays and a JSON header. Loading one runs no code from it."""

import io
import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from analyzers.analysis import Model
from analyzers.arrays import Array, packed, unpacked
from analyzers.errors import MoodwatchError
from analyzers.learning.classifiers import Adapted, Compression, Neighbours, Tree
from analyzers.sentiment.blend import Blend
from analyzers.sentiment.linear import CLASSES, LinearModel, Vocabulary
from analyzers.text.tokenizer import tokenize

FORMAT = 1
LARGEST_MODEL = 1 << 30  # unpacked
_DAMAGE = (ValueError, KeyError, IndexError, TypeError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error)
_KINDS: dict[str, Any] = {"linear": LinearModel, "neighbours": Neighbours, "tree": Tree, "compression": Compression}


def save_model(path: Path, model: Model, language: str, fingerprint: Sequence[int] = ()) -> None:
    """The `fingerprint` tells which examples it learned from."""
    own: Any = model.correction if isinstance(model, Adapted) else model
    arrays = {field.name: getattr(own, field.name) for field in fields(own)}
    header = {
        "format": FORMAT,
        "language": language,
        "fingerprint": list(fingerprint),
        "adapts": own is not model,
        "kind": next(name for name, kind in _KINDS.items() if isinstance(own, kind)),
    }
    if vocabulary := arrays.pop("vocabulary", None):
        arrays["keys"], header["grain"] = vocabulary.keys, vocabulary.grain
    with path.open("wb") as file:
        np.savez_compressed(file, header=packed([json.dumps(header)]), **arrays)


def read_header(path: Path) -> dict[str, Any]:
    """Empty if the file is no model."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("header.npy") as member:
            return dict(json.loads(unpacked(np.load(member))[0]))
    except (OSError, *_DAMAGE):
        return {}


def load_model(name: str, content: bytes) -> tuple[str, Model]:
    """A file's language, and its model."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_MODEL:
                raise ValueError("it is too large")
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            arrays = dict(archive)
        header = json.loads(unpacked(arrays.pop("header"))[0])
        if header["format"] > FORMAT:
            raise MoodwatchError(f"{name} was trained by a newer moodwatch; upgrade moodwatch")
        return str(header["language"]), _model(header, arrays)
    except _DAMAGE as error:
        raise MoodwatchError(f"{name} is damaged, or is not a moodwatch model ({error}); train it again") from None


def _model(header: dict[str, Any], arrays: dict[str, Array]) -> Model:
    keys = arrays.pop("keys", None)
    model = _KINDS[header["kind"]](
        **arrays, **({} if keys is None else {"vocabulary": Vocabulary(keys, int(header["grain"]))})
    )
    # Kernels trust their arrays, so shapes are checked before one runs.
    if isinstance(model, LinearModel) and (
        model.weights.shape != (len(model.vocabulary.keys), CLASSES)
        or model.bias.shape != (CLASSES,)
        or model.weights.dtype != "f4"
        or len(model.weights) >= 1 << 24
    ):
        raise ValueError("its weights do not fit its features")
    is_finite = all(np.isfinite(array).all() for array in arrays.values())
    if not is_finite or model.logits(tokenize(["a trial"])).shape != (1, CLASSES):
        raise ValueError("its numbers make no sense")
    return Adapted(Blend.load(), model) if header["adapts"] else model
