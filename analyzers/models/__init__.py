"""The trained models and word lists that ship with moodwatch."""

from pathlib import Path

import numpy as np

from analyzers.arrays import Array

FOLDER = Path(__file__).parent


def load(name: str) -> dict[str, Array]:
    with np.load(FOLDER / f"{name}.npz") as arrays:
        return dict(arrays)


def save(name: str, **arrays: Array) -> None:
    np.savez_compressed(FOLDER / f"{name}.npz", allow_pickle=False, **arrays)


def word_lists(name: str) -> dict[str, list[str]]:
    """The entries under each `[heading]` of a word list."""
    lists: dict[str, list[str]] = {}
    for line in (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            entries = lists.setdefault(line.strip("[]"), [])
        elif line and not line.startswith("# "):
            entries += line.split()
    return lists
