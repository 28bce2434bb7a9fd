"""What column names mean, as `names.toml` has it."""

import re
import tomllib
from collections.abc import Iterable
from functools import lru_cache
from importlib.resources import files

from msgspec import Struct, convert


class Tool(Struct):
    name: str
    signatures: list[str]
    columns: dict[str, str] = {}
    skips: dict[str, str] = {}
    title: str = ""
    no_titles: list[str] = []
    replies: str = ""  # the path of more records of the same kind
    hints_at_language: bool = False


@lru_cache(maxsize=10_000)
def plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


@lru_cache(maxsize=10_000)
def words_of(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*", name))


_DATA = tomllib.loads(files(__package__).joinpath("names.toml").read_text(encoding="utf-8"))
USUAL = {field: list(dict.fromkeys(map(plain, names.split()))) for field, names in _DATA["usual"].items()}
WORDS = {meaning: frozenset(words.split()) for meaning, words in _DATA["words"].items()}
WRAPPERS: list[str] = _DATA["wrappers"]["names"].split()
ARCHIVE_FILES: list[str] = _DATA["archives"]["files"].split()
_TOOLS = convert(_DATA["tools"], list[Tool])


def usual_names(field: str, names: Iterable[str]) -> list[str]:
    """Those that are usual for a field, best first."""
    return sorted(
        (name for name in names if plain(name) in USUAL[field]), key=lambda name: USUAL[field].index(plain(name))
    )


def says(name: str, meaning: str) -> bool:
    return not words_of(name).isdisjoint(WORDS[meaning])


def tool_of(names: Iterable[str]) -> Tool | None:
    present = set(map(plain, names))
    return next((tool for tool in _TOOLS for one in tool.signatures if present >= set(map(plain, one.split()))), None)
